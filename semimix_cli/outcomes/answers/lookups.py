"""Functions of the trait, tabulated on a grid and summed over each subject's look-ups.

A look-up is one of a visit's tables at the trait of one state, with a sign. Between the points of
the grid a table is a parabola through the nearest three, whose error averages zero.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csc_array, csr_array

from semimix_cli.arrays import Floats, Integers

_SPACING = 0.04  # of the grid, on the scale of the logits; a look-up then errs by 1e-7 or less
_MOST_POINTS = 60_000


class Lookups:
    """Shapes use S for states, R for the rows that are looked up, n for subjects, T for tables and
    G for the grid. The rows are in order of subject, and `starts` says where each subject's begin.
    """

    def __init__(
        self, trait: Floats, table: Integers, n_tables: int, signs: Floats, starts: Integers
    ) -> None:
        low, high = (trait.min(), trait.max()) if trait.size else (0.0, 0.0)
        self.is_defined = bool(high - low < _SPACING * _MOST_POINTS)
        if not self.is_defined:
            trait, low, high = np.zeros(trait.shape), 0.0, 0.0
        first = math.floor(low / _SPACING) - 2
        self.grid = _SPACING * np.arange(first, math.ceil(high / _SPACING) + 3)
        place = trait * (1 / _SPACING)
        place += table * len(self.grid) - first + 0.5
        self._index = place.astype(np.int32)
        place -= self._index
        place -= 0.5
        self._offset, self._signs, self._size = place, signs, n_tables * len(self.grid)
        n_states, n_rows = trait.shape
        pointers = (starts[:-1] + n_rows * np.arange(n_states)[:, None]).ravel()
        self._pointers = np.append(pointers, trait.size).astype(np.int32)
        self._shape = n_states, len(starts) - 1

    @cached_property
    def _sums(self) -> list[Any]:
        """For the offsets' powers 0, 1 and 2, the matrix from a table to each subject's sum."""
        signs = np.tile(self._signs, (len(self._offset), 1))
        powers = signs, (once := signs * self._offset), once * self._offset
        shape, index = (len(self._pointers) - 1, self._size), self._index.ravel()
        return [csr_array((power.ravel(), index, self._pointers), shape) for power in powers]

    @staticmethod
    def _parabolas(tables: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients of the offset's powers, for tables (T G, ...) end to end."""
        slope, bend = np.zeros((2, *tables.shape))
        slope[1:-1] = (tables[2:] - tables[:-2]) / 2
        bend[1:-1] = (tables[2:] + tables[:-2]) / 2 - tables[1:-1]
        return tables, slope, bend

    def totals(self, tables: Floats) -> Floats:
        """Each subject's sum: (S, n)."""
        terms = zip(self._sums, self._parabolas(tables.ravel()), strict=True)
        return np.reshape(sum(matrix @ table for matrix, table in terms), self._shape)

    def many_totals(self, tables: Floats) -> Floats:
        """From (T, G, F) to (F, S, n), by straight lines, which is enough for a variance."""
        level, slope, bend = self._parabolas(tables.reshape(self._size, -1))
        totals = self._sums[0] @ (level + bend / 12)  # the squared offset averages a twelfth
        totals += self._sums[1] @ slope
        return np.asarray(totals.T.reshape(-1, *self._shape))

    def values(self, tables: Floats) -> Floats:
        """Each look-up's, without its sign: (S, R)."""
        level, slope, bend = self._parabolas(tables.ravel())
        index = self._index.astype(np.intp)
        values = bend.take(index)
        values *= self._offset
        values += slope.take(index)
        values *= self._offset
        values += level.take(index)
        return values

    def counts(self, weights: Floats) -> Floats:
        """What each table's points count for when the subjects have these weights: (T, G)."""
        counts, slope, bend = (matrix.T @ weights.ravel() for matrix in self._sums)
        counts -= bend
        counts[1:] += (bend + slope)[:-1] / 2
        counts[:-1] += (bend - slope)[1:] / 2
        return np.asarray(counts.reshape(-1, len(self.grid)))

    def many_counts(self, weights: Floats) -> Floats:
        """The same by straight lines, from weights of the look-ups (F, S, R): (F, T, G)."""
        size, weights = self._index.size, weights.reshape(len(weights), -1)
        places = self._index.ravel(), np.arange(size + 1, dtype=np.int32)
        matrices = (
            csc_array((entries, *places), (self._size, size))
            for entries in (np.ones(size), self._offset.ravel() / 2)
        )
        counts, slope = (np.array([matrix @ row for row in weights]) for matrix in matrices)
        counts[:, 1:] += slope[:, :-1]
        counts[:, :-1] -= slope[:, 1:]
        return counts.reshape(len(weights), -1, len(self.grid))
