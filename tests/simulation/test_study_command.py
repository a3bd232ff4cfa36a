"""`study` reports what the intervals of `fit` and `ci` would have done."""

import csv
import io
import math
from dataclasses import replace

import pytest
from as_a_user import enter_study, printed_json, refusal, semimix
from plans import drawn, fit_to, plan, truth_in

from semimix_cli.chi_square import normal_limit
from semimix_cli.inference.calibration import calibrate
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.verdicts import Questions, verdicts
from semimix_cli.parallel.runner import Runner

COX = plan("cox")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    enter_study(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("name", "parameter", "method"),
    [
        ("joint_separated", "delta0", "profile"),
        ("joint_separated", "pi.1", "profile"),
        ("cox", "beta.x", "calibrated"),
    ],
)
def test_a_draw_is_judged_by_the_interval_that_ci_gives(name, parameter, method):
    truth = truth_in(plan(name))
    fit, z = fit_to(truth.spec, drawn(truth, 300).dataset), normal_limit(0.9)
    if method == "calibrated":
        z = calibrate(fit, [parameter], 0.9, 20, Runner()).widths[parameter]
    lower, upper = (end.value for end in lr_limits(fit, {parameter: z}, Runner())[parameter])
    questions, step = Questions({}, 0.9, (), (method,), 20), 0.005 * (upper - lower)
    covered = [
        verdicts(fit, replace(questions, true_values={parameter: value}), "observed")[parameter][
            method
        ].covers
        for value in (lower - step, lower + step, upper - step, upper + step)
    ]
    assert covered == [False, True, True, False]


def test_a_cox_study_agrees_with_the_theory():
    study = printed_json(f"study {COX} --n 150 --draws 400 --param beta.arm --se score")
    [size] = study["sizes"]
    found = size["parameters"]["beta.arm.treated"]
    profile, wald = found["intervals"]["profile"], found["intervals"]["wald_score"]
    se = 2 / math.sqrt(size["mean_events"])  # Schoenfeld's, for two arms of one size
    power = (1 + math.erf((0.5 / se - 1.96) / math.sqrt(2))) / 2
    assert abs(found["bias"]["value"]) < 3 * found["bias"]["mc_error"]
    assert found["bias"]["mc_error"] == pytest.approx(found["spread"]["value"] / 20)
    assert found["spread"]["mc_error"] == pytest.approx(se / math.sqrt(800), rel=0.25)
    assert [found["spread"]["value"], wald["mean_se"]["value"]] == pytest.approx([se, se], rel=0.12)
    assert profile["coverage"]["value"] == pytest.approx(0.95, abs=0.033)
    assert profile["power"]["value"] == pytest.approx(power, abs=3 * profile["power"]["mc_error"])
    assert found["lr_test_size"]["value"] == pytest.approx(1 - profile["coverage"]["value"])


def test_failed_draws_are_counted_and_shown():
    line = f"study {COX} --n 12 --draws 40 --param beta.x --set simulate.baseline.median=20"
    [size] = printed_json(line)["sizes"]
    assert 0 < size["usable"] == 40 - sum(size["failures"].values()) < 40
    interval = size["parameters"]["beta.x"]["intervals"]["profile"]
    covered = interval["coverage"]["value"] * interval["usable"]
    assert interval["coverage_of_all"]["value"] == pytest.approx(covered / 40)
    run = semimix(line)
    assert "no row in use has an event" in " ".join(run.stdout.split())
    assert "draws gave no usable fit" in run.stderr


def test_the_result_is_the_same_for_any_jobs_and_other_sizes():
    line = f"study {plan('joint_separated')} --draws 4 --n 120"
    assert printed_json(line)["sizes"] == printed_json(f"{line} --n 100 --jobs 2")["sizes"][:1]


def test_a_study_of_a_fit_as_csv():
    semimix("fit study.yaml")
    line = "study --draws 3 --param beta.age --method bootstrap --se bootstrap --resamples 40"
    rows = list(csv.DictReader(io.StringIO(semimix(f"{line} --csv").stdout)))
    assert [(row["n"], row["interval"], row["usable"]) for row in rows] == [
        ("60", "bootstrap", "3"),
        ("60", "wald_bootstrap", "3"),
    ]


def test_clusters_get_the_sandwich_and_the_scaled_interval():
    [size] = printed_json(f"study {plan('joint_clusters')} --n 200 --draws 2")["sizes"]
    assert list(size["parameters"]["delta0"]["intervals"]) == ["profile", "wald_sandwich"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cox", "--param beta.y", "no parameter 'beta.y'"),
        ("cox", "--se robust", "--se is 'robust'"),
        ("odds", "--se plugin", "--se plugin is only for"),
        ("cox", "--resamples 50", "--resamples needs"),
        ("cox", "--method calibrated --resamples 5", "too few"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(name, options, message):
    assert message in refusal(f"study {plan(name)} {options}")


def test_a_draw_that_the_model_refuses_does_not_end_the_study():
    strata = "--set survival.strata=[site] --set 'simulate.covariates.site={levels: {a: 30, b: 1}}'"
    [size] = printed_json(f"study {plan('cure')} --n 40 --draws 8 --method wald {strata}")["sizes"]
    assert size["usable"] > 0
    assert any("there is no event in" in failure for failure in size["failures"])


def test_every_draw_of_a_study_compares_the_classes_where_the_truth_does():
    # The draws' own medians would round now to 2010, now to 2011.
    found = printed_json(
        f"study {plan('mixture_cox')} --n 500 --draws 12 --param log_hr.2 --method wald "
        "--set simulate.covariates.x.normal=[2010.5,1]"
    )
    assert "class_origin" in [warning["code"] for warning in found["warnings"]]
    performance = found["sizes"][0]["parameters"]["log_hr.2"]
    assert abs(performance["bias"]["value"]) < 0.2 and performance["spread"]["value"] < 0.5
