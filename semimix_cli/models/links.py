"""How a baseline Λ and a predictor η give survival. Both links depend only on z = Λ exp(η)."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats

_SMALL_RISE = 2e-3  # below it, the series errs by less than 1e-14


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

    def period(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The log of a period's rise in z over its chance of failure, and two derivatives in x.

        Here x is that rise.
        """
        # Near zero the exact forms cancel, and their series is both exact and far cheaper.
        slope = 0.5 - x / 12
        loss, bend = x * (0.25 + slope / 2), np.full(x.shape, -1 / 12)
        large = np.flatnonzero(x > _SMALL_RISE)
        rise = x.take(large)
        failing = -np.expm1(-rise)
        inverse, odds = 1 / rise, 1 / failing - 1
        loss.put(large, -np.log(failing * inverse))
        slope.put(large, inverse - odds)
        bend.put(large, odds * (odds + 1) - inverse * inverse)
        return loss, slope, bend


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

    def period(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Here x is z at the period's end."""
        inverse = 1 + x
        survival = 1 / inverse
        return np.log(inverse), survival, -survival * survival


Link = ProportionalHazards | ProportionalOdds
LINKS: dict[str, Link] = {"hazards": ProportionalHazards(), "odds": ProportionalOdds()}
