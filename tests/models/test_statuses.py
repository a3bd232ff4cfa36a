"""A fit that is not an ordinary maximum says so, and an ordinary one is not mistaken for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catalogue import CROSSED, CURED, PLAIN, PO, TWO
from slow_likelihood import slow_loglik
from studies import draw, joint_study, logistic_study, stereotype_study, survival_study

from semimix_cli.errors import InputError

CUT_OFF = 3.841459
# Each model with one more covariate, g, and the name of its coefficient.
MODELS = {
    "cox": (survival_study("cox", TWO), "survival", "beta.g"),
    "causes": (survival_study("cox", TWO, "causes"), "survival", "beta.a.g"),
    "odds": (survival_study(PO, TWO), "survival", "beta.g"),
    "status_hazards": (survival_study("cox", TWO, "current_status"), "survival", "beta.g"),
    "status_odds": (survival_study(PO, TWO, "current_status"), "survival", "beta.g"),
    "interval_hazards": (survival_study("cox", TWO, "interval"), "survival", "beta.g"),
    "interval_odds": (survival_study(PO, TWO, "interval"), "survival", "beta.g"),
    "logistic": (logistic_study(TWO), "response", "beta.g"),
    "cure": (survival_study("cure", CURED), "survival", "beta.g"),
    "mixture": (survival_study("cox", CROSSED, classes=2, by_class=["x"]), "survival", "beta.g"),
    "joint": (joint_study(TWO), "survival", "delta1.g"),
    "stereotype": (stereotype_study(TWO, covariates=["age"]), "items", "effect.g"),
}


def adding(model, values):
    study, section, name = MODELS[model]
    covariates = [*study.keys[section]["covariates"], "g"]
    study = study.setting(**{section: {"covariates": covariates}}, fit={"starts": 2})
    return study.assigning(g=values(study.subjects)), name


def unharmed(subjects, count):
    """Marks the first subjects who have no event in any of the outcomes."""
    spared = (subjects.event + subjects.happened + subjects.y == 0) & subjects.right.isna()
    return (spared & (spared.cumsum() <= count)).astype(int)


def assert_one_sided(study, name, sign):
    found, closed = study.result.parameters[name], int(sign == "-")
    assert study.result.status == "boundary"
    assert (found.estimate, found.se, found.infinite) == (None, None, sign)
    assert any(name in notice.message for notice in study.result.warnings)
    assert (found.lr_ci[1 - closed], found.lr_limits[closed]) == (None, "crossing")
    held = study.setting(fit={"fixed": {name: found.lr_ci[closed]}}, inference={"profile": "none"})
    assert 2 * (study.result.loglik - held.result.loglik) == pytest.approx(CUT_OFF, abs=0.01)


def profiling(study, name):
    return study.setting(inference={"profile": [name]})


@pytest.mark.parametrize("model", MODELS)
def test_a_group_without_events_has_an_infinite_estimate(model):
    study, name = adding(model, lambda subjects: unharmed(subjects, 6))
    if model == "stereotype":
        visits = study.visits.copy()
        visits.loc[visits.id.isin(study.subjects.query("g == 1").id), ["q1", "q2", "q3"]] = 1
        study = replace(study, visits=visits).setting(inference={"se": "observed"})
    assert_one_sided(profiling(study, name), name, "-")


@pytest.mark.parametrize("model", ["cox", PO])
def test_one_subject_in_a_rare_category_among_many(model):
    subjects = draw(20_000, n_visits=1, decimals=2)[0]
    subjects = subjects[["id", "time", "event", "x"]].assign(g=unharmed(subjects, 1))
    study = survival_study(model, [subjects], covariates=["x", "g"])
    assert_one_sided(profiling(study, "beta.g"), "beta.g", "-")


SEPARATORS = {
    "status_hazards": lambda subjects: subjects.happened + subjects.dose / 7,
    "interval_odds": lambda subjects: -subjects.left,
    "logistic": lambda subjects: subjects.y + subjects.weight / 1.6,
}


@pytest.mark.parametrize("model", SEPARATORS)
def test_a_continuous_separator_is_infinite_and_no_other_covariate_is(model):
    study, name = adding(model, SEPARATORS[model])
    assert study.result.status == "boundary"
    infinite = {key: sign for key, sign in study.column("infinite").items() if sign}
    infinite.pop("intercept", None)
    assert infinite == {name: "+"}


@pytest.mark.parametrize("model", ["cox", "odds", "cure", "joint"])
def test_a_covariate_that_orders_the_times_is_named(model):
    """Whether the climb ends before the arithmetic overflows depends on the closest two times."""
    study, name = adding(model, lambda subjects: -subjects.time)
    code = {"boundary": "infinite_estimate", "not_converged": "runaway_estimate"}
    named = [n.message for n in study.result.warnings if n.code == code.get(study.result.status)]
    assert any(name in message for message in named)
    assert study.column("se")[name] is None


def test_no_cured_fraction_is_an_infinite_intercept():
    subjects = PLAIN[0]
    last_dies = subjects.event.mask(subjects.time == subjects.time.max(), 1)
    study = survival_study("cure", PLAIN).assigning(event=last_dies)
    name = "incidence.intercept"
    assert_one_sided(profiling(study, name), name, "+")
    cox = survival_study("cox", [study.subjects], ties="breslow")
    assert study.column("estimate")["beta.x"] == pytest.approx(
        cox.column("estimate")["beta.x"], abs=1e-4
    )


@pytest.mark.parametrize("model", [name for name in MODELS if name != "stereotype"])
def test_a_far_outlier_does_not_make_a_finite_estimate_infinite(model):
    """The outlier is all but certain of having no event, so the fit is that of the others."""

    def with_outlier(subjects):
        harmful = subjects.event + subjects.y - subjects.left + 3 * subjects.weight
        return np.where(unharmed(subjects, 1), -99_999, harmful)

    study, name = adding(model, with_outlier)
    starts = 10 if model == "mixture" else 2  # it has two maxima
    study = study.setting(numeric=["g"], fit={"starts": starts})
    others = study.assigning(g=study.subjects.g.clip(-500))
    expected = others.result.parameters[name]
    assert study.result.status == others.result.status == "converged"
    assert study.column("estimate")[name] == pytest.approx(
        expected.estimate, abs=0.02 * expected.se
    )
    assert study.column("se")[name] == pytest.approx(expected.se, rel=0.02)


def test_late_entrants_at_far_higher_risk_do_not_swamp_earlier_risk_sets():
    """Each period has its own subjects, so a drift from period to period changes nothing."""
    subjects = PLAIN[0]
    period = subjects.id % 5
    level = survival_study("cox", PLAIN, entry="entry").assigning(
        entry=10 * period, time=10 * period + subjects.time
    )
    drifting = level.assigning(x=subjects.x + 25 * period)
    assert drifting.result.status == "converged"
    assert drifting.column("estimate") == pytest.approx(level.column("estimate"), abs=1e-4)
    assert drifting.result.loglik == pytest.approx(
        slow_loglik(drifting, drifting.column("estimate"))
    )


def test_separate_baselines_refuse_an_event_at_time_zero():
    """It has no exposure, so a class of its own would have an unbounded likelihood."""
    study = survival_study("cox", CROSSED, classes=2, class_effect="separate")
    first = study.subjects.event.cumsum() * study.subjects.event == 1
    with pytest.raises(InputError, match="events at time 0"):
        _ = study.assigning(time=study.subjects.time.mask(first, 0)).result


def test_cure_refuses_a_stratum_without_events():
    """All its subjects would count as cured, however short their follow-up."""
    study = survival_study("cure", CURED, strata=["site"])
    spared = study.subjects.event.mask(study.subjects.site == "east", 0)
    with pytest.raises(InputError, match="east"):
        _ = study.assigning(event=spared).result


def test_too_many_classes_are_not_identified():
    """Everyone gives one of two patterns of answers, so a third class has nothing to explain."""
    patterns = [[1, 1, 2, 1, 1, 1], [2, 2, 1, 2, 2, 2]]
    rows = [(i, *np.roll(patterns[i % 2], i)) for i in range(60)]
    columns = [f"q{j}" for j in range(6)]
    subjects = pd.DataFrame(rows, columns=["id", *columns])
    study = stereotype_study([subjects], classes=3, data=None, columns=columns, levels=[1, 2])
    assert study.result.status == "not_identified"
    assert study.result.convergence.classes_supported == 2
    assert "support 2" in study.warnings["too_many_classes"]
    assert set(study.column("se").values()) == {None}


# The logistic fit starts at its maximum, which choosing the smoothness has found.
@pytest.mark.parametrize("model", [name for name in MODELS if name != "logistic"])
def test_a_climb_cut_short_is_not_converged(model):
    study = MODELS[model][0].setting(
        fit={"max_iterations": 1, "starts": 1, "algorithm": "em"}, inference={"profile": "effects"}
    )
    whole = MODELS[model][0].setting(fit={"starts": 1}).result
    assert study.result.status == "not_converged"
    assert "not_converged" in study.warnings
    assert study.result.loglik < whole.loglik
    assert {*study.column("se").values(), *study.column("lr_ci").values()} == {None}


def test_a_wall_on_one_side_does_not_shrink_the_standard_error():
    """The outlier rules out negative values, and says nothing about positive ones."""

    def with_outlier(subjects):
        return np.where(unharmed(subjects, 1), -500, subjects.event + subjects.y + subjects.dose)

    study, name = adding("interval_hazards", with_outlier)
    found = profiling(study, name).result.parameters[name]
    assert found.lr_ci[1] - found.estimate < 4 * found.se
