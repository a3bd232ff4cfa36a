"""Fits that a release saved must open, whole, in every later one. Never regenerate these files.

Each folder has simulated data, its spec, the fit, and the first predictions made from it:
for new.csv if there is one, or else for the fitted subjects.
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


INTEGRALS = 0.005  # the error that they may leave in a log-likelihood


def has_integrals(saved):
    return bool(saved["convergence"].get("nodes"))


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
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def test_nothing_is_lost_in_opening(saved):
    opened = parse_fit(Path("spec.fit.json").read_bytes(), "fit")
    assert holds(json.loads(opened.model_dump_json()), saved)


def test_the_fit_resumes_at_its_maximum(saved):
    kind, method = ("wald_ci", "wald") if saved["se_method"] == "sandwich" else ("lr_ci", "lr")
    name, found = next((n, p) for n, p in saved["parameters"].items() if p[kind])
    tested = printed_json(f"test --null {name}={found[kind][0]!r} --method {method}")

    error = INTEGRALS if has_integrals(saved) else 0
    assert tested["loglik"] == pytest.approx(saved["loglik"], abs=1e-6 + error)
    assert tested["statistic"] == pytest.approx(3.8415, abs=2e-3 + 2 * error)
    assert tested["p_value"] == pytest.approx(0.05, abs=1e-4 + error / 10)


def cells(text):
    """The labels and the numbers of the first rows."""
    found = [cell for row in list(csv.reader(io.StringIO(text)))[:7] for cell in row]
    numbers = [cell for cell in found if cell.replace(".", "").isdigit()]
    return [cell for cell in found if cell not in numbers], list(map(float, numbers))


def test_predictions_stay_the_same(saved):
    visits = "--visits visits.csv" * Path("visits.csv").exists()
    times = "--times 0.5,1" * bool(saved["baseline"])
    data = "new.csv" if Path("new.csv").exists() else "subjects.csv"
    printed = semimix(f"predict --data {data} {visits} {times} --csv").stdout
    labels, numbers = cells(Path("predicted.csv").read_text())
    assert cells(printed) == (labels, pytest.approx(numbers, rel=1e-6))


def assert_same_numbers(new, old):
    assert list(new["parameters"]) == list(old["parameters"])
    for key in ("estimate", "se"):
        numbers = [[p[key] for p in fit["parameters"].values()] for fit in (new, old)]
        assert numbers[0] == pytest.approx(numbers[1], rel=1e-3, abs=1e-4)


def test_another_level_keeps_the_fits_own_defaults(saved):
    assert_same_numbers(printed_json("ci --set inference.level=0.9"), saved)


@pytest.mark.parametrize(
    ("folder", "settings"),
    [
        ("tied_causes", ["survival.ties=breslow"]),
        ("recurrent_events", ["inference.se=observed"]),
        ("coded_covariate", ["numeric=smoker"]),
        ("item_covariates", ["items.random=none"]),
        ("cure_without_plateau", ["survival.cured_after=1.5"]),
        (
            "tied_dependent_reversed",
            ["survival.ties=breslow", "inference.se=observed", "items.reverse=none"],
        ),
    ],
)
def test_the_changelogs_settings_give_the_old_result(folder, settings, monkeypatch):
    monkeypatch.chdir(HERE / "version_1" / folder)
    again = printed_json("fit spec.yaml " + " ".join(f"--set {key}" for key in settings))
    assert_same_numbers(again, json.loads(Path("spec.fit.json").read_text()))
