"""`semimix test`."""

import math
from dataclasses import replace

import numpy as np
import pytest
from as_a_user import printed_json, refusal, semimix
from drawn_trials import cox_mixture, joint, no_treated_events, ordinal, survival, twins

from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.inference import hypotheses
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.hypotheses import run_test


def three_classes():
    return joint(n_classes=3, n_items=12)


def outcome(fitted, null, wald=False):
    return run_test(fitted, list(null.items()), "wald" if wald else "lr", Runner())


def test_a_group_at_zero_is_the_model_without_it():
    found = outcome(survival().fitted, {"beta": 0})
    smaller = survival().setting(survival={"covariates": []}).fitted.result
    assert found.null == {"beta.arm": 0, "beta.age": 0} and found.df == 2
    assert found.statistic == pytest.approx(2 * (found.loglik - smaller.loglik))
    assert found.p_value == pytest.approx(math.exp(-found.statistic / 2))


@pytest.mark.parametrize("null", [{"delta0": 0}, {"theta.2": 1.2, "pi.1": 0.5, "phi.3": 0.45}])
def test_the_statistic_is_that_of_a_fixed_fit(null):
    found = outcome(joint().fitted, null)
    assert (found.statistic, found.df) == (pytest.approx(joint().statistic(null)), len(null))


def test_the_last_share_adds_no_degree_of_freedom():
    found = outcome(three_classes().fitted, {"pi.1": 0.3, "pi.2": 0.45, "pi.3": 0.25})
    assert found.df == 2
    assert found.statistic == pytest.approx(three_classes().statistic({"pi.1": 0.3, "pi.3": 0.25}))


def test_an_infinite_estimate_can_be_tested():
    trial, null = no_treated_events(), {"beta.arm": 0}
    assert outcome(trial.fitted, null).statistic == pytest.approx(trial.statistic(null))


def test_a_null_out_of_the_paths_reach_is_found_afresh(monkeypatch):
    def lost(*arguments):
        raise UndefinedError

    expected = outcome(joint().fitted, {"delta0": 0}).statistic
    monkeypatch.setattr(hypotheses, "follow", lost)
    assert outcome(joint().fitted, {"delta0": 0}).statistic == pytest.approx(expected)


def test_a_null_that_swaps_two_classes_of_like_size_is_found():
    trial = cox_mixture()
    # Leaving out much of the larger class, whose events come early with a high marker.
    rows = trial.subjects
    trial = trial.having(rows[(rows.id % 2 == 0) | ((rows.marker > 0) != (rows.time < 8))])
    null = {"log_hr.2": -trial.fitted.result.parameters["log_hr.2"].estimate}
    found = outcome(trial.fitted, null)
    assert found.statistic == pytest.approx(trial.statistic(null)) and found.p_value > 0.5
    assert "other_maximum" in [notice.code for notice in found.warnings]


@pytest.mark.parametrize("null", [{"theta.2": 9}, {"theta.3": 0.1}])
def test_a_far_null_that_merges_classes_is_rejected_and_not_refused(null):
    assert outcome(three_classes().fitted, null).p_value < 1e-10


def test_a_null_above_the_fit_has_the_fit_redone():
    best = joint().fitted
    lower = joint().holding({"delta0": 0.5})
    # The same point passed off as a free maximum.
    ascent = replace(lower.fit.best, region=best.fit.best.region)
    fit = replace(best.fit, search=replace(best.fit.search, best=ascent))
    found = outcome(replace(best, fit=fit), {"delta0": 0})
    assert "refitted" in [notice.code for notice in found.warnings]
    assert found.statistic == pytest.approx(joint().statistic({"delta0": 0}))


@pytest.mark.parametrize(
    ("trial", "null", "words"),
    [
        (three_classes, {"theta.2": 0}, "edge of its range.*semimix select"),
        (three_classes, {"pi.3": 0}, "edge of its range.*semimix select"),
        (three_classes, {"theta": 2}, "theta.2 and theta.3 tie"),
        (three_classes, {"pi.1": 0.7, "pi.2": 0.6}, "cannot have"),
        (three_classes, {"pi": 0.3}, "cannot have"),
        (joint, {"phi.4": 1}, "edge of its range"),
        (joint, {"phi.2": 0.5, "phi.4": 0.5}, "tie"),
        (joint, {"phi.2": 1.5}, "between 0 and 1"),
        (joint, {"delta": 0}, "Did you mean delta0"),
        (survival, {"beta": 0, "beta.age": 1}, "both 0 and 1"),
        (survival, {"beta.age": 1e300}, "No maximum"),
        (lambda: survival().setting(fit={"fixed": {"beta.age": 0}}), {"beta": 0}, "fit.fixed"),
        (ordinal, {"effect": 0}, "does not depend on phi"),
        (cox_mixture, {"log_hr": 0, "beta": 0}, "does not depend on pi.1, pi.2"),
    ],
)
def test_refusals(trial, null, words):
    with pytest.raises(InputError, match=words):
        outcome(trial().fitted, null)


def test_the_robust_wald_test_uses_the_sandwich():
    result, found = twins().fitted.result, outcome(twins().fitted, {"beta": 0.01}, wald=True)
    gaps = np.array([parameter.estimate for parameter in result.parameters.values()]) - 0.01
    assert (found.test, found.se_method, found.df) == ("robust_wald", "sandwich", 2)
    assert found.statistic == pytest.approx(gaps @ np.linalg.solve(result.covariance.matrix, gaps))


def test_the_command_in_each_format(tmp_path):
    line = f"test {survival().save(tmp_path)} --null beta.arm=0"
    found = printed_json(line)
    assert found["statistic"] == pytest.approx(survival().statistic({"beta.arm": 0}))
    assert f"{found['statistic']:.3f}" in semimix(line).stdout
    assert f"{found['statistic']},1,{found['p_value']}" in semimix(f"{line} --csv").stdout
    for text in ("beta.age", "beta.age=nan", "=1", "beta.age=0,5"):
        assert "finite number" in refusal(f"{line} --null {text}")


def test_a_failed_fit_gives_no_statistic(tmp_path):
    spec = survival().setting(fit={"max_iterations": 1}).save(tmp_path)
    found = printed_json(f"test {spec} --null beta=0", exit_code=3)
    assert (found["status"], found["statistic"], found["p_value"]) == ("not_converged", None, None)
