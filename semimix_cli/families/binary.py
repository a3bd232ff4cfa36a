"""Yes or no, with eta as the logit of a yes."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Random
from semimix_cli.families.base import Family
from semimix_cli.inference.probability_limits import logit_limits


class Binary(Family):
    model, ratio = "logistic", "odds ratio"
    values, takes_words = "0 or 1, nor yes or no", True
    limits = staticmethod(logit_limits)

    def allows(self, values: Floats) -> Flags:
        return np.isin(values, (0, 1))

    def terms(self, values: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        sign = 2 * values - 1
        agreement = sign * eta
        odds = np.exp(-np.abs(eta))  # of the less likely outcome, so it cannot overflow
        likelier = 1 / (1 + odds)
        slope = sign * likelier * np.where(agreement > 0, odds, 1.0)
        return np.minimum(agreement, 0) + np.log(likelier), slope, odds * likelier * likelier

    def mean(self, eta: Floats) -> tuple[Floats, Floats]:
        yes, no = np.exp(-np.logaddexp(0, [-eta, eta]))
        return yes, yes * no

    def draw(self, eta: Floats, random: Random) -> Floats:
        return (random.logistic(size=eta.shape) < eta).astype(float)


FAMILY = Binary()
