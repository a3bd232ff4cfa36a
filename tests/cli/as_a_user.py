"""Running the command in this process or in a shell, and a small study to run it on."""

import json
import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import typer.testing

from semimix_cli.cli.app import app

# Typer would build the whole command anew for each of thousands of calls.
typer.testing._get_command = cache(typer.testing._get_command)

SPEC = """\
model: cox
data: study.csv
id: id
survival:
  time: time
  event: status
  covariates: [arm, age]
"""


def semimix(line, stdin=None, exit_code=0):
    run = typer.testing.CliRunner().invoke(
        app, shlex.split(line), input=stdin, catch_exceptions=False
    )
    assert run.exit_code == exit_code, run.stderr
    return run


def printed_json(line, stdin=None, exit_code=0):
    return json.loads(semimix(f"{line} --json", stdin, exit_code).stdout)


def refusal(line, stdin=None):
    run = semimix(line, stdin, exit_code=2)
    assert run.stdout == ""
    return run.stderr


def shell(line):
    """With the installed command on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def write_study(folder=".", seed=1):
    rng, folder = np.random.default_rng(seed), Path(folder)
    rows = [
        f"patient{k},{rng.exponential(1 + k % 2):.4f},{int(rng.random() < 0.8)},"
        f"{['control', 'treated'][k % 2]},{rng.integers(40, 80)}\n"
        for k in range(60)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.csv").write_text("id,time,status,arm,age\n" + "".join(rows))
    (folder / "study.yaml").write_text(SPEC)


def enter_study(tmp_path, monkeypatch):
    """Work in a new folder that holds study.yaml and study.csv."""
    write_study(tmp_path / "home")
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"
