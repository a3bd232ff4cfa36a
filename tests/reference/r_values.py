"""The cases of values.json, and semimix's fit of each."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from semimix_cli.cli.app import app

FOLDER = Path(__file__).parent
CASES = json.loads((FOLDER / "values.json").read_text())["cases"]


def cases_with(key):
    return [name for name, case in CASES.items() if key in case]


def write_spec(name, folder):
    spec = CASES[name]["spec"]
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(spec | {"data": str(FOLDER / "data" / spec["data"])}))
    return path


@cache
def fit_of(name):
    with TemporaryDirectory() as folder:
        run = CliRunner().invoke(
            app, ["fit", str(write_spec(name, Path(folder))), "--json"], catch_exceptions=False
        )
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout)
