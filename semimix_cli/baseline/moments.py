"""Sums over a baseline's jumps of a smooth function that differs between rows, in linear time.

Each row's function is interpolated at a few points of its own follow-up. The sum then needs only
the running moments of the jumps in time, which all rows share. Shapes use M for the moments.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.places import Places


class Moments:
    """Moment zero is the cumulative baseline itself."""

    def __init__(self, grid: Grid, count: int) -> None:
        self.grid, self.count, segments = grid, count, grid.segments
        self.first = np.repeat(grid.time[segments.starts], segments.stops - segments.starts)
        self.elapsed = (grid.time - self.first) / (float(np.ptp(grid.time)) or 1.0)
        self._powers = self.elapsed ** np.arange(count)[:, None]

    def of(self, jumps: Floats) -> Floats:
        """From (..., n_jumps) to (..., M, n_jumps)."""
        weighted = jumps[..., None, :]
        return self.grid.segments.running(weighted * self._powers if self.count > 1 else weighted)

    def by_jump(self, totals: Floats) -> Floats:
        """From derivatives in the moments to those in the jumps."""
        later = self.grid.segments.running(totals, backward=True)
        return np.einsum("...mk,mk->...k", later, self._powers)

    def of_values(self, cumulative: Floats) -> Floats:
        if self.count == 1:
            return cumulative[..., None, :]
        return self.of(self.grid.segments.increments(cumulative))

    def by_value(self, totals: Floats) -> Floats:
        """From derivatives in the moments to those in the cumulative values."""
        if self.count == 1:
            return totals[..., 0, :]
        by_jump = self.by_jump(totals)
        return by_jump - self.grid.segments.following(by_jump)


@cache
def _interpolation(count: int) -> tuple[Floats, Floats]:
    """Chebyshev's points on [0, 1], and each one's Lagrange polynomial as a row of powers."""
    points = (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
    rows = [
        np.poly(np.delete(points, j))[::-1] / np.prod(x - np.delete(points, j))
        for j, x in enumerate(points)
    ]
    return points, np.array(rows)


class Spans:
    """Each row's time from the first jump of its chain to the last that it reaches."""

    def __init__(self, moments: Moments, places: Places) -> None:
        self.places, position = places, places.position
        self.start, self.end = moments.first[position], moments.grid.time[position]
        self.fractions, self._lagrange = _interpolation(moments.count)
        length = np.where(moments.elapsed[position] > 0, moments.elapsed[position], 1.0)
        self._scales = places.live / length ** np.arange(moments.count)[:, None]

    def take(self, moments: Floats) -> Floats:
        """The weight of each of a row's points: (..., M, n)."""
        return self._lagrange @ (moments.take(self.places.position, axis=-1) * self._scales)

    def add(self, totals: Floats, values: Floats) -> None:
        """Add derivatives in those weights to the derivatives in the moments."""
        by_moment = self._lagrange.T @ values * self._scales
        self.places.add(
            totals.reshape(-1, totals.shape[-1]), by_moment.reshape(-1, len(self.start))
        )


@dataclass(frozen=True, eq=False)
class Spread:
    """Some rows' information between all that they use of a baseline: (n, size, size)."""

    spans: list[Spans]
    places: list[Places]
    information: Floats

    def add_product(self, totals: Floats, moments: Floats) -> None:
        """Both are (n_directions, M, n_jumps)."""
        count, n_rows = moments.shape[1], len(self.information)
        used = np.zeros((len(moments), self.information.shape[1], n_rows))
        by_span = [slice(i * count, (i + 1) * count) for i in range(len(self.spans))]
        by_place = list(enumerate(self.places, count * len(self.spans)))
        for own, spans in zip(by_span, self.spans, strict=True):
            used[:, own] = spans.take(moments)
        for index, places in by_place:
            used[:, index, places.rows] = moments[:, 0].take(places.position, axis=1)
        product = (self.information @ used.T).T
        for own, spans in zip(by_span, self.spans, strict=True):
            spans.add(totals, product[:, own])
        for index, places in by_place:
            places.add(totals[:, 0], product[:, index, places.rows])


def spread_product(moments: Moments, spreads: list[Spread], directions: Floats) -> Floats:
    """The spreads' information in the cumulative values, times each direction."""
    moved = moments.of_values(directions)
    totals = np.zeros(moved.shape)
    for spread in spreads:
        spread.add_product(totals, moved)
    return moments.by_value(totals)
