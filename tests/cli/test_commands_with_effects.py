"""The commands on the sample with random effects whose true values are known."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, semimix

ROOT = Path(__file__).parents[2]
SPEC = ROOT / "configs" / "questionnaire.yaml"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_select_finds_that_one_class_is_enough():
    found = printed_json(f"select {SPEC} --classes 1-2 --set fit.starts=3")
    assert found["best"]["bic"] == 1
    assert found["fits"][0]["loglik"] == pytest.approx(
        printed_json(f"fit {SPEC}")["loglik"], abs=0.01
    )


def test_the_report_draws_each_arms_trajectory_near_its_observed_means():
    semimix(f"report {SPEC} --figures figures --set inference.profile=none")
    rows = pd.read_csv("figures/questionnaire.figure-trajectories-1.csv")
    assert rows.group.nunique() == 2
    assert ((rows.lower < rows.fitted) & (rows.fitted < rows.upper)).all()
    first = rows[rows.visit == 0]  # before anybody has left
    assert ((first.lower < first.observed) & (first.observed < first.upper)).all()


def test_classify_gives_effects_that_follow_the_answers():
    semimix(f"classify {SPEC} -o effects.csv")
    effects = pd.read_csv("effects.csv", index_col="id")
    visits = pd.read_csv(ROOT / "sample_data" / "questionnaire_visits.csv", index_col="id")
    at_first = visits[visits.month == 0].loc[:, "q1":"q28"].mean(axis=1)
    assert np.corrcoef(effects["effect.trait.intercept"], at_first[effects.index])[0, 1] > 0.8


def test_simulate_draws_the_effects_of_the_fit():
    semimix(f"simulate {SPEC} --n 1500 -o drawn")
    truth = json.loads(Path("drawn/truth.json").read_text())["values"]
    found = printed_json("fit drawn/spec.yaml --set inference.profile=none")["parameters"]
    for name in ("sd.trait.intercept", "sd.trait.month", "delta0"):
        assert found[name]["estimate"] == pytest.approx(truth[name], abs=4 * found[name]["se"])


def test_init_drafts_random_effects_for_repeated_visits():
    files = (ROOT / "sample_data" / f"questionnaire_{name}.csv" for name in ("subjects", "visits"))
    semimix(f"init {' '.join(map(str, files))} -o draft.yaml")
    assert "random: [intercept, month]" in Path("draft.yaml").read_text()


MARKERS = ROOT / "configs" / "markers.yaml"


def test_the_report_shows_each_markers_trajectories_and_residuals():
    settings = "--set markers.columns.albumin.transform=spline --set survival.association=shared"
    semimix(f"report {MARKERS} --figures figures {settings} --set inference.profile=none")
    drawn = {path.name.removeprefix("markers.figure-") for path in Path("figures").glob("*.csv")}
    kinds = ("1", "1-residuals", "2", "2-residuals", "2-transformation")
    assert {f"marker-{kind}.csv" for kind in kinds} | {"forest-albumin-shift.csv"} <= drawn
    assert set(pd.read_csv("figures/markers.figure-marker-1.csv").group) == {
        "placebo",
        "penicillamine",
    }
    assert "The logarithm of bilirubin" in Path("markers.report.html").read_text()


def test_items_and_markers_are_drawn_and_predicted_from_their_own_files():
    markers = (
        "{data: ../sample_data/pbc_visits.csv, time: year, columns: albumin, random: intercept}"
    )
    settings = (
        f"--set 'markers={markers}' --set items.random=intercept --set inference.profile=none"
    )
    fit = printed_json(f"fit {ROOT / 'configs' / 'pbc.yaml'} {settings} -o both.json")
    assert (fit["data"]["n_visits"], fit["data"]["n_measurements"]) == (1945, 1945)
    semimix("simulate both.json --n 200 -o drawn")
    found = printed_json("fit drawn/spec.yaml -o again.json")["parameters"]["association.albumin"]
    truth = fit["parameters"]["association.albumin"]["estimate"]
    assert found["estimate"] == pytest.approx(truth, abs=4 * found["se"])
    for what, column in [("markers", "marker"), ("responses", "item"), ("survival", "time")]:
        assert (
            column in printed_json(f"predict again.json --what {what} --given 1")["predictions"][0]
        )


def test_init_drafts_a_marker_and_check_describes_it():
    visits = pd.read_csv(ROOT / "sample_data" / "pbc_visits.csv")
    visits[["id", "year", "albumin"]].to_csv("visits.csv", index=False)
    semimix(
        f"init {ROOT / 'sample_data' / 'pbc_subjects.csv'} visits.csv --model mixed -o draft.yaml"
    )
    [albumin] = printed_json("check draft.yaml")["measurements"]
    assert (albumin["n"], albumin["maximum"]) == (len(visits), visits.albumin.max())


@pytest.mark.parametrize("setting", ["items.by_item={q1: [age]}", "items.covariates=[arm]"])
def test_a_fit_opens_whose_number_is_only_an_items_own_or_a_slope(setting):
    semimix(f"fit {SPEC} --set '{setting}' --set survival.covariates=arm -o own.json")
    assert printed_json("ci own.json --param delta0")["parameters"]["delta0"]["lr_ci"]
