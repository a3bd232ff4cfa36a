"""Observed less expected events in each period of follow-up, and Schoenfeld's residuals.

A residual is the score for raising one row's baseline jumps within one period. Under
proportional hazards it is the martingale residual there, weighted by the class probabilities.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from semimix_cli.arrays import Floats, softmax, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.checks.curves import known_times
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.density import Events, Exposure, Exposures
from semimix_cli.outcomes.survival.hazards import Hazards, Risks
from semimix_cli.outcomes.survival.interval.turnbull import interval_ends

_MOST_PERIODS = 8
_EVENTS_A_PERIOD = 15
_LEAST_EVENTS = 8  # that carry a term's information, for a test of it to be trusted

# The rows' states, a time for each row, and the log-likelihood's slope in each state's Λ there.
_Ends = Iterator[tuple[Risks, Floats, Floats]]


class PeriodResiduals:
    """Of one cause. Terms are (n,) for a covariate or (S, 1) for a class."""

    def __init__(
        self, hazards: Hazards, dataset: Dataset, states: States, posteriors: Floats, cause: int
    ) -> None:
        self._hazards, self._dataset, self._cause = hazards, dataset, cause
        self._survival = survival = dataset.of(Survival)
        self._failed, self._posteriors = survival.event == cause + 1, posteriors
        self._subjects = Risks(hazards, survival, states)
        self._risks = self._subjects.values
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
        is_turnbull = not (is_exact or hazards.plan.pieces)
        if not is_turnbull:
            rows = np.flatnonzero(self._failed & (survival.last_free == survival.last_seen))
            # An infinite jump takes everyone who is left, whatever their risk.
            is_finite = np.isfinite(self._baseline(survival.time)[-1, rows])
            own = np.searchsorted(cuts, survival.time[rows])
            by_class[own, :, rows] = (posteriors[:, rows] * is_finite).T
        bounds = cache(lambda own: [own.baseline(cause, np.full(dataset.n_rows, t)) for t in cuts])
        for subjects, time, slope in self._interval_ends() if is_turnbull else self._ends():
            # Where the baseline is infinite nobody is left, and the slope is zero.
            reached = np.nan_to_num(subjects.baseline(cause, time), posinf=0.0)
            slope, before = np.where(reached > 0, slope, 0.0), np.zeros(reached.shape)
            for residuals, bound in zip(by_class, [*bounds(subjects), reached], strict=True):
                upto = np.minimum(reached, bound)
                residuals += slope * (upto - before)
                before = upto
        self._by_class, self.totals = by_class, by_class.sum(axis=1)
        self._expected = np.maximum(-self.totals, 0) * dataset.weights

    def _baseline(self, time: Floats, cause: int | None = None) -> Floats:
        cause = self._cause if cause is None else cause
        return self._subjects.baseline(cause, time)

    def _rate(self, time: Floats, subjects: Risks | None = None) -> Floats:
        """Of a row that survives to then."""
        subjects = subjects or self._subjects
        risk, reached = subjects.values[self._cause], subjects.baseline(self._cause, time)
        return self._hazards.link.exposure(reached * risk, risk, np.zeros(len(time)))[1]

    def _ends(self) -> _Ends:
        survival, hazards, link = self._survival, self._hazards, self._hazards.link
        periods, causes = hazards.baseline.factor.periods_of(hazards.plan, survival), []
        grouped = np.flatnonzero(periods.grouped)
        for cause, risk in enumerate(self._risks):
            before, after = (
                self._baseline(t, cause) for t in (periods.survived, survival.last_seen)
            )
            reach = link.reach(before, after)[:, grouped] if len(grouped) else None
            causes.append(
                Exposure(link, Events(survival, cause, grouped), np.log(risk), before, reach)
            )
        rate = causes[self._cause].rate
        if len(grouped):
            at_end = np.zeros(rate.shape)
            rate, at_end[:, grouped] = Exposures(link, causes).rates(causes[self._cause])
            yield self._subjects, survival.last_seen, -self._posteriors * at_end
        yield self._subjects, periods.survived, -self._posteriors * rate
        if survival.censoring != "right":  # the event is shared out as the baseline rises
            rise = after[:, grouped] - before[:, grouped]
            per_rise = np.zeros(rate.shape)
            per_rise[:, grouped] = self._posteriors[:, grouped] / np.where(rise > 0, rise, np.inf)
            yield self._subjects, survival.last_seen, per_rise
            yield self._subjects, periods.survived, -per_rise
        if survival.entry is not None:

            def entered(states: States) -> Floats:
                return -hazards.at_entry(survival, states).sum(axis=0)

            latent, n = hazards.population.blueprint.latent.for_residuals(), len(survival.time)
            states = latent.states(n, entered, frame=hazards.population.frame({}, n))
            logits = (
                states.repeat(hazards.population.log_priors(self._dataset)) + states.log_weights
            )
            subjects = Risks(hazards, survival, states)
            rate = self._rate(survival.entry, subjects)
            yield subjects, survival.entry, softmax(logits + entered(states))[0] * rate

    def _interval_ends(self) -> _Ends:
        left, right = interval_ends(self._survival)
        link, risk = self._hazards.link, self._risks[self._cause]
        alive = [np.exp(-link.cumulative_hazard(self._baseline(t) * risk)) for t in (left, right)]
        alive[1] *= np.isfinite(right)
        within = np.maximum(alive[0] - alive[1], 1e-300)
        yield self._subjects, left, -alive[0] * self._rate(left) / within
        yield self._subjects, right, alive[1] * self._rate(right) / within

    def schoenfeld(self, term: Floats) -> Floats:
        """The residuals times the term, less its mean in the stratum's risk set: (n_periods, n)."""
        if term.ndim == 1:
            raw, exposed = self.totals * term, self._expected * term
        else:
            raw = (self._by_class * term).sum(axis=1)
            exposed = (np.maximum(-self._by_class, 0) * term).sum(axis=1) * self._dataset.weights
        strata = self._survival.stratum_numbers
        for row, totals, part, whole in zip(raw, self.totals, exposed, self._expected, strict=True):
            sizes = np.maximum(sums_by(strata, whole), 1e-8)
            row -= totals * (sums_by(strata, part) / sizes)[strata]
        return raw

    def is_informed(self, term: Floats) -> bool:
        """Whether more than a few events carry the term's variation among the events."""
        values = term if term.ndim == 1 else (self._posteriors * term).sum(axis=0)
        copies = self._dataset.copies
        weights = self._failed * copies
        squares = (values - np.average(values, weights=weights)) ** 2
        spread = float(weights @ squares)
        return spread > 1e-9 and spread**2 >= _LEAST_EVENTS * float(weights @ squares**2)
