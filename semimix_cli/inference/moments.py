"""Tests that residuals have mean zero, allowing for the parameters having been estimated.

A residual loses its regression on the scores, as in Neyman's C(alpha) test. What is left no
longer depends, to first order, on the estimates, so any subset of the rows may be used.
"""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.chi_square import upper_tail
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.variance import score_products

# Below this share of its variance, what the fit leaves of a residual is second-order noise.
_LEAST_LEFT = 0.02


@dataclass(frozen=True)
class ScoreTest:
    """A chi-square test. With no degree of freedom there was nothing to test."""

    statistic: float = 0.0
    df: int = 0

    @property
    def p_value(self) -> float | None:
        return upper_tail(self.statistic, self.df) if self.df else None


def _whitening(gram: Floats) -> Floats:
    """The combinations, as rows, that are uncorrelated with variance one."""
    if not np.isfinite(gram).all():  # beside an infinite estimate; nothing is then tested
        return np.empty((0, len(gram)))
    sizes = np.sqrt(np.diag(gram))
    scales = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 1e-7)
    variances, axes = np.linalg.eigh(gram * np.outer(scales, scales))
    kept = variances > 1e-8
    return (axes[:, kept] / np.sqrt(variances[kept])).T * scales


class MomentTests:
    """Scores and moments have a column for each row of the dataset, before its weight."""

    def __init__(self, scores: Floats, dataset: Dataset) -> None:
        self._dataset, self._weights = dataset, dataset.weights
        self._basis = _whitening((scores * self._weights) @ scores.T) @ scores
        self._is_defined = bool(np.isfinite(scores).all())
        leverage = np.einsum("pn,pn->n", self._basis, self._basis)
        if dataset.sampling_weights is not None:
            leverage *= dataset.sampling_weights
        # A regression shrinks the residuals of the rows that it leans on; this restores them.
        self._stretch = 1 / (1 - np.minimum(leverage, 0.9))

    def _left(self, moments: Floats, pearson: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The totals and their covariance, once the scores are regressed out."""
        left = moments - (moments * self._weights) @ self._basis.T @ self._basis
        return left @ (self._weights * pearson), score_products(left * self._stretch, self._dataset)

    def each(self, moments: Floats, inflation: Floats | float = 1.0) -> list[ScoreTest]:
        """One test for each moment, whose variance is multiplied by its `inflation`."""
        totals, covariance = self._left(moments)
        variances = np.diag(covariance)
        usable = variances > _LEAST_LEFT * np.diag(score_products(moments, self._dataset)) + 1e-12
        usable &= self._is_defined
        return [
            ScoreTest(float(total**2 / variance), 1) if use else ScoreTest()
            for total, variance, use in zip(totals, variances * inflation, usable, strict=True)
        ]

    def together(self, moments: Floats, pearson: Floats | float = 1.0) -> ScoreTest:
        """One test of all the moments.

        Where a row has one residual of known variance, the scores and moments may hold its
        standard deviation in its place, and `pearson` their ratio. That suits rare outcomes.
        """
        totals, covariance = self._left(moments, pearson)
        if not (self._is_defined and np.isfinite(covariance).all()):
            return ScoreTest()
        whitening = _whitening(score_products(moments, self._dataset))
        shares, axes = np.linalg.eigh(whitening @ covariance @ whitening.T)
        kept = shares > _LEAST_LEFT
        statistic = ((whitening @ totals @ axes[:, kept]) ** 2 / shares[kept]).sum()
        return ScoreTest(float(statistic), int(kept.sum()))


def holm(p_values: list[float | None]) -> list[float | None]:
    """Holm's adjustment for making all of these tests."""
    made = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(made):
        adjusted[index] = highest = max(highest, min(p * (len(made) - rank), 1.0))
    return adjusted
