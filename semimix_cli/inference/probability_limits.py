"""Wald intervals for probabilities, on scales that keep them between 0 and 1.

Each takes estimates and half-widths on the probability scale. An estimate of 0 or 1 gives NaN.
"""

from collections.abc import Callable

import numpy as np

from semimix_cli.arrays import Floats

Limits = Callable[[Floats, Floats], tuple[Floats, Floats]]


@np.errstate(all="ignore")
def logit_limits(probability: Floats, half: Floats) -> tuple[Floats, Floats]:
    rest = 1 - probability
    factor = np.exp(half / (probability * rest))
    return probability / (probability + rest * factor), probability / (probability + rest / factor)


@np.errstate(all="ignore")
def survival_limits(survival: Floats, half: Floats) -> tuple[Floats, Floats]:
    """On the scale of log(-log S)."""
    log = np.log(survival)
    factor = np.exp(half / (survival * -log))
    return np.exp(log * factor), np.exp(log / factor)


@np.errstate(all="ignore")
def incidence_limits(incidence: Floats, half: Floats) -> tuple[Floats, Floats]:
    """On the scale of log(-log(1 - F)), which for one cause is that of survival."""
    log = np.log1p(-incidence)
    factor = np.exp(half / ((1 - incidence) * -log))
    return -np.expm1(log / factor), -np.expm1(log * factor)
