"""How a baseline Λ and a predictor η give survival. Both links depend only on z = Λ exp(η)."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats


class ProportionalHazards:
    """S = exp(-z)."""

    baseline_kind = "cumulative_hazard"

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


class ProportionalOdds:
    """S = 1 / (1 + z)."""

    baseline_kind = "odds"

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


Link = ProportionalHazards | ProportionalOdds
LINKS: dict[str, Link] = {"hazards": ProportionalHazards(), "odds": ProportionalOdds()}
