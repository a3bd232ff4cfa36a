"""Fits that a release saved must open, whole, in every later one. Never regenerate these files.

Each folder has simulated data, its spec, the fit, and the first predictions made from it.
"""

import csv
import io
import json
from pathlib import Path

import pytest
from as_a_user import printed_json, semimix

from semimix_cli.output.fit_file import parse_fit
from semimix_cli.output.result import SCHEMA_VERSION

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in HERE.glob("version_*/*/spec.fit.json"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def saved(request, monkeypatch):
    monkeypatch.chdir(request.param)
    return json.loads(Path("spec.fit.json").read_text())


def test_every_version_has_saved_fits():
    expected = {f"version_{number}" for number in range(1, SCHEMA_VERSION + 1)}
    assert {folder.parent.name for folder in FOLDERS} == expected


def holds(new, old):
    """Whether everything in `old` is in `new`, which may have gained keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_nothing_is_lost_in_opening(saved):
    opened = parse_fit(Path("spec.fit.json").read_bytes(), "fit")
    assert holds(json.loads(opened.model_dump_json()), saved)


def test_the_fit_resumes_at_its_maximum(saved):
    name, found = next((n, p) for n, p in saved["parameters"].items() if p["lr_ci"])
    tested = printed_json(f"test --null {name}={found['lr_ci'][0]!r}")
    assert tested["loglik"] == pytest.approx(saved["loglik"], abs=1e-6)
    assert tested["statistic"] == pytest.approx(3.8415, abs=2e-3)


def cells(text):
    """The labels and the numbers of the first rows."""
    found = [cell for row in list(csv.reader(io.StringIO(text)))[:7] for cell in row]
    numbers = [cell for cell in found if cell.replace(".", "").isdigit()]
    return [cell for cell in found if cell not in numbers], list(map(float, numbers))


def test_predictions_stay_the_same(saved):
    visits = "--visits visits.csv" * Path("visits.csv").exists()
    times = "--times 0.5,1" * bool(saved["baseline"])
    printed = semimix(f"predict --data subjects.csv {visits} {times} --csv").stdout
    labels, numbers = cells(Path("predicted.csv").read_text())
    assert cells(printed) == (labels, pytest.approx(numbers, rel=1e-6))
