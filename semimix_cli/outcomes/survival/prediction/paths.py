"""Cox survival along a subject's (start, stop] rows, whose covariates change from row to row.

A row's covariates hold until the next row starts. The first row's hold before it too, and the
last row's after it.
"""

from collections.abc import Sequence

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, groups, row_sums_by, sums_by
from semimix_cli.baseline.estimate import StepEstimate, is_infinite
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import MOST_LOG_RISK
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.prediction.uncertainty import Estimates, Uncertainty
from semimix_cli.terms.covariates import standardised

_SUBJECTS = 5000  # whose weights on the knots are held at once


class Paths:
    """The rows by subject and then by time."""

    def __init__(self, dataset: Dataset) -> None:
        survival = dataset.of(Survival)
        assert survival.entry is not None and dataset.subject is not None
        self.rows = np.lexsort((survival.entry, dataset.subject))
        self.survival, self.subject = survival.take(self.rows), dataset.subject[self.rows]
        self.starts, is_first = survival.entry[self.rows], np.diff(self.subject, prepend=-1) > 0
        self.first_rows, self.strata = self.rows[is_first], self.survival.stratum_numbers
        self._holds_from = np.where(is_first, -np.inf, self.starts)
        self._holds_to = np.where(np.roll(is_first, -1), np.inf, np.roll(self.starts, -1))

    def spans(self, start: float, end: float) -> tuple[Floats, Floats]:
        """The part of (start, end] over which each row's covariates hold."""
        return np.clip(self._holds_from, start, end), np.clip(self._holds_to, start, end)

    def totals(self, values: Floats | Flags) -> Floats:
        return sums_by(self.subject, values)

    def are_assumed(self, start: float, end: float) -> Flags:
        """For each subject, whether some of (start, end] lies in none of their rows."""
        first, last = self.spans(start, end)
        outside = (first < self.starts) | (last > self.survival.time)
        return self.totals(outside & (last > first)) > 0


def predict_paths(
    population: Population,
    uncertainty: Uncertainty | None,
    paths: Paths,
    given: float | None,
    times: Sequence[float],
) -> Estimates:
    baseline = population.baseline
    assert baseline is not None
    columns = standardised(population.blueprint.of(SurvivalPlan).covariates, paths.survival.design)
    risk = np.exp(np.clip(population.values @ columns, -MOST_LOG_RISK, MOST_LOG_RISK))
    found = Estimates.blank(len(times), len(paths.first_rows))
    for index, time in enumerate(times):
        span = paths.spans(-np.inf if given is None else given, time)
        rise = _Rise(baseline, paths.strata, *span)
        hazards = rise.of(baseline.cumulative)
        value = np.exp(-paths.totals(risk * hazards))
        if given is not None:
            is_extinct = is_infinite(baseline.at(paths.strata, np.full(len(risk), given)))
            value[paths.totals(is_extinct) > 0] = np.nan
        found.value[index] = value
        if uncertainty is None or baseline.sensitivity is None:
            continue
        slopes = risk * (columns * hazards + rise.of(baseline.sensitivity))
        gradient = row_sums_by(paths.subject, slopes)
        variance = paths.totals(risk**2 * rise.of(_variances(baseline, uncertainty)))
        variance += _excess_variance(baseline, paths, rise, risk)
        se, unbounded = uncertainty.errors(uncertainty.axes.T @ gradient, variance)
        found.fill(index, slice(None), (value, value * se, unbounded))
    return found


class _Rise:
    """Over each row's span, of anything that is given at the baseline's jumps."""

    def __init__(
        self, baseline: StepEstimate, strata: Integers, first: Floats, last: Floats
    ) -> None:
        self.before, self.had_begun = baseline.grid.locate(strata, first)
        self.after, self.has_begun = baseline.grid.locate(strata, last)

    def of(self, values: Floats) -> Floats:
        return values[..., self.after] * self.has_begun - values[..., self.before] * self.had_begun


def _variances(baseline: StepEstimate, uncertainty: Uncertainty) -> Floats:
    """The jumps are independent, so a value's variance is its covariance with the chain's last."""
    last = np.zeros(len(baseline.grid))
    last[baseline.grid.segments.stops - 1] = 1
    return uncertainty.solve(last)


def _excess_variance(baseline: StepEstimate, paths: Paths, rise: _Rise, risk: Floats) -> Floats:
    variance = np.zeros(len(paths.first_rows))
    if (excess := baseline.excess) is None:
        return variance
    # Whole subjects at a time, and one stratum.
    for label, rows in groups(paths.subject // _SUBJECTS * len(excess.covariance) + paths.strata):
        weights = (
            excess.knots.weights(rise.after[rows]) * (risk[rows] * rise.has_begun[rows])[:, None]
        )
        weights -= (
            excess.knots.weights(rise.before[rows]) * (risk[rows] * rise.had_begun[rows])[:, None]
        )
        subjects, firsts = np.unique(paths.subject[rows], return_index=True)
        weights = np.add.reduceat(weights, firsts)
        covariance = excess.covariance[label % len(excess.covariance)]
        variance[subjects] += np.einsum("nk,nk->n", weights @ covariance, weights)
    return variance
