"""How often each subject met each item, or gave each level, under each pattern of covariates.

Tables have the shape (..., J, K, G): rows (items or levels), classes and patterns.
"""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, inner_products, sums_by
from semimix_cli.latent.mixes import Mixes

# A pattern costs a subject about this many times less in a matrix product than a visit does.
_PRODUCT_ADVANTAGE = 16


def are_few(n_patterns: int, n_visits: int, n_subjects: int) -> bool:
    return n_patterns == 1 or 0 < n_patterns * n_subjects <= _PRODUCT_ADVANTAGE * n_visits


class PatternCounts:
    """For few patterns: a dense count for every row, pattern and subject."""

    def __init__(
        self, by_visit: Flags | Integers, cell: Integers, n_patterns: int, n_subjects: int
    ) -> None:
        """`by_visit` is (J, n_visits), and `cell` is pattern * n_subjects + subject."""
        size = n_patterns * n_subjects
        self._flat = np.array([sums_by(cell, row, size) for row in by_visit], dtype=float)
        self._flat = self._flat.reshape(-1, n_subjects)
        self._shape = (len(by_visit), n_patterns, n_subjects)

    def totals(self, table: Floats) -> Floats:
        """Each subject's sum of the table over rows and patterns: (..., K, n)."""
        by_class = np.swapaxes(table, -3, -2)
        flat = by_class.reshape(-1, len(self._flat)) @ self._flat
        return flat.reshape(*by_class.shape[:-2], self._shape[2])

    def log_totals(self, table: Floats) -> Floats:
        """The totals of the table's logarithm."""
        return self.totals(np.log(table))

    def featured(self, table: Floats, features: Floats) -> Floats:
        """The totals of the table times each feature (F, G) of the patterns: (F, K, n)."""
        return self.totals(table * features[:, None, None])

    def factored(self, rows: Floats, table: Floats, patterns: Floats) -> Floats:
        """The totals of the table times sums over T of rows (T, S, J) by patterns (T, S, K, G)."""
        return self.totals(np.einsum("tsj,tskg->sjkg", rows, patterns) * table)

    def mixed_rows(self, table: Floats, mixes: Mixes) -> Floats:
        """Each subject's sums over patterns, with the states mixed: (J, R, n)."""
        counts = self._flat.reshape(self._shape)
        if self._shape[1] == 1:
            return mixes.of(table) * counts
        return mixes.of(table @ counts)

    def expected(self, resp: Floats) -> Floats:
        """The counts summed over subjects with the weights (K, n): (J, K, G)."""
        return np.swapaxes(inner_products(self._flat, resp).reshape(*self._shape[:2], -1), 1, 2)


class VisitCounts:
    """For many patterns: every visit is its own."""

    def __init__(self, by_visit: Flags | Integers, subject: Integers, n_subjects: int) -> None:
        self._counts, self._subject, self._n_subjects = by_visit.astype(float), subject, n_subjects
        self._visitors, self._first_visits = np.unique(subject, return_index=True)

    def _by_subject(self, by_visit: Floats) -> Floats:
        sums = np.add.reduceat(by_visit, self._first_visits, axis=-1)
        if len(self._visitors) == self._n_subjects:
            return sums
        padded = np.zeros((*by_visit.shape[:-1], self._n_subjects))
        padded[..., self._visitors] = sums
        return padded

    def _by_visit(self, table: Floats) -> Floats:
        return np.einsum("...jrv,jv->...rv", table, self._counts)

    def totals(self, table: Floats) -> Floats:
        return self._by_subject(self._by_visit(table))

    def log_totals(self, table: Floats) -> Floats:
        """For counts of 0 or 1. One logarithm a visit will do, unless the product is extreme."""
        factors = table * self._counts[:, None]
        factors += 1 - self._counts[:, None]
        product = factors.prod(axis=0)
        if product.min() > 1e-100 and product.max() < 1e100:
            return self._by_subject(np.log(product))
        return self.totals(np.log(table))

    def featured(self, table: Floats, features: Floats) -> Floats:
        return self._by_subject(self._by_visit(table) * features[:, None])

    def factored(self, rows: Floats, table: Floats, patterns: Floats) -> Floats:
        counted = (self._counts[:, None] * table).reshape(len(table), -1)
        return self._by_subject(((rows @ counted).reshape(patterns.shape) * patterns).sum(axis=0))

    def mixed_rows(self, table: Floats, mixes: Mixes) -> Floats:
        return mixes.of(self._by_subject(table * self._counts[:, None]))

    def expected(self, resp: Floats) -> Floats:
        return self._counts[:, None] * np.take(resp, self._subject, axis=-1)
