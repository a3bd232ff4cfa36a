"""Every command takes an estimand by its name, and wrong ones are refused by their cause."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from as_a_user import enter_study, printed_json, refusal, semimix

PLAN = Path(__file__).parents[2] / "configs" / "analysis_plan.yaml"
ASKED = "--set 'estimands.alive={survival: 1, by: arm}'"
NAME = "alive.treated.difference"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return enter_study(tmp_path, monkeypatch)


def test_the_interval_the_test_and_the_profile_agree():
    found = printed_json(f"fit study.yaml {ASKED} -o study.fit.json")["parameters"][NAME]
    assert printed_json(f"test --null {NAME}={found['lr_ci'][1]}")["p_value"] == pytest.approx(
        0.05, abs=2e-4
    )
    assert printed_json(f"test --null {NAME}=0 --method wald")["p_value"] == pytest.approx(
        found["p_value"]
    )
    curve = printed_json(f"profile --param {NAME} --points 9")
    assert curve["lr_ci"] == found["lr_ci"] and not curve["warnings"]
    lower, upper = printed_json("ci --param alive --level 0.8")["parameters"][NAME]["lr_ci"]
    assert found["lr_ci"][0] < lower < found["estimate"] < upper < found["lr_ci"][1]


def test_the_other_commands_serve_the_sample_plan():
    fit = printed_json(f"fit {PLAN} -o plan.fit.json")
    assert not fit["warnings"] and fit["ratios"]["grade_3_against_2"]["lr_ci"]
    assert printed_json("diagnose")["standard_errors"]["observed"]["grade_3_against_2"] > 0
    resampled = printed_json("ci --method bootstrap --resamples 40")["parameters"]
    assert resampled["grade_3_against_2"]["bootstrap_ci"]
    page = semimix("report -o -").stdout
    assert page.index("Survival to 1826: tamoxifen yes minus no") < page.index("Log-likelihood")
    assert "spline(age, 3)" in page
    assert "Kaplan-Meier estimate by tamoxifen" in page and "1528.0" in page  # R's median
    ratios = pd.read_csv(io.StringIO(semimix("ci --ratios --csv").stdout), index_col="parameter")
    assert ratios.lr_upper["beta.tamoxifen.yes"] == pytest.approx(
        fit["ratios"]["beta.tamoxifen.yes"]["lr_ci"][1]
    )
    semimix("predict --times 1000")


def test_a_study_knows_the_true_values():
    plan = {
        "model": "cox",
        "survival": {"time": "time", "event": "event", "covariates": ["arm"]},
        "estimands": {
            "alive": {"survival": 2, "by": "arm"},
            "median": {"quantile": 0.5, "by": "arm"},
            "twice": {"contrast": {"beta.arm.treated": 2}},
        },
        "simulate": {
            "n": 400,
            "values": {"beta.arm.treated": -0.6931472},
            "covariates": {"arm": {"levels": {"control": 1, "treated": 1}}},
            "baseline": {"median": 2, "shape": 1},
            "censoring": {"uniform": [4, 8]},
        },
    }
    Path("plan.yaml").write_text(json.dumps(plan))
    found = printed_json("study plan.yaml --draws 5")["sizes"][0]["parameters"]
    expected = {NAME: 0.5**0.5 - 0.5, "median.treated": 4, "twice": -1.386294}
    assert {name: found[name]["true_value"] for name in expected} == pytest.approx(
        expected, abs=1e-3
    )
    assert found[NAME]["intervals"]["profile"]["power"]["value"] == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("estimands.a={survival: 1, quantile: 0.5}", "exactly one"),
        ("estimands.a={survival: 1, by: site}", "no covariate or stratum"),
        ("estimands.a={survival: 1, by: age}", "over 20 values"),
        ("estimands.a={survival: 1, where: {arm: placebo}}", "has no 'placebo'"),
        ("estimands.a={incidence: 1, cause: death}", "needs survival.causes"),
        ("estimands.a={mean: pain}", "no scale or marker"),
        ("estimands.a={contrast: {beta.arm.treat: 1}}", "Did you mean beta.arm.treated"),
        ("estimands.beta={survival: 1}", "parameters have that name"),
        ('survival.covariates=["spline(age, 1)"]', "degrees of freedom"),
        ("survival.covariates=[spline(age, 3)]", "in quotes"),
        ("survival.covariates=[log(arm)]", "needs numbers"),
        ("survival.time_varying.arm=[2, 1]", "rising times"),
        ("survival.time_varying.arm=[1, 500]", "no event lies in (500, inf]"),
        ("survival.time_varying.sex=spline", "List it under covariates"),
    ],
)
def test_a_wrong_estimand_or_term_is_refused(setting, cause):
    assert cause in " ".join(refusal(f"fit study.yaml --set '{setting}'").split())


def test_what_an_average_does_not_have_is_refused():
    semimix(f"fit study.yaml {ASKED}")
    assert "alone" in refusal(f"test --null {NAME}=0 --null beta.age=0")
    assert "--method profile" in refusal(f"ci --param {NAME} --method bootstrap")


def test_a_column_that_is_named_like_a_function():
    data = Path("study.csv")
    usual = printed_json("fit study.yaml")["loglik"]
    data.write_text(data.read_text().replace(",age", ",log(age)"))
    fit = printed_json("""fit study.yaml --set 'survival.covariates=[arm, "`log(age)`"]'""")
    assert fit["loglik"] == usual
    # As the first releases saved it.
    fit["spec"]["survival"]["covariates"][1], fit["versions"]["semimix"] = "log(age)", "0.3.0"
    del fit["data"]["coding"]["knots"]
    assert printed_json("test - --null beta=0", json.dumps(fit))["loglik"] == pytest.approx(usual)


@pytest.mark.parametrize("varying", ["[0.5, 1.5]", "spline"])
def test_every_command_serves_an_effect_that_changes(varying):
    fit = printed_json(
        f"fit study.yaml --set 'survival.time_varying.arm={varying}' -o study.fit.json"
    )
    assert printed_json("test --null arm=0")["df"] == len(fit["parameters"]) - 1
    page = semimix("report -o -").stdout
    assert "Hazard ratios over time" in page and "arm: treated against control, " in page
    semimix("simulate --n 20000 -o drawn")
    again = printed_json("fit drawn/spec.yaml --set inference.profile=none")["parameters"]
    for name, found in fit["parameters"].items():
        assert again[name]["estimate"] == pytest.approx(
            found["estimate"], abs=4 * again[name]["se"]
        )
