"""Normal and chi-square quantiles and tails, without the cost of importing SciPy's."""

import math
from statistics import NormalDist


def normal_limit(level: float) -> float:
    """The half-width, in standard errors, of an interval at this level."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def upper_tail(statistic: float, df: int) -> float:
    """The chi-square tail for whole degrees of freedom, which is a finite sum."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    tail = math.erfc(math.sqrt(half)) if df % 2 else 0.0
    powers = (df % 2 / 2 + k for k in range(df // 2))
    return min(
        tail + sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers), 1.0
    )
