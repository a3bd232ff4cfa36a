from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from as_a_user import printed_json, refusal
from as_a_user import semimix as command
from studies import draw, joint_study

import semimix
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.scores import Outcomes
from semimix_cli.workflow.held_out import assign_folds
from semimix_cli.workflow.validation import Trial, predicted_risks, scores_of

ITEMS = {"time": "month", "covariates": ["month"], "after_event": "keep", "time_origin": "survival"}
LEVELS = joint_study(draw(250, level_sd=1.5), classes=1, items=ITEMS | {"random": ["intercept"]})
CLASSES = joint_study(draw(300, shares=(0.6, 0.4)), "causes", items=ITEMS, entry="entry")
TRIAL = Trial((0.0, 1.0), (0.5,))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cross_validated(study):
    folds = assign_folds(study.loaded.dataset, 4, seed=1)
    return predicted_risks(study.fitted, TRIAL, study.loaded, folds, Runner()), folds


def with_lowest_answers(study, rows):
    return replace(
        study,
        visits=study.visits.assign(
            **{q: study.visits[q].mask(rows, 1) for q in ("q1", "q2", "q3")}
        ),
    )


@pytest.mark.parametrize("study", [LEVELS, CLASSES])
def test_no_answer_after_the_landmark_reaches_a_prediction(study):
    def risks(other):
        return predicted_risks(study.fitted, TRIAL, other.loaded, None, Runner())[0]

    before = risks(study)
    np.testing.assert_array_equal(risks(with_lowest_answers(study, study.visits.month > 1)), before)
    changed = risks(with_lowest_answers(study, study.visits.month == 1))
    np.testing.assert_array_equal(changed[0], before[0])
    assert np.nanmax(np.abs(changed[1] - before[1])) > 0.02


@pytest.mark.parametrize("study", [LEVELS, CLASSES])
def test_no_held_out_subject_reaches_a_prediction(study):
    """A fold's subjects get other fates and later answers. Only the other folds can tell."""
    before, folds = cross_validated(study)
    held, subjects = folds == 0, study.subjects
    other = with_lowest_answers(study, held[study.visits.id] & (study.visits.month > 1)).assigning(
        event=subjects.event.mask(held, 0),
        cause=subjects.cause.mask(held, "censored"),
        time=subjects.time + 3 * held,
    )
    change = np.abs(cross_validated(other)[0] - before)
    assert np.nanmax(change[..., held]) < 2e-4 < 0.05 < np.nanmax(change[..., ~held])


def test_each_influence_is_the_slope_in_that_subjects_weight():
    random = np.random.default_rng(1)
    time, event, folds = random.integers(1, 9, 80) * 1.0, *random.integers(3, size=(2, 80))
    risks, weights = random.uniform(0.1, 0.9, (2, 80)).round(1), random.uniform(0.5, 2, 80)
    step = 1e-6 * random.normal(size=80)
    here, there = (
        scores_of(Outcomes(time, event, w, 5), risks, 1, folds) for w in (weights, weights + step)
    )
    assert len(here) == 10
    for name, score in here.items():
        assert there[name].value - score.value == pytest.approx(score.influence @ step, rel=1e-4)


def test_other_subjects_are_scored_by_what_predict_gives():
    spec = {"model": "cox", "survival": {"time": "time", "event": "event", "covariates": ["x"]}}
    fit, others = semimix.fit(spec, draw(300)[0]), draw(200, seed=2)[0].assign(event=1)
    scores = fit.validate(others, landmarks=0.5, horizons=1).set_index("measure")
    at_risk = others[others.time > 0.5]
    risks = 1 - fit.predict(at_risk, times=1.5, given=0.5).estimate.to_numpy()
    assert scores.estimate["brier"] == pytest.approx(((risks - (at_risk.time <= 1.5)) ** 2).mean())
    assert scores.n_at_risk["auc"] == len(at_risk)


def test_the_visits_help_where_they_tell_the_class_and_both_interfaces_agree():
    spec = semimix.example("trial")
    frame = semimix.fit(spec).validate(landmarks=[6, 12], horizons=12, folds=3)
    line = f"validate {spec} --landmarks 6,12 --horizons 12 --folds 3"
    for printed in (printed_json(line), printed_json(f"{line} --jobs 2")):
        assert [row["estimate"] for row in printed["scores"]] == pytest.approx(list(frame.estimate))
    assert (frame.query("measure == 'auc_gain'").estimate > 0).all()
    assert "Gain in AUC" in command(line).stdout


def test_a_cluster_stays_in_one_fold():
    dataset = LEVELS.setting(survival={"cluster": "ward"}).loaded.dataset
    assert (pd.Series(assign_folds(dataset, 5, 1)).groupby(dataset.cluster).nunique() == 1).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cox", "", "--horizons"),
        ("cox", "--horizons 9999", "nobody is followed"),
        ("cox", "--horizons 1 --landmarks 9999", "nobody is at risk"),
        ("cox", "--horizons 365 --folds 999", "686 subjects"),
        ("cox", "--horizons 365 --folds 5 --data other.csv", "cross-validation"),
        ("interval", "--horizons 1", "right-censored"),
        ("logistic", "--horizons 1", "has none"),
    ],
)
def test_what_cannot_be_scored_is_refused(name, options, message):
    assert message in refusal(f"validate {semimix.example(name)} {options}")


def test_predictions_given_several_times_are_those_given_each():
    fit = semimix.fit(semimix.example("trial"))
    both = fit.predict(times=[12, 24], given=[6, 12])
    for given, times in ((6, [12, 24]), (12, [24])):
        own = both[both.given == given].drop(columns="given").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, fit.predict(times=times, given=given))
    assert "is not after" in refusal(f"predict {semimix.example('trial')} --times 9 --given 6,12")
