"""The answers: their layouts, their direction and their number."""

import numpy as np
import pytest
from catalogue import SCALES, TWO
from slow_likelihood import slow_loglik
from studies import MOOD, PAIN, Study, draw, joint_study, stereotype_study

FEW_STARTS = {"starts": 2}


def test_the_three_layouts_give_one_fit():
    subjects, visits = TWO
    timed = {"time": "month", "covariates": ["month"], "after_event": "keep"}
    by_visit = joint_study(TWO, items=timed).setting(fit=FEW_STARTS)

    answers = visits.melt(["id", "month"], MOOD["columns"], "question", "reply").dropna()
    by_answer = Study(by_visit.keys, subjects, answers).setting(
        items={"item": "question", "answer": "reply"}
    )

    spread = visits.pivot(index="id", columns="month", values=MOOD["columns"])
    spread.columns = [f"{item}_m{month}" for item, month in spread.columns]
    wide = Study(by_visit.keys, subjects.join(spread, on="id")).setting(
        items={"data": None, "wide": {str(month): f"{{item}}_m{month}" for month in range(3)}}
    )

    for other in (by_answer, wide):
        assert other.result.loglik == pytest.approx(by_visit.result.loglik, abs=1e-7)
        assert other.column("estimate") == pytest.approx(by_visit.column("estimate"), abs=1e-5)
        assert other.column("se") == pytest.approx(by_visit.column("se"), rel=1e-4)


def test_reversing_a_later_scale_flips_its_loading():
    study = joint_study(TWO, items=SCALES).setting(fit=FEW_STARTS)
    flipped = study.setting(items={"scales": {"mood": MOOD, "pain": PAIN | {"levels": [3, 2, 1]}}})
    before, after = study.column("estimate"), flipped.column("estimate")
    assert before["loading.pain"] < 0
    assert flipped.result.loglik == pytest.approx(study.result.loglik, abs=1e-7)
    assert after["loading.pain"] == pytest.approx(-before["loading.pain"], abs=1e-4)
    assert after["phi.pain.2"] == pytest.approx(1 - before["phi.pain.2"], abs=1e-4)
    assert after["delta0"] == pytest.approx(before["delta0"], abs=1e-4)


def test_1200_responses_a_subject_do_not_underflow():
    study = joint_study(draw(40, shares=(0.5, 0.5), n_visits=550)).setting(fit=FEW_STARTS)
    assert study.visits.groupby("id")[MOOD["columns"]].count().sum(axis=1).median() > 1200
    assert study.result.status == "converged"
    assert study.result.loglik == pytest.approx(slow_loglik(study, study.column("estimate")))
    theta = study.result.parameters["theta.2"]
    assert theta.estimate == pytest.approx(3, abs=3 * theta.se)


@pytest.mark.parametrize("classes", [1, 2])
def test_scores_out_of_order_tie_exactly(classes):
    """With levels 2 and 3 swapped, the best ordered scores are equal."""
    data = draw(400, shares=(0.5, 0.5))
    study = stereotype_study(data, classes=classes, levels=[1, 3, 2, 4], covariates=["age"])
    study = study.setting(fit=FEW_STARTS)
    found = study.column("estimate")
    assert study.result.status == "boundary"
    assert found["phi.2"] == pytest.approx(found["phi.3"], abs=1e-12)
    assert "phi.2, phi.3" in study.warnings["on_constraint"]
    assert np.isfinite(study.column("se")["effect.age"])
    apart = study.setting(fit={"fixed": {"phi.2": found["phi.2"] - 0.01}})
    assert apart.result.loglik < study.result.loglik
