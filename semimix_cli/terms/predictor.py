"""A linear predictor for each class: its own offset and slopes, plus slopes that all share."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, inner_products
from semimix_cli.terms.covariates import Covariate, standardised
from semimix_cli.terms.design import Design

_CELLS = 40_000  # of a temporary array that stays in the cache


def weighted_gram(columns: Floats, weights: Floats) -> Floats:
    """The sum over rows of weight times outer product."""
    gram, width = np.zeros((len(columns),) * 2), max(_CELLS // (len(columns) + 1), 1024)
    for start in range(0, len(weights), width):
        block = columns[:, start : start + width]
        gram += (block * weights[start : start + width]) @ block.T
    return gram


@dataclass(frozen=True, eq=False)
class Predictor:
    """The coefficients are each class's `n_own` in turn, then the shared ones."""

    columns: Floats  # (n_own + n_shared, n): ones, the classes' own columns, the shared ones
    n_own: int
    has_ones: bool = True  # false where the columns are sums over rows

    @staticmethod
    def of(covariates: list[Covariate], design: Design) -> Predictor:
        own_first = sorted(covariates, key=lambda covariate: not covariate.by_class)
        columns = standardised(own_first, design)
        n_own = 1 + sum(covariate.by_class for covariate in covariates)
        return Predictor(np.concatenate([np.ones((1, columns.shape[1])), columns]), n_own)

    @property
    def own(self) -> Floats:
        return self.columns[: self.n_own]

    @property
    def shared(self) -> Floats:
        return self.columns[self.n_own :]

    def size(self, n_classes: int) -> int:
        return n_classes * self.n_own + len(self.shared)

    def first(self, n_rows: int) -> Predictor:
        return Predictor(self.columns[:, :n_rows], self.n_own, self.has_ones)

    def value(self, coefficients: Floats, n_classes: int) -> Floats:
        """(K, n)."""
        split = n_classes * self.n_own
        own = coefficients[:split].reshape(n_classes, -1)
        is_offset = self.n_own == 1 and self.has_ones
        return (own if is_offset else own @ self.own) + coefficients[split:] @ self.shared

    def gradient(self, slopes: Floats) -> Floats:
        """From derivatives in the predictor (..., K, n) to those in the coefficients."""
        totals = inner_products(slopes, self.columns)
        own = totals[..., : self.n_own].reshape(*totals.shape[:-2], -1)
        return np.concatenate([own, totals[..., self.n_own :].sum(axis=-2)], axis=-1)

    def information(self, curvatures: Floats) -> Floats:
        """From curvatures in the predictor (K, n) to those in the coefficients."""
        n_own, split = self.n_own, len(curvatures) * self.n_own
        information = np.zeros((split + len(self.shared),) * 2)
        mixed = (curvatures[:, None] * self.own).reshape(split, -1) @ self.columns.T
        for start in range(0, split, n_own):
            own = slice(start, start + n_own)
            information[own, own] = mixed[own, :n_own]
        information[:split, split:] = mixed[:, n_own:]
        information[split:, :split] = mixed[:, n_own:].T
        information[split:, split:] = weighted_gram(self.shared, curvatures.sum(axis=0))
        return information

    def scores(self, slopes: Floats, out: Floats) -> None:
        """From derivatives in the predictor (R, K, n) to each subject's scores (size, R, n)."""
        n_classes = slopes.shape[1]
        for r in range(n_classes):
            rows = slice(r * self.n_own, (r + 1) * self.n_own)
            np.multiply(self.own[:, None], slopes[:, r], out=out[rows])
        np.multiply(self.shared[:, None], slopes.sum(axis=1), out=out[n_classes * self.n_own :])

    def mixed_scores(self, slopes: Floats) -> Floats:
        """From derivatives in the predictor (K, n) to each subject's scores (size, n)."""
        scores = np.empty((self.size(len(slopes)), 1, slopes.shape[1]))
        self.scores(slopes[None], scores)
        return scores[:, 0]
