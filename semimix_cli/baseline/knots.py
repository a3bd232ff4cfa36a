"""A few of a baseline's jumps, between which whatever is smooth can be interpolated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.grid import Grid


def spaced_knots(grid: Grid, count: int) -> Integers:
    """About `count` positions in each chain, crowded towards its ends, where change is fastest."""
    starts, lengths = grid.segments.starts, grid.segments.stops - grid.segments.starts
    fractions = (1 - np.cos(np.linspace(0, np.pi, count)))[:, None] / 2
    steps = np.where(
        lengths <= count, np.arange(count)[:, None], np.rint(fractions * (lengths - 1))
    )
    # The last jump may be infinite, so nothing is interpolated towards it.
    steps = np.vstack([steps, lengths - 2]).clip(0, lengths - 1)
    return np.unique(starts + steps.astype(np.intp))


@dataclass(frozen=True, eq=False)
class Knots:
    positions: Integers  # ascending, with both ends of every chain
    strata: Integers

    @cached_property
    def slots(self) -> Integers:
        """Each knot's number within its stratum, through all the causes."""
        order = np.argsort(self.strata, kind="stable")
        slots = np.empty(len(order), np.intp)
        slots[order] = np.arange(len(order)) - np.searchsorted(
            self.strata[order], self.strata[order]
        )
        return slots

    @property
    def n_slots(self) -> int:
        return int(self.slots.max()) + 1

    def indicators(self, n_jumps: int) -> Floats:
        """Of each slot's positions: (n_slots, n_jumps)."""
        indicators = np.zeros((self.n_slots, n_jumps))
        indicators[self.slots, self.positions] = 1
        return indicators

    def weights(self, position: Integers) -> Floats:
        """Of the slots, to interpolate at these positions: (*position.shape, n_slots)."""
        place = np.interp(position, self.positions, np.arange(len(self.positions)))
        below, above = np.floor(place).astype(np.intp), np.ceil(place).astype(np.intp)
        weights = np.zeros((*position.shape, self.n_slots))
        for knot, share in ((above, place - below), (below, 1 - (place - below))):
            np.put_along_axis(weights, self.slots[knot][..., None], share[..., None], axis=-1)
        return weights


@dataclass(frozen=True, eq=False)
class Excess:
    """By how much the baseline's robust covariance exceeds the inverse of its information."""

    knots: Knots
    covariance: Floats  # of the cumulative values: (n_strata, n_slots, n_slots)
