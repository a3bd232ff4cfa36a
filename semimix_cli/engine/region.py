"""Where a maximum is sought: held values and bounds, and how a step moves among them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.quantities import Quantity

_OUT_OF_REACH = 1e3  # the gap of a quantity that is not defined
_SHORTEST_RING = 0.3  # in internal coordinates; a shorter one may be about to pass through zero
# Groups of coordinates that can change sign together at no cost, as the root of a variance can.
Folds = tuple[tuple[int, ...], ...]


def folded(folds: Folds, values: Floats, within: float = 2e-3) -> list[list[int]]:
    """The groups that are at zero, where the gradient vanishes whether or not it is a maximum."""
    return [group for group in map(list, folds) if np.abs(values[group]).max() <= within]


@dataclass(frozen=True, eq=False)
class Hold:
    quantity: Quantity
    value: float  # on the working scale


@dataclass(frozen=True, eq=False)
class Bound:
    """The constraint `row @ values >= floor`."""

    row: Floats
    floor: float
    names: tuple[str, ...] = ()  # the reported parameters that it restricts
    orders_classes: bool = False


@dataclass(frozen=True, eq=False)
class Region:
    """Where a maximum is sought."""

    holds: tuple[Hold, ...]
    bounds: tuple[Bound, ...]
    rows: Floats  # (n_bounds, n_parameters)
    floors: Floats
    multipliers: tuple[int, ...] = ()
    multiplied: tuple[int, ...] = ()
    folds: Folds = ()
    rings: tuple[tuple[int, ...], ...] = ()

    def holding(self, holds: Iterable[Hold]) -> Region:
        return replace(self, holds=(*self.holds, *holds))

    def gaps(self, values: Floats) -> Floats:
        """How far each held quantity is from its value."""
        gaps = (hold.value - hold.quantity.value(values) for hold in self.holds)
        return np.array([gap if math.isfinite(gap) else _OUT_OF_REACH for gap in gaps])

    def hold_rows(self, values: Floats) -> Floats:
        rows = [hold.quantity.gradient(values) for hold in self.holds]
        return np.array(rows).reshape(len(rows), len(values))

    def moved(self, values: Floats, change: Floats) -> Floats:
        """The end of a step along which the products, not their multipliers, change evenly.

        A straight step would soon leave a ridge on which one factor grows as the other shrinks.
        """
        end, multiplied = values + change, list(self.multiplied)
        if self.multipliers and multiplied:
            before, after = values[multiplied], end[multiplied]
            overshoot = after @ (after - before) / (1 + after @ after)
            slack = self.rows @ end - self.floors
            tied = np.nonzero(self.rows[slack < 1e-9])[1]
            bent = end.copy()
            free = [index for index in self.multipliers if index not in tied]
            bent[free] -= overshoot * change[free]
            if np.all(self.rows @ bent - self.floors >= np.minimum(slack, 0)):
                end = bent
        for ring in map(list, self.rings):
            # Likewise its length changes evenly, so that a step can follow a turn.
            length = math.hypot(*values[ring])
            if (
                length > _SHORTEST_RING
                and (along := values[ring] @ end[ring] / length) > length / 2
            ):
                end[ring] *= along / math.hypot(*end[ring])
        return self.restore(end)

    def restore(self, values: Floats) -> Floats:
        """Put back the held values that a straight step has missed because they are curved."""
        for _ in range(20):
            gaps = self.gaps(values)
            if all(
                abs(g) <= 1e-13 * abs(h.value) + 1e-14
                for g, h in zip(gaps, self.holds, strict=True)
            ):
                break
            pivots = np.array([hold.quantity.pivot(values) for hold in self.holds])
            slopes = self.hold_rows(values) @ pivots.T
            values = values + np.linalg.lstsq(slopes, gaps)[0] @ pivots
        return values
