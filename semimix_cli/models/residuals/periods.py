"""Observed less expected events in each period of follow-up, and Schoenfeld's residuals.

A residual is the score for raising one row's baseline jumps within one period. Under
proportional hazards it is the martingale residual there, weighted by the class probabilities.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.models.grouping import Periods, periods_of
from semimix_cli.models.interval.turnbull import interval_ends
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.part import softmax
from semimix_cli.models.population import Population
from semimix_cli.models.residuals.survival import known_times

_MOST_PERIODS = 8
_EVENTS_A_PERIOD = 15
_LEAST_EVENTS = 8  # that carry a term's information, for a test of it to be trusted

# A time in each row's follow-up, and the log-likelihood's slope in each class's Λ there.
_Ends = Iterator[tuple[Floats, Floats]]


class PeriodResiduals:
    """Of one cause. Terms are (n,) for a covariate or (K, 1) for a class."""

    def __init__(
        self, population: Population, dataset: Dataset, posteriors: Floats, cause: int
    ) -> None:
        assert dataset.survival is not None
        self._population, self._dataset, self._cause = population, dataset, cause
        self._survival: Survival = dataset.survival
        self._link, self._posteriors = LINKS[population.survival.link], posteriors
        survival = self._survival
        self._failed = survival.event == cause + 1
        self._strata = np.zeros(dataset.n_rows, int) if survival.strata is None else survival.strata
        self._risk = self._risk_of(cause)
        is_exact = survival.censoring == "right"
        times = survival.time[self._failed] if is_exact else known_times(survival)
        count = int(np.clip(self._failed.sum() // _EVENTS_A_PERIOD, 2, _MOST_PERIODS))
        quantiles = np.quantile(times, np.arange(1, count) / count, method="inverted_cdf")
        cuts = np.unique(quantiles[quantiles < times.max()])
        period = np.searchsorted(cuts, times)
        self.times = np.array([np.median(times[period == j]) for j in range(len(cuts) + 1)])
        # The share of events so far, as the usual test has one minus Kaplan-Meier.
        shares = np.bincount(period) / len(period)
        self.clock = np.cumsum(shares) - shares / 2 - 0.5

        by_class = np.zeros((len(self.times), *posteriors.shape))
        if is_exact:
            rows = np.flatnonzero(self._failed)
            # An infinite jump takes everyone who is left, whatever their risk.
            is_finite = np.isfinite(self._baseline(survival.time)[-1, rows])
            by_class[period, :, rows] = (posteriors[:, rows] * is_finite).T
        bounds = [self._baseline(np.full(dataset.n_rows, cut)) for cut in cuts]
        for time, slope in self._exact_ends() if is_exact else self._interval_ends():
            # Where the baseline is infinite nobody is left, and the slope is zero.
            reached = np.nan_to_num(self._baseline(time), posinf=0.0)
            slope, before = np.where(reached > 0, slope, 0.0), np.zeros(reached.shape)
            for residuals, bound in zip(by_class, [*bounds, reached], strict=True):
                upto = np.minimum(reached, bound)
                residuals += slope * (upto - before)
                before = upto
        self._by_class, self.totals = by_class, by_class.sum(axis=1)
        self._expected = np.maximum(-self.totals, 0) * dataset.weights

    def _risk_of(self, cause: int) -> Floats:
        """Kept finite and positive, so that an outlier's zero chance can be multiplied by it."""
        return np.exp(np.clip(self._population.log_risk(cause, self._survival.design), -300, 300))

    def _baseline(self, time: Floats, cause: int | None = None) -> Floats:
        cause = self._cause if cause is None else cause
        return self._population.cumulative(cause, self._survival.strata, time)

    def _rate(self, time: Floats, event: Floats) -> Floats:
        return self._link.exposure(self._baseline(time) * self._risk, self._risk, event)[1]

    def _period_slope(self, periods: Periods) -> Floats:
        """Of the link's period term, for the grouped events: (K, n)."""
        x = np.zeros(self._risk.shape)
        for cause in range(self._population.survival.n_causes):
            reach = self._baseline(self._survival.time, cause)
            if self._link.is_memoryless:
                reach = reach - self._baseline(periods.survived, cause)
            x += np.where(periods.grouped, reach, 0.0) * self._risk_of(cause)
        return self._link.period(x)[1] * periods.grouped

    def _exact_ends(self) -> _Ends:
        survival, population = self._survival, self._population
        periods = periods_of(population.survival, survival)
        rate = self._rate(periods.survived, (self._failed & ~periods.grouped) * 1.0)
        if periods.grouped.any():
            at_end = self._period_slope(periods) * self._risk
            rate = rate - at_end * self._link.is_memoryless
            yield survival.time, -self._posteriors * at_end
        yield periods.survived, -self._posteriors * rate
        if survival.entry is None:
            return
        logits = np.log(np.maximum(population.priors(self._dataset), 1e-300))
        for cause in range(population.survival.n_causes):
            risk = self._risk_of(cause)
            logits -= self._link.cumulative_hazard(self._baseline(survival.entry, cause) * risk)
        no_event = np.zeros(len(survival.entry))
        yield survival.entry, softmax(logits)[0] * self._rate(survival.entry, no_event)

    def _interval_ends(self) -> _Ends:
        left, right = interval_ends(self._survival)
        none = np.zeros(len(left))
        alive = [
            np.exp(-self._link.cumulative_hazard(self._baseline(end) * self._risk))
            for end in (left, right)
        ]
        alive[1] *= np.isfinite(right)
        within = np.maximum(alive[0] - alive[1], 1e-300)
        yield left, -alive[0] * self._rate(left, none) / within
        yield right, alive[1] * self._rate(right, none) / within

    def schoenfeld(self, term: Floats) -> Floats:
        """The residuals times the term, less its mean in the stratum's risk set: (n_periods, n)."""
        if term.ndim == 1:
            raw, exposed = self.totals * term, self._expected * term
        else:
            raw = (self._by_class * term).sum(axis=1)
            exposed = (np.maximum(-self._by_class, 0) * term).sum(axis=1) * self._dataset.weights
        for row, totals, part, whole in zip(raw, self.totals, exposed, self._expected, strict=True):
            sizes = np.maximum(sums_by(self._strata, whole), 1e-8)
            row -= totals * (sums_by(self._strata, part) / sizes)[self._strata]
        return raw

    def is_informed(self, term: Floats) -> bool:
        """Whether more than a few events carry the term's variation among the events."""
        values = term if term.ndim == 1 else (self._posteriors * term).sum(axis=0)
        copies = self._dataset.copies
        weights = self._failed * copies
        squares = (values - np.average(values, weights=weights)) ** 2
        spread = float(weights @ squares)
        return spread > 1e-9 and spread**2 >= _LEAST_EVENTS * float(weights @ squares**2)
