"""One cause's partial likelihood, by Efron's or Breslow's method."""

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.chains import ChainSystem
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.outcomes.survival.cox.risk_sets import RiskSets, Ties
from semimix_cli.terms.predictor import weighted_gram

_DOUBLE_RANGE = 600.0  # of a linear predictor whose exponentials still fit in a double


class Cause:
    """`columns` are in the order of the risk sets."""

    def __init__(self, sets: RiskSets, columns: Floats, efron: bool) -> None:
        self.sets, self.columns, self.ties = sets, columns, Ties(sets, efron)
        self.event_weights = sets.weights * sets.event
        self.event_totals = columns @ self.event_weights


class CauseTerms:
    """One cause at given coefficients.

    Sums over a risk set are kept relative to its total risk, so that none overflows.

    A tied event sees the share 1 / `_boost` of that total. `_first` and `_second` sum the boost
    and its square over each time's events, then again with powers of Efron's fraction.
    """

    def __init__(self, cause: Cause, values: Floats) -> None:
        self.cause = cause
        sets, ties = cause.sets, cause.ties
        eta = values @ cause.columns
        if np.abs(values).sum() > _DOUBLE_RANGE / 2 and np.ptp(eta) > _DOUBLE_RANGE:
            eta = eta.astype(np.longdouble)  # only on the way to an infinite estimate
        self._risk = np.exp(eta, out=eta)
        self._risk *= sets.weights
        self._sums, self._at_risk = sets.for_risks(self._risk)
        self._tied_risk = (
            self._risk[ties.rows] / self._at_risk[ties.times][ties.row_group]
        ).astype(float)
        self._boost = 1 / (
            1 - ties.fractions * np.repeat(ties.over_rows(self._tied_risk), ties.counts)
        )
        loglik = cause.event_totals @ values - sets.events @ np.log(self._at_risk)
        loglik += ties.over_terms(np.log(self._boost)).sum()
        self.loglik = float(loglik) if np.isfinite(loglik) else -np.inf

    def _tie_sum(self, boosts: int, fractions: int) -> Floats:
        ties = self.cause.ties
        return ties.over_terms(self._boost**boosts * ties.fractions**fractions)

    def _with_ties(self, boosts: int) -> Floats:
        sums = self.cause.sets.events.copy()
        sums[self.cause.ties.times] = self._tie_sum(boosts, 0)
        return sums

    @cached_property
    def _first(self) -> tuple[Floats, Floats]:
        return self._with_ties(1), self._tie_sum(1, 1)

    @cached_property
    def _second(self) -> tuple[Floats, Floats, Floats]:
        return self._with_ties(2), self._tie_sum(2, 1), self._tie_sum(2, 2)

    def _spread(self, by_time: Floats, spared: Floats) -> Floats:
        """Share each time's amount among its risk set by risk, less `spared` for tied events."""
        ties = self.cause.ties
        shares = self._sums.accumulated(by_time / self._at_risk)
        shares *= self._risk
        shares[ties.rows] -= self._tied_risk * spared[ties.row_group]
        return shares.astype(float, copy=False)

    def _expected_events(self, scale: Floats | None) -> Floats:
        by_time, spared = self._first
        if scale is None:
            return self._spread(by_time, spared)
        return self._spread(by_time * scale, spared * scale[self.cause.ties.times])

    @cached_property
    def _plain_expected(self) -> Floats:
        return self._expected_events(None)

    @cached_property
    def _means(self) -> tuple[Floats, Floats]:
        """The covariates' means over each risk set, and the tied events' part of those."""
        sets, ties, columns = self.cause.sets, self.cause.ties, self.cause.columns
        means = np.empty((len(columns), len(sets.grid)))
        tied = np.empty((len(columns), len(ties.times)))
        for column, mean, part in zip(columns, means, tied, strict=True):
            mean[:] = self._sums.totals(column * self._risk) / self._at_risk
            part[:] = ties.over_rows(column[ties.rows] * self._tied_risk)
        return means, tied

    @cached_property
    def gradient(self) -> Floats:
        return self.cause.event_totals - self.cause.columns @ self._plain_expected

    def scaled_gradient(self, scale: Floats) -> Floats:
        """For covariates that are multiplied by `scale` at each event time."""
        cause = self.cause
        observed = cause.event_weights.copy()
        observed[cause.sets.event_rows] *= scale[cause.sets.event_position]
        return cause.columns @ (observed - self._expected_events(scale))

    def information(self, scale: Floats | None = None) -> Floats:
        """With `scale`, each event time's term is multiplied by it."""
        (means, tied), times = self._means, self.cause.ties.times
        whole, mixed, own = self._second
        expected = self._plain_expected if scale is None else self._expected_events(scale)
        if scale is not None:
            whole, mixed, own = whole * scale, mixed * scale[times], own * scale[times]
        cross = (means[:, times] * mixed) @ tied.T
        information = weighted_gram(self.cause.columns, expected) - weighted_gram(means, whole)
        return information + cross + cross.T - weighted_gram(tied, own)

    def _mean_terms(self, whole: Floats, tied_part: Floats) -> Floats:
        means, tied = self._means
        terms = means * whole
        terms[:, self.cause.ties.times] -= tied * tied_part
        return terms

    def scores(self) -> Floats:
        cause, sets, (means, tied) = self.cause, self.cause.sets, self._means
        whole, mixed, own = self._second
        spared = means[:, cause.ties.times] * mixed - tied * own
        scores = cause.columns * (cause.event_weights - self._plain_expected)
        for row, by_time, less in zip(scores, self._mean_terms(whole, mixed), spared, strict=True):
            row += self._spread(by_time, less)
        scores /= sets.weights
        event_means = self._mean_terms(*self._first) / sets.events
        scores[:, sets.event_rows] -= event_means[:, sets.event_position]
        return sets.episodes.by_row(scores)

    def baseline_influence(self, chosen: Floats) -> Floats:
        """Of each row on the sum of the cumulative hazard's values with these weights."""
        sets, at_risk = self.cause.sets, self._at_risk.astype(float)
        whole, mixed, _ = self._second

        reached = sets.steps.segments.running(chosen, backward=True) / at_risk
        influence = self._spread(reached * whole, reached[self.cause.ties.times] * mixed)
        influence /= -sets.weights
        influence[sets.event_rows] += (reached * self._first[0] / sets.events)[sets.event_position]
        return sets.episodes.by_row(influence)

    def estimate(self, uncertainty: bool) -> StepEstimate:
        grid = self.cause.sets.steps
        with np.errstate(all="ignore"):
            at_risk = self._at_risk.astype(float)
            jumps = self._first[0] / at_risk
            if not uncertainty:
                return StepEstimate(grid, jumps)
            whole, mixed, _ = self._second
            information = ChainSystem.of_jumps(grid.segments, at_risk**2 / whole)
            sensitivity = grid.segments.running(self._mean_terms(whole, mixed) / -at_risk)
        return StepEstimate(grid, jumps, information, sensitivity)
