"""Running a row through the `semimix` command."""

import json
import subprocess
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validation.results import PROBED_DRAWS
from validation.rows import Row


def _semimix(*words: str) -> Any:
    command = [sys.executable, "-m", "semimix_cli", *words, "--json", "--quiet"]
    run = subprocess.run(command, capture_output=True, text=True)
    if not run.stdout:
        raise SystemExit(run.stderr)
    return json.loads(run.stdout)


def _words(options: dict[str, Any]) -> list[str]:
    return [f"--{option}={value}" for option, values in options.items() for value in values]


def _drawing(row: Row) -> list[str]:
    seed = zlib.crc32(row.name.encode())  # so that rows do not share their luck
    return _words({"n": [row.n], "seed": [seed], "set": row.settings})


def _asking(row: Row) -> list[str]:
    resamples = [row.resamples] if row.resamples else []
    options = {"param": row.parameters, "se": row.variances, "method": row.methods}
    return _words(options | {"resamples": resamples})


def run(row: Row, draws: int, jobs: int) -> Any:
    counts = _words({"draws": [draws], "jobs": [jobs]})
    return _semimix("study", str(row.path), *_drawing(row), *_asking(row), *counts)


def probe(row: Row, draws: int) -> list[Any]:
    """The row's options, a few draws' estimates and standard errors, and one draw's limits."""
    found: list[Any] = [draws, *_drawing(row), *_asking(row)]
    for parameter in run(row, PROBED_DRAWS, 1)["sizes"][0]["parameters"].values():
        figures = [parameter["bias"], *(i["mean_se"] for i in parameter["intervals"].values())]
        found += [figure and figure["value"] for figure in figures]
    method = [f"--method={row.methods[-1]}", f"--resamples={row.resamples}"] if row.methods else []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "draw"
        _semimix("simulate", str(row.path), *_drawing(row), f"--output={folder}")
        fit = _semimix("ci", str(folder / "spec.yaml"), *_words({"param": row.parameters}), *method)
    intervals = (fit["parameters"][name] for name in row.parameters)
    return found + [[own["lr_ci"], own["calibrated_ci"]] for own in intervals]
