"""Turnbull's intervals, the only places where the estimate can put mass."""

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.grid import Grid, search, time_order
from semimix_cli.baseline.segments import Segments
from semimix_cli.outcomes.survival.data import Survival

_COARSE_POINTS = 12
_START_PASSES = 4


def interval_ends(survival: Survival) -> tuple[Floats, Floats]:
    """Each row's (left, right], where an exact time is the narrowest such interval."""
    if survival.right is None:
        happened = survival.event > 0
        return np.where(happened, -1.0, survival.time), np.where(happened, survival.time, np.inf)
    exact = survival.time == survival.right
    return np.where(exact, np.nextafter(survival.time, -np.inf), survival.time), survival.right


class Turnbull:
    """Survival is zero after a stratum's last interval, and has a free level after each other one.

    `rows` puts first those with only an upper level, then both, then only a lower level; so the
    `upper` levels belong to the first rows and the `lower` to the last. Rows with neither,
    which could be anywhere, are left out.
    """

    def __init__(self, survival: Survival) -> None:
        left, right = interval_ends(survival)
        strata = None if survival.strata is None else survival.strata.astype(np.intp)
        chain = np.zeros(len(left), dtype=np.intp) if strata is None else strata
        first, last = np.empty((2, len(left)), dtype=np.intp)
        by_right = time_order(right, strata)
        ends, last[by_right] = Grid.of_sorted(chain[by_right], right[by_right])
        order = time_order(left, strata)
        first[order] = search(
            ends.chain, ends.time, 0 if strata is None else chain[order], left[order]
        )
        innermost = np.zeros(len(ends), dtype=bool)
        innermost[first] = True
        number = np.cumsum(innermost) - 1
        self.grid = Grid(ends.chain[innermost], ends.time[innermost])
        self._first, self._last = number[first], number[last]

        is_start = np.zeros(len(self.grid), dtype=bool)
        is_start[self.grid.segments.starts] = True
        self.has_level = np.ones(len(self.grid), dtype=bool)
        self.has_level[self.grid.segments.stops - 1] = False
        self.levels = Grid(self.grid.chain[self.has_level], self.grid.time[self.has_level])
        has_lower, has_upper = ~is_start[self._first], self.has_level[self._last]
        groups = [has_upper & ~has_lower, has_upper & has_lower, has_lower & ~has_upper]
        # In order of time within each group, so that the levels are read in order.
        orders = (by_right, order, order)
        self.rows = np.concatenate(
            [rows[group[rows]] for rows, group in zip(orders, groups, strict=True)]
        )
        self.lower_start = int(groups[0].sum())
        self.upper_stop = self.lower_start + int(groups[1].sum())
        level = np.cumsum(self.has_level) - 1
        self.upper = level[self._last[self.rows[: self.upper_stop]]]
        self.lower = level[self._first[self.rows[self.lower_start :]] - 1]

    def _sparse_support(self) -> Integers:
        """Few intervals, but one inside every row's, and each stratum's first and last."""
        size, segments = len(self.grid), self.grid.segments
        soonest = np.full(size + 1, size)
        np.minimum.at(soonest, self._first, self._last)
        soonest = np.minimum.accumulate(soonest[::-1])[::-1]
        chosen, position = [], soonest[0]
        while position < size:
            chosen.append(position)
            position = soonest[position + 1]
        coarse = np.linspace(segments.starts, segments.stops - 1, _COARSE_POINTS).astype(np.intp)
        return np.union1d(chosen, coarse)

    def rough_hazard(self, weights: Floats) -> Floats:
        """A cumulative hazard at each level, from a few passes of Turnbull's self-consistency."""
        support = self._sparse_support()
        counts = np.cumsum(np.bincount(support + 1, minlength=len(self.grid) + 1))
        start, stop = counts[self._first], counts[self._last + 1]
        if (size := len(support) + 1) ** 2 < len(start):
            pairs = sums_by(start * size + stop, weights)
            (start, stop), weights = np.divmod(np.flatnonzero(pairs), size), pairs[pairs > 0]
        masses = np.ones(len(support))
        for _ in range(_START_PASSES):
            cumulative = np.append(0, np.cumsum(masses))
            shares = weights / (cumulative[stop] - cumulative[start])
            masses *= np.cumsum(sums_by(start, shares, size) - sums_by(stop, shares, size))[:-1]
        segments = Segments(self.grid.chain[support])
        failed = segments.running(masses)
        surviving = segments.following(segments.running(masses, backward=True))
        latest = (counts[1:] - 1)[self.has_level]
        return np.log1p(failed[latest] / surviving[latest])
