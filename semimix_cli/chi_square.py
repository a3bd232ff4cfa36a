"""Normal and chi-square quantiles and tails, mostly without the cost of importing SciPy's.

A robust variance from a few `clusters` is too small and is itself uncertain. Given their number G,
the variance is multiplied by G / (G - 2), and the laws are Student's and Fisher's on G - 2. That is
exact for the difference between two equal arms of clusters.
"""

import math
from statistics import NormalDist

lazy from scipy.special import chdtri, fdtri


def residual_df(clusters: int) -> int:
    return max(clusters - 2, 1)


def normal_limit(level: float, clusters: int | None = None) -> float:
    """The half-width, in standard errors, of an interval at this level."""
    if clusters is None:
        return -NormalDist().inv_cdf((1 - level) / 2)
    return math.sqrt(cutoff(level, 1, clusters))


def cutoff(level: float, df: float, clusters: int | None = None) -> float:
    """The statistic whose upper tail is 1 - level."""
    if clusters is None:
        return float(chdtri(df, 1 - level))
    left = residual_df(clusters)
    return float(fdtri(df, left, level)) * df * clusters / left


def upper_tail(statistic: float, df: float, clusters: int | None = None) -> float:
    half = statistic / 2
    if half <= 0:
        return 1.0
    if clusters is not None or df % 1:
        from scipy.special import chdtrc, fdtrc

        if clusters is None:
            return float(chdtrc(df, statistic))
        left = residual_df(clusters)
        return float(fdtrc(df, left, statistic / df * left / clusters))
    # For whole degrees of freedom the tail is a finite sum.
    tail = math.erfc(math.sqrt(half)) if df % 2 else 0.0
    powers = (df % 2 / 2 + k for k in range(int(df) // 2))
    return min(
        tail + sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers), 1.0
    )
