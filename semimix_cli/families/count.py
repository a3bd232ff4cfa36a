"""A Poisson count, with eta as the logarithm of its mean."""

import numpy as np
lazy from scipy.special import gammaln

from semimix_cli.arrays import Flags, Floats, Random
from semimix_cli.families.base import Family

_MOST_ETA = 40.0  # beyond it a mean is no count that a draw can hold


class Count(Family):
    model, ratio, values = "Poisson", "rate ratio", "a whole number from 0 up"

    @staticmethod
    def limits(mean: Floats, half: Floats, /) -> tuple[Floats, Floats]:
        return mean * np.exp(-half / mean), mean * np.exp(half / mean)

    def allows(self, values: Floats) -> Flags:
        return (values >= 0) & (values == np.floor(values))

    def terms(self, values: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        mean = self.mean(eta)[0]
        return values * np.minimum(eta, _MOST_ETA) - mean - gammaln(values + 1), values - mean, mean

    def mean(self, eta: Floats) -> tuple[Floats, Floats]:
        return (mean := np.exp(np.minimum(eta, _MOST_ETA))), mean

    def draw(self, eta: Floats, random: Random) -> Floats:
        return random.poisson(self.mean(eta)[0]).astype(float)


FAMILY = Count()
