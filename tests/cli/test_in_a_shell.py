import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from as_a_user import enter_study, semimix, shell

from semimix_cli import __version__


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


def test_the_three_main_command_lines():
    semimix("init --example -o config.yaml")
    assert shell("semimix fit config.yaml").returncode == 0
    lower, upper = json.loads(Path("config.fit.json").read_text())["parameters"]["delta0"]["lr_ci"]
    assert f"({lower:.3f}, {upper:.3f})" in shell("semimix ci --param delta0").stdout
    piped = shell("semimix fit config.yaml --json | semimix ci - --param delta0 --json")
    assert piped.returncode == 0
    again = json.loads(piped.stdout)["parameters"]["delta0"]["lr_ci"]
    assert abs(again[0] - lower) < 1e-5 and abs(again[1] - upper) < 1e-5


def test_help_imports_no_numerics():
    run = shell("PYTHONPROFILEIMPORTTIME=1 semimix --help")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "scipy", "pandas"}
    assert "fit" in run.stdout


def test_version():
    assert semimix("--version").stdout == f"semimix {__version__}\n"


def test_completion():
    run = shell("_SEMIMIX_COMPLETE=complete_bash COMP_WORDS='semimix ci --p' COMP_CWORD=2 semimix")
    assert run.stdout.split() == ["--param"]


def test_a_closed_pipe_ends_quietly_with_the_fit_saved():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "semimix_cli", "fit", "study.yaml", "--quiet"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")
    assert Path("study.fit.json").exists()


def test_closed_streams_are_no_fault():
    run = shell("semimix ci - <&- >&-")
    assert run.returncode == 2 and "input is empty" in run.stderr


def test_a_file_redirected_to_standard_input_is_an_input():
    run = shell("semimix fit study.yaml --set data=- -o study.csv < study.csv")
    assert run.returncode == 2 and "is an input" in run.stderr
