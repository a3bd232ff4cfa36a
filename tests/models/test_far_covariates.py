"""A covariate far from zero, such as a calendar year."""

import numpy as np
import pytest
from studies import draw, joint_study, stereotype_study, survival_study

CROSSED = draw(400, shares=(0.7, 0.3), slopes=[2.5, -2.5])
TWO = draw(300, shares=(0.6, 0.4))
STUDIES = {
    "free": survival_study("cox", CROSSED, classes=2, by_class=["x"]),
    "separate": survival_study("cox", CROSSED, classes=2, by_class=["x"], class_effect="separate"),
    "linear": joint_study(TWO, by_class=["x"]),
    "items": stereotype_study(TWO, classes=2, covariates=["x"], by_class=["x"]),
}


@pytest.mark.parametrize("shift", [5, 15, 100, 2010])
@pytest.mark.parametrize("name", STUDIES)
def test_a_shift_leaves_the_classes_own_slopes_alone(name, shift):
    study = STUDIES[name]
    moved = study.assigning(x=study.subjects.x + shift)
    assert moved.result.status == "converged"
    assert moved.result.loglik == pytest.approx(study.result.loglik, abs=1e-5)
    slopes = [name for name in study.result.parameters if name.endswith(".x")]
    for field in ("estimate", "se"):
        ours, theirs = (sorted(s.column(field)[n] for n in slopes) for s in (moved, study))
        assert ours == pytest.approx(theirs, abs=1e-3)
    assert (f"x = {shift}" in moved.warnings.get("class_origin", "")) == (shift >= 100)


@pytest.mark.parametrize("shift", [2010, -2010])
def test_the_baseline_is_given_where_it_can_be_written(shift):
    study = survival_study("cox", draw(200))
    [near], [far] = (
        s.result.baseline for s in (study, study.assigning(x=study.subjects.x + shift))
    )
    beta = study.column("estimate")
    log_risk = beta["beta.x"] * (far.at["x"] - shift) + beta["beta.arm"] * far.at["arm"]
    assert near.at == {}
    assert far.value == pytest.approx(np.array(near.value) * np.exp(log_risk), rel=1e-4)


def test_an_interaction_is_compared_where_its_factors_are():
    terms = ["x", "arm", "x:arm"]
    study = survival_study("cox", CROSSED, classes=2, covariates=terms, by_class=terms)
    study = study.assigning(arm=(np.arange(400) % 4 > 0) * 1)
    moved = study.assigning(x=study.subjects.x + 2010)
    assert "at x = 2010, as" in moved.warnings["class_origin"]
    ours, theirs = (s.column("estimate")["log_hr.2"] for s in (moved, study))
    assert ours == pytest.approx(theirs, abs=1e-3)
