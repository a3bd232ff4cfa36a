"""Times as trials record them: which method is chosen, and that effects do not shrink."""

import numpy as np
import pandas as pd
import pytest
from asking import predicted
from studies import draw, joint_study, survival_study

PO = "proportional_odds"
STUDIES = {
    "odds": (lambda **how: survival_study(PO, draw(6000, odds=True, **how)), "beta.x", 0.5),
    "joint": (lambda **how: joint_study(draw(4000, shares=(0.6, 0.4), **how)), "delta1.x", 0.5),
    "separate": (
        lambda **how: joint_study(draw(4000, shares=(0.6, 0.4), **how), class_effect="separate"),
        "delta1.x",
        0.5,
    ),
    "mixture": (
        lambda **how: survival_study(
            "cox", draw(6000, shares=(0.7, 0.3), slopes=[2, -2], **how), classes=2, by_class=["x"]
        ),
        "beta.1.x",
        2,
    ),
}


def in_years(study):
    """Each subject is seen once a year. The censored count for the years that they completed."""
    time, event = study.subjects.time, study.subjects.event
    seen = np.floor(study.subjects.seen)
    event = event * (np.ceil(time) <= seen)
    return study.assigning(time=np.where(event, np.ceil(time), seen), event=event)


@pytest.mark.parametrize("name", STUDIES)
def test_whole_years_do_not_shrink_an_effect(name):
    make, parameter, true = STUDIES[name]
    study = in_years(make(follow_up=8)).setting(fit={"starts": 2})
    found = study.result.parameters[parameter]
    assert (study.result.ties, study.result.status) == ("grouped", "converged")
    assert abs(found.estimate - true) < 3 * found.se
    assert (
        true - study.setting(survival={"ties": "breslow"}).column("estimate")[parameter]
        > 3 * found.se
    )


@pytest.mark.parametrize(
    ("model", "kind", "decimals", "ties"),
    [
        ("cox", "right", 1, "efron"),
        ("cox", "causes", 9, "efron"),
        ("cox", "interval", 1, None),
        (PO, "right", 1, "grouped"),
        (PO, "right", 9, "breslow"),
    ],
)
def test_the_default_method_is_recorded(model, kind, decimals, ties):
    assert survival_study(model, draw(100, decimals=decimals), kind).result.ties == ties


def test_the_last_jump_is_infinite_when_everyone_left_fails():
    causes = ["a", "b", "censored", "a", "a", "a", "b"]
    subjects = pd.DataFrame({"id": range(7), "time": [1, 1, 1, 2, 2, 2, 2], "cause": causes})
    study = survival_study("cox", [subjects], "causes", covariates=[], ties="grouped")
    assert [curve.value[-1] for curve in study.result.baseline] == [np.inf, np.inf]
    table = predicted(study, subjects[:1], times=(2.0,))
    # Aalen and Johansen: five in seven reach the last year, and three in four of those get a.
    expected = [0, 1 / 7 + 5 / 7 * 3 / 4, 1 / 7 + 5 / 7 / 4]
    assert list(table.estimate) == pytest.approx(expected, abs=1e-5)
    assert set(predicted(study, subjects[:1], times=(3.0,), given=2.0).estimate.isna()) == {True}


def test_a_risk_set_that_empties_before_others_enter_leaves_their_fit_alone():
    subjects = draw(200, decimals=1)[0].assign(time=lambda t: t.time + 5, entry=5.0)
    early = subjects[:1].assign(id=-1, entry=0.0, time=1.0, event=1)
    fits = [
        survival_study("cox", [table], entry="entry", ties="grouped")
        for table in (subjects, pd.concat([early, subjects]))
    ]
    assert fits[1].result.status == "converged"
    assert fits[1].column("estimate") == pytest.approx(fits[0].column("estimate"), abs=1e-4)


@pytest.mark.parametrize("ties", ["grouped", "breslow"])
def test_separate_baselines_are_not_labelled_as_the_full_likelihood(ties):
    data = draw(200, shares=(0.6, 0.4), decimals=2)
    study = joint_study(data, class_effect="separate", ties=ties).setting(fit={"starts": 1})
    assert study.result.loglik_kind == "piecewise"
