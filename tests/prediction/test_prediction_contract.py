"""What holds for the predictions of every model and extension."""

from dataclasses import replace

import numpy as np
import pytest
from asking import predicted, setting_of, table_of
from catalogue import SMALL, study_of
from numpy.testing import assert_allclose

from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.prediction.targets import class_curves

SURVIVAL = [name for name in SMALL if study_of(name).spec.survival]
RESPONSES = [name for name in SMALL if name.startswith(("stereotype", "joint", "logistic"))]
CAUSES = [name for name in SMALL if "causes" in name]
SLOW_BASELINE = [name for name in SURVIVAL if name.startswith(("status", "interval"))]
TIMES = (0.5, 1.2)


def first_subjects(name, **asked):
    study = study_of(name)
    by_class = study.fitted.population.n_classes > 1
    return setting_of(study, study.subjects[:6], study.visits, by_class=by_class, **asked)


def moved(setting, values, cumulative=None):
    baseline = setting.saved.baseline
    if baseline is not None:
        baseline = StepEstimate(baseline.grid, baseline.grid.segments.increments(cumulative))
    saved = replace(setting.saved, values=values, baseline=baseline, covariance=None)
    return table_of(replace(setting, saved=saved)).estimate.to_numpy()


def numerical_errors(setting, step=1e-6):
    """Central differences along each axis of the whole covariance, which is built densely."""
    saved, baseline = setting.saved, setting.saved.baseline
    covariance, centre = saved.covariance, saved.values
    if baseline is not None:
        follows = np.hstack([np.eye(len(centre)), baseline.sensitivity])
        covariance, size = follows.T @ covariance @ follows, len(baseline.jumps)
        covariance[-size:, -size:] += baseline.information.solver()(np.eye(size))
        if (excess := baseline.excess) is not None:
            for stratum, block in enumerate(excess.covariance):
                own = baseline.grid.chain % len(excess.covariance) == stratum
                weights = excess.knots.weights(np.arange(size)) * own[:, None]
                covariance[-size:, -size:] += weights @ block @ weights.T
        centre = np.append(centre, baseline.cumulative)
    units = np.maximum(np.abs(centre), 1)  # an infinite jump is kept as a huge one
    variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
    total = 0
    for axis in (axes * np.sqrt(variances.clip(0))).T * units:
        up, down = (
            moved(setting, *np.split(centre + side * step * axis, [len(saved.values)]))
            for side in (1, -1)
        )
        total += ((up - down) / (2 * step)) ** 2
    return np.sqrt(total)


@pytest.mark.parametrize("name", SURVIVAL)
def test_survival_falls_and_lies_within_its_interval(name):
    table = table_of(first_subjects(name, times=TIMES))
    early, late = (table[(table.quantity == "survival") & (table.time == t)] for t in TIMES)
    assert (early.estimate.to_numpy() >= late.estimate.to_numpy()).all()
    assert late.estimate.between(0, 1).all() and late.estimate.min() < 0.9
    if name in SLOW_BASELINE:
        assert late.se.isna().all() and late.lower.isna().all()
        assert "no_intervals" in table.attrs["warnings"]
    else:
        late = late[late.flag.isna()]
        assert len(late) and ((late.lower < late.estimate) & (late.estimate < late.upper)).all()


@pytest.mark.parametrize("name", RESPONSES)
def test_the_levels_of_an_item_sum_to_one(name):
    table = table_of(first_subjects(name, what="responses"))
    assert ((table.lower < table.estimate) & (table.estimate < table.upper)).all()
    if "level" in table:
        n_items = len(study_of(name).spec.items.all_items)
        answers = table.groupby(["item", "level"]).size().iloc[0] * n_items
        assert table.estimate.sum() == pytest.approx(answers, abs=1e-9)


@pytest.mark.parametrize("given", [None, 0.3])
@pytest.mark.parametrize("name", CAUSES)
def test_incidences_and_survival_sum_to_one(name, given):
    table = table_of(first_subjects(name, times=(*TIMES, 50.0), given=given)).dropna(subset="time")
    groups = table.groupby([key for key in ("id", "class", "time") if key in table]).estimate
    assert (groups.size() == 3).all()
    assert_allclose(groups.sum(), 1, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("cox_causes", {"times": TIMES, "given": 0.2}),
        ("odds_strata_entry_copies", {"times": TIMES, "given": 0.2}),
        ("cure", {"times": (1.0, 50.0), "given": 0.2}),
        ("mixture_odds_separate_entry", {"times": TIMES, "given": 0.2}),
        ("joint_causes_entry_strata", {"times": (1.2,), "given": 0.4}),
        ("joint_causes_entry_strata", {"times": (50.0,)}),
        ("joint_causes_coarse", {"times": (1.0, 2.0)}),
        ("joint_causes_separate", {"times": TIMES}),
        ("joint_continuous", {"times": (1.2,), "given": 0.4}),
        ("joint_scales", {"what": "responses", "given": 0.4}),
        ("stereotype_trajectories", {}),
        ("logistic", {}),
    ],
)
def test_standard_errors_match_finite_differences(name, asked):
    setting = first_subjects(name, **asked)
    table = table_of(setting)
    has_error = table.se.notna().to_numpy()
    assert has_error.mean() > 0.7
    assert_allclose(table.se[has_error], numerical_errors(setting)[has_error], 1e-5, 1e-8)


@pytest.mark.parametrize("name", ["cure", "mixture_odds_strata", "joint_causes_entry_strata"])
def test_class_curves_are_the_predictions_by_class(name):
    setting = first_subjects(name, times=TIMES)
    curves = class_curves(Hazards(setting.population), setting.loaded.dataset, np.array(TIMES))
    table = table_of(setting)
    last = table[table["class"] == table["class"].iloc[-1]]
    assert_allclose(last[last.quantity == "survival"].estimate, curves.survival[-1].T.ravel())
    assert_allclose(curves.incidence.sum(axis=0) + curves.survival, 1)
    if "cause" in table:
        assert_allclose(last[last.cause == "b"].estimate, curves.incidence[1, -1].T.ravel())


@pytest.mark.parametrize("name", ["joint_chunks", "joint_iterative"])
def test_a_subject_gets_one_prediction_whatever_else_is_asked(name):
    study = study_of(name)
    everyone = predicted(study, study.subjects, study.visits, times=TIMES, given=0.2)
    alone = predicted(study, study.subjects[-1:], study.visits, times=TIMES[1:], given=0.2)
    numbers = ["estimate", "se", "lower", "upper"]
    assert_allclose(everyone[numbers][-len(alone) :], alone[numbers], rtol=1e-5)
