"""A step baseline's robust variance, in a form that predictions can use without the subjects.

A unit's influence on the baseline is regressed on its influence on the parameters. The slope joins
the baseline's sensitivity; what is left is uncorrelated with the parameters, and is kept at knots.
"""

from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats, groups, row_sums_by
from semimix_cli.baseline.chains import ChainSystem
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.baseline.knots import Excess, Knots, spaced_knots
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import weighted_scores, weights_ratio
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan

_FEWEST_KNOTS = 12  # of a chain
_MOST_KNOTS = 200
_INFLUENCES = 1_500_000  # rows times knots that are cheap to compute


def _choose_knots(baseline: StepEstimate, plan: SurvivalPlan, n_rows: int) -> Knots:
    affordable = min(_INFLUENCES / n_rows, _MOST_KNOTS / np.sqrt(plan.n_strata)) / plan.n_causes
    positions = spaced_knots(baseline.grid, max(int(affordable), _FEWEST_KNOTS))
    return Knots(positions, baseline.grid.chain[positions] % plan.n_strata)


def to_keep(plan: SurvivalPlan, baseline: StepEstimate, fit: Fit) -> StepEstimate:
    """With a variance that needs no subject: banded but at its knots, and robust if the fit is."""
    if baseline.information is None:
        return baseline
    if fit.scaling is not None:
        return _with_robust_variance(plan, baseline, fit)
    if baseline.information.rest is None:
        return baseline
    knots = _choose_knots(baseline, plan, fit.likelihood.dataset.n_rows)
    band = replace(baseline.information, rest=None)
    excess = _at_knots(knots, baseline.information, plan) - _at_knots(knots, band, plan)
    return replace(baseline, information=band, excess=Excess(knots, excess))


def _at_knots(knots: Knots, information: ChainSystem, plan: SurvivalPlan) -> Floats:
    """The covariance that an information gives: (n_strata, n_slots, n_slots)."""
    sides = knots.indicators(len(information.diagonal))
    covariance = np.zeros((plan.n_strata, knots.n_slots, knots.n_slots))
    covariance[knots.strata, knots.slots] = information.solver()(sides)[:, knots.positions].T
    return covariance


def _with_robust_variance(plan: SurvivalPlan, baseline: StepEstimate, fit: Fit) -> StepEstimate:
    dataset, best, scaling = fit.likelihood.dataset, fit.best, fit.scaling
    assert scaling and baseline.information and baseline.sensitivity is not None
    knots = _choose_knots(baseline, plan, dataset.n_rows)
    # Strata share no information, so one influence serves a knot of each.
    by_slot = knots.indicators(len(baseline.grid))
    unit = np.arange(dataset.n_rows) if dataset.unit is None else dataset.unit
    cells, cell = np.unique(
        unit * plan.n_strata + dataset.of(Survival).stratum_numbers, return_inverse=True
    )
    influences = best.evaluation.baseline_influence(best.quadratic, by_slot)
    on_baseline = row_sums_by(cell, weighted_scores(influences, dataset))
    on_axes = row_sums_by(unit, weighted_scores(scaling.root.T @ fit.scores, dataset))
    precision = np.linalg.pinv(scaling.ratios, rcond=1e-10, hermitian=True)

    covariance = np.zeros((plan.n_strata, knots.n_slots, knots.n_slots))
    slopes = np.zeros((plan.n_strata, knots.n_slots, len(precision)))
    for stratum, own in groups(cells % plan.n_strata):
        cross = on_baseline[:, own] @ on_axes[:, cells[own] // plan.n_strata].T
        slopes[stratum] = cross @ precision
        covariance[stratum] = on_baseline[:, own] @ on_baseline[:, own].T
        covariance[stratum] -= slopes[stratum] @ cross.T

    # The information supplies the detail between the knots.
    information = baseline.information.times(1 / weights_ratio(dataset))
    covariance -= _at_knots(knots, information, plan)

    at_knots = slopes[knots.strata, knots.slots] @ np.linalg.pinv(scaling.root)
    everywhere = np.arange(len(baseline.grid))
    added = [np.interp(everywhere, knots.positions, column) for column in at_knots.T]
    return replace(
        baseline,
        information=information,
        sensitivity=baseline.sensitivity + np.reshape(added, baseline.sensitivity.shape),
        excess=Excess(knots, covariance),
    )
