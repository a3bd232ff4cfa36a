"""How a baseline Λ and a predictor η give survival. Both links depend only on z = Λ exp(η)."""

import numpy as np

from semimix_cli.arrays import Floats

# Stands for an infinite cumulative hazard, and unlike infinity can be taken from itself.
CERTAIN = 1e300
_SMALL_RISE = 2e-3  # below it, the series errs by less than 1e-14


def _exact_period(x: Floats) -> tuple[Floats, Floats]:
    one_over_failing = 1 / (1 - np.exp(-x))
    return np.log(x * one_over_failing), 1 / x - (one_over_failing - 1)


def _period_series(x: Floats) -> tuple[Floats, Floats]:
    """Near zero the exact forms cancel, and these are both more accurate and cheaper."""
    slope = 0.5 - x * (1 / 12)
    return x * (0.25 + 0.5 * slope), slope


class ProportionalHazards:
    """S = exp(-z)."""

    baseline_kind = "cumulative_hazard"
    is_memoryless = True  # a period's chance of failure depends on the rise in z, not on z

    def cumulative_hazard(self, z: Floats) -> Floats:
        return z

    def inverse(self, cumulative_hazard: Floats) -> Floats:
        return cumulative_hazard

    def slopes(self, z: Floats) -> tuple[Floats, Floats]:
        """The first two derivatives of the cumulative hazard in log z."""
        return z, z

    def exposure(self, z: Floats, risk: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        """What a right-censored log-likelihood loses, with its derivatives in Λ, and in Λ and η."""
        return z, risk, risk

    def reach(self, before: Floats, after: Floats) -> Floats:
        """The baseline in a period's x, from its values at the period's ends."""
        return after - before

    def period(self, x: Floats) -> tuple[Floats, Floats]:
        """The log of a period's rise in z over its chance of failure, and the derivative in x.

        Here x is that rise.
        """
        if x.min() > _SMALL_RISE:
            return _exact_period(x)
        is_large = x > _SMALL_RISE
        if 2 * np.count_nonzero(is_large) > x.size:
            terms = _exact_period(np.maximum(x, _SMALL_RISE))
            others, form = ~is_large, _period_series

        else:
            terms, others, form = _period_series(x), is_large, _exact_period
        if len(places := np.flatnonzero(others)):
            for term, values in zip(terms, form(x.take(places)), strict=True):
                term.put(places, values)
        return terms

    def period_bend(self, x: Floats, slope: Floats) -> Floats:
        """The second derivative. It cancels only where it is negligible beside 1 / x²."""
        inverse = 1 / np.maximum(x, 1e-7)
        odds = inverse - slope
        return odds * (1 + odds) - inverse * inverse


class ProportionalOdds:
    """S = 1 / (1 + z)."""

    baseline_kind = "odds"
    is_memoryless = False

    def cumulative_hazard(self, z: Floats) -> Floats:
        return np.log1p(z)

    def inverse(self, cumulative_hazard: Floats) -> Floats:
        return np.expm1(cumulative_hazard)

    def slopes(self, z: Floats) -> tuple[Floats, Floats]:
        survival = 1 / (1 + z)
        failure = z * survival
        return failure, failure * survival

    def exposure(self, z: Floats, risk: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        inverse, power = 1 + z, 1 + event
        survival = 1 / inverse
        rate = power * risk * survival
        return power * np.log(inverse), rate, rate * survival

    def reach(self, before: Floats, after: Floats) -> Floats:
        return after

    def period(self, x: Floats) -> tuple[Floats, Floats]:
        """Here x is z at the period's end."""
        inverse = 1 + x
        return np.log(inverse), 1 / inverse

    def period_bend(self, x: Floats, slope: Floats) -> Floats:
        return -slope * slope


Link = ProportionalHazards | ProportionalOdds
LINKS: dict[str, Link] = {"hazards": ProportionalHazards(), "odds": ProportionalOdds()}


def cumulative_hazard(link: Link, z: Floats) -> Floats:
    return np.minimum(link.cumulative_hazard(z), CERTAIN)
