"""Sums over a baseline's jumps of a smooth function that differs between rows, in linear time.

Each row's function is interpolated at a few points of its own follow-up. The sum then needs only
the running moments of the jumps in time, which all rows share. Shapes use M for the moments.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from semimix_cli.arrays import Addition, Floats, add_up
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.places import Places
from semimix_cli.baseline.segments import Segments
from semimix_cli.parallel.threaded import threaded


class Moments:
    """The cumulative baseline, and then `count` moments that begin afresh after each cut."""

    def __init__(self, grid: Grid, count: int = 0, cuts: Sequence[float] = ()) -> None:
        self.grid, self.count, self.cuts = grid, count, cuts
        if count:
            self.panel = np.searchsorted(cuts, grid.time)
            self._panels = panels = Segments(grid.chain * (len(cuts) + 1) + self.panel)
            self.first = np.repeat(grid.time[panels.starts], panels.stops - panels.starts)
            self.elapsed = (grid.time - self.first) / (float(np.ptp(grid.time)) or 1.0)
            self._powers = self.elapsed ** np.arange(count)[:, None]

    def of(self, jumps: Floats) -> Floats:
        """From (..., n_jumps) to (..., 1 + M, n_jumps)."""
        cumulative = self.grid.segments.running(jumps[..., None, :])
        if not self.count:
            return cumulative
        return np.concatenate(
            [cumulative, self._panels.running(jumps[..., None, :] * self._powers)], -2
        )

    def by_jump(self, totals: Floats) -> Floats:
        """From derivatives in the moments to those in the jumps."""
        by_jump = self.grid.segments.running(totals[..., 0, :], backward=True)
        if self.count:
            later = self._panels.running(totals[..., 1:, :], backward=True)
            by_jump += np.einsum("...mk,mk->...k", later, self._powers)
        return by_jump

    def of_values(self, cumulative: Floats) -> Floats:
        if not self.count:
            return cumulative[..., None, :]
        return self.of(self.grid.segments.increments(cumulative))

    def by_value(self, totals: Floats) -> Floats:
        """From derivatives in the moments to those in the cumulative values."""
        if not self.count:
            return totals[..., 0, :]
        by_jump = self.by_jump(totals)
        return by_jump - self.grid.segments.following(by_jump)


def lagrange(points: Floats) -> Floats:
    """Each point's Lagrange polynomial, as a row of rising powers."""
    others = [np.delete(points, j) for j in range(len(points))]
    pairs = zip(points, others, strict=True)
    return np.array([np.atleast_1d(np.poly(rest))[::-1] / np.prod(x - rest) for x, rest in pairs])


@cache
def _interpolation(count: int) -> tuple[Floats, Floats]:
    """Chebyshev's points on [0, 1], and their polynomials."""
    points = (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
    return points, lagrange(points)


class Spans:
    """Each row's time from the first jump of one panel to the last that it reaches there."""

    def __init__(self, moments: Moments, reached: Places, panel: int) -> None:
        grid, position, live = moments.grid, reached.position, reached.live > 0
        if panel < len(moments.cuts):
            time = np.minimum(grid.time[position], moments.cuts[panel])
            position, started = grid.locate(grid.chain[position], time)
            live &= started
        self.places = Places(position, live & (moments.panel[position] == panel))
        self.start, self.end = moments.first[position], grid.time[position]
        self.fractions, self._lagrange = _interpolation(moments.count)
        length = np.where(moments.elapsed[position] > 0, moments.elapsed[position], 1.0)
        self._scales = self.places.live / length ** np.arange(moments.count)[:, None]

    def take(self, moments: Floats) -> Floats:
        """The weight of each of a row's points: (..., M, n)."""
        return self._lagrange @ (moments[..., 1:, self.places.position] * self._scales)

    def additions(self, totals: Floats, values: Floats) -> Iterator[Addition]:
        """Of derivatives in those weights to the derivatives in the moments."""
        by_moment = self._lagrange.T @ values * self._scales
        for index in np.ndindex(totals.shape[:-2]):
            yield self.places.addition(totals[index][1:], by_moment[index])


@dataclass(frozen=True, eq=False)
class DenseCoupling:
    """Some rows' information between all that they use of a baseline: (n, size, size)."""

    spans: list[Spans]
    places: list[Places]
    information: Floats

    def product_terms(self, totals: Floats, moments: Floats) -> Iterator[Addition]:
        """Both are (n_directions, 1 + M, n_jumps)."""
        count, n_rows = moments.shape[1] - 1, len(self.information)
        used = np.zeros((len(moments), self.information.shape[1], n_rows))
        by_span = [slice(i * count, (i + 1) * count) for i in range(len(self.spans))]
        by_place = list(enumerate(self.places, count * len(self.spans)))
        for own, spans in zip(by_span, self.spans, strict=True):
            used[:, own] = spans.take(moments)
        for index, places in by_place:
            used[:, index, places.rows] = moments[:, 0].take(places.position, axis=1)
        product = (self.information @ used.T).T
        for own, spans in zip(by_span, self.spans, strict=True):
            yield from spans.additions(totals, product[:, own])
        for index, places in by_place:
            yield places.addition(totals[:, 0], product[:, index, places.rows])


def dense_product(moments: Moments, couplings: list[DenseCoupling], directions: Floats) -> Floats:
    """The couplings' information in the cumulative values, times each direction."""
    moved = moments.of_values(directions)
    totals = np.zeros(moved.shape)
    for terms in threaded(lambda each: list(each.product_terms(totals, moved)), couplings):
        add_up(terms)
    return moments.by_value(totals)
