"""Where a default has to choose a method, it gives what R gives for that method."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, semimix
from numpy.testing import assert_allclose
from r_values import FOLDER

R = json.loads((FOLDER / "defaults.json").read_text())
COHORT = pd.read_csv(FOLDER / "data" / "cohort.csv")
WEIGHTED = {"cluster": "family", "sampling_weights": "weight"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(table=COHORT, model="cox", **survival):
    table.to_csv("data.csv", index=False)
    section = {"time": "time", "event": "event"} | survival
    with open("spec.yaml", "w") as file:
        json.dump({"model": model, "data": "data.csv", "id": "id", "survival": section}, file)
    return printed_json("fit spec.yaml -o spec.fit.json")


def predicted(table, times):
    table.to_csv("new.csv", index=False)
    printed = semimix(f"predict --data new.csv --times {','.join(map(str, times))} --csv").stdout
    return pd.read_csv(io.StringIO(printed))


def column(result, field):
    return [found[field] for found in result["parameters"].values()]


@pytest.mark.parametrize("case", R["interactions"], ids=lambda case: " + ".join(case["terms"]))
def test_interactions_are_coded_as_in_r(case):
    ours = fit(covariates=case["terms"])["parameters"]

    def by_factors(names, values):  # R reorders the factors within a name
        keys = (frozenset(name.removeprefix("beta.").split(":")) for name in names)
        return dict(zip(keys, values, strict=True))

    for field in ("estimate", "se"):
        found = by_factors(ours, [parameter[field] for parameter in ours.values()])
        assert found == pytest.approx(by_factors(case["names"], case[field]), rel=1e-4)


def test_grouped_hazards_are_a_binary_regression_on_the_periods():
    theirs = R["grouped"]
    ours = fit(COHORT.assign(time=theirs["year"]), covariates=["arm", "age"], ties="grouped")
    assert ours["loglik"] == pytest.approx(theirs["loglik"], abs=1e-6)
    assert_allclose(column(ours, "estimate"), theirs["estimate"], rtol=1e-4)


@pytest.mark.parametrize("model", ["cox", "proportional_odds"])
def test_grouped_without_covariates_is_kaplan_meier_with_greenwoods_variance(model):
    theirs = R["grouped"]
    fit(COHORT.assign(time=theirs["year"]), model, ties="grouped")
    ours = predicted(COHORT[:1], theirs["time"])
    assert_allclose(ours.estimate, theirs["survival"], rtol=1e-5)
    assert_allclose(ours.se, theirs["greenwood"], rtol=1e-4)


def test_competing_causes_are_each_an_efron_fit():
    table = COHORT.assign(cause=np.where(COHORT.event, np.where(COHORT.id % 3, "a", "b"), "no"))
    both = fit(table, event="cause", causes=["a", "b"], covariates=["arm", "age"])
    each = [
        fit(
            table,
            event="cause",
            event_values=[cause],
            censored_values=[other, "no"],
            covariates=["arm", "age"],
        )
        for cause, other in ("ab", "ba")
    ]
    assert (both["ties"], both["loglik_kind"]) == ("efron", "partial")
    assert both["loglik"] == pytest.approx(each[0]["loglik"] + each[1]["loglik"])
    for field in ("estimate", "se", "lr_ci"):
        assert_allclose(column(both, field), column(each[0], field) + column(each[1], field), 1e-3)
    ours, theirs = both["proportional_hazards"], each[1]["proportional_hazards"]
    assert ours["beta.b.age"] == pytest.approx(theirs["beta.age"], rel=1e-3)


@pytest.mark.parametrize("term", ["arm", "stage"])
def test_the_scaled_test_is_rao_and_scotts(term):
    fit(covariates=["arm", "age", "stage"], **WEIGHTED)
    ours, theirs = printed_json(f"test --null beta.{term}=0"), R["scaled"][term]
    assert (ours["statistic"], ours["df"]) == pytest.approx(
        (theirs["statistic"], theirs["df"]), 1e-4
    )


def test_a_robust_curve_has_survfits_standard_error():
    fit(ties="breslow", **WEIGHTED)
    theirs = R["robust_curve"]
    ours = predicted(COHORT[:1], theirs["time"])
    assert_allclose([ours.estimate, ours.se], [theirs["survival"], theirs["se"]], rtol=1e-6)


def test_start_stop_rows_are_followed_as_one_path():
    heart, theirs = pd.read_csv(FOLDER / "data" / "heart.csv"), R["path"]
    fit(heart, time="stop", entry="start", covariates=["age", "transplant"])
    ours = predicted(pd.DataFrame(theirs["rows"])[::-1], [*theirs["time"], 500])
    assert_allclose(ours.estimate[:3], theirs["survival"], 1e-5)
    assert list(ours.flag.fillna("")) == ["", "", "", "outside_path"]
    constant = predicted(pd.DataFrame(theirs["rows"]).assign(transplant=1), theirs["time"])
    assert_allclose(constant.se, theirs["se_if_constant"], 1e-5)
