"""The finite parameters: their internal coordinates, what users see of them, and their limits.

Internal coordinates are centred and scaled so that a change of 1 moves no linear predictor by
much more than 1. A `Quantity` is a function of them in the user's units.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from semimix_cli.arrays import Floats

_OUT_OF_REACH = 1e3  # the gap of a quantity that is not defined


_SHORTEST_RING = 0.3  # in internal coordinates; a shorter one may be about to pass through zero

# Groups of coordinates that can change sign together at no cost, as the root of a variance can.
Folds = tuple[tuple[int, ...], ...]


def folded(folds: Folds, values: Floats, within: float = 2e-3) -> list[list[int]]:
    """The groups that are at zero, where the gradient vanishes whether or not it is a maximum."""
    return [group for group in map(list, folds) if np.abs(values[group]).max() <= within]


@dataclass(frozen=True, eq=False)
class Quantity:
    """A reported parameter that is linear in the internal coordinates.

    It is held and profiled on a working scale, which only shares distinguish from the shown one.
    """

    name: str
    row: Floats
    part: str = ""
    is_effect: bool = False
    testable: bool = True  # zero is an ordinary value, so that a p-value means something
    labelled: bool = False  # its meaning depends on how the classes are numbered
    ratio: str | None = None  # what its exponential is called
    term: str = ""  # of the spec, if it is a coefficient of one
    subject: str = ""  # of an effect that is no ratio: what it shifts
    lower: float = -math.inf  # on the working scale
    upper: float = math.inf

    def pivot(self, values: Floats) -> Floats:
        """A direction in which the quantity can be moved."""
        return self.row

    @property
    def shown_range(self) -> tuple[float, float]:
        return self.shown(self.lower), self.shown(self.upper)

    def clipped(self, shown: float) -> float:
        lowest, highest = self.shown_range
        return min(max(shown, lowest), highest)

    def value(self, values: Floats) -> float:
        return float(self.row @ values)

    def gradient(self, values: Floats) -> Floats:
        return self.row

    def hessian(self, values: Floats) -> Floats | None:
        return None

    def shown(self, working: float) -> float:
        return working

    def working(self, shown: float) -> float:
        return shown

    def shown_gradient(self, values: Floats) -> Floats:
        return self.gradient(values)


@dataclass(frozen=True, eq=False)
class Product(Quantity):
    """A linear part plus a product of linear factors, each a row and a constant."""

    factors: tuple[tuple[Floats, float], ...] = ()

    def _without(self, values: Floats, *left_out: int) -> float:
        return math.prod(
            float(row @ values) + constant
            for index, (row, constant) in enumerate(self.factors)
            if index not in left_out
        )

    def pivot(self, values: Floats) -> Floats:
        return self.row if self.row.any() else self.gradient(values)

    def value(self, values: Floats) -> float:
        return super().value(values) + self._without(values)

    def gradient(self, values: Floats) -> Floats:
        terms = (row * self._without(values, i) for i, (row, _) in enumerate(self.factors))
        return sum(terms, self.row)

    def hessian(self, values: Floats) -> Floats:
        hessian = np.zeros((len(values), len(values)))
        for i, (first, _) in enumerate(self.factors):
            for j, (second, _) in enumerate(self.factors):
                if i != j:
                    hessian += np.outer(first, second) * self._without(values, i, j)
        return hessian


@dataclass(frozen=True, eq=False)
class Share(Quantity):
    """A class's probability. Its working scale is its log odds against the other classes."""

    others: Floats = field(default_factory=lambda: np.empty((0, 0)))  # their logits, as rows

    def _relative_shares(self, values: Floats) -> Floats:
        logits = self.others @ values
        return np.exp(logits - np.logaddexp.reduce(logits))

    def pivot(self, values: Floats) -> Floats:
        return self.row if self.row.any() else -self.others.sum(axis=0)

    def value(self, values: Floats) -> float:
        return super().value(values) - float(np.logaddexp.reduce(self.others @ values))

    def gradient(self, values: Floats) -> Floats:
        return self.row - self._relative_shares(values) @ self.others

    def hessian(self, values: Floats) -> Floats:
        shares = self._relative_shares(values)
        return self.others.T @ (np.outer(shares, shares) - np.diag(shares)) @ self.others

    def shown(self, working: float) -> float:
        return math.exp(-np.logaddexp(0.0, -working))

    def working(self, shown: float) -> float:
        if not 0 < shown < 1:
            return math.nan
        return math.log(shown / (1 - shown))

    def shown_gradient(self, values: Floats) -> Floats:
        share = self.shown(self.value(values))
        return share * (1 - share) * self.gradient(values)


@dataclass(frozen=True, eq=False)
class Contrast(Quantity):
    """A weighted sum of other quantities, as they are shown."""

    parts: tuple[tuple[float, Quantity], ...] = ()

    def pivot(self, values: Floats) -> Floats:
        return self.gradient(values)

    def value(self, values: Floats) -> float:
        return sum(weight * part.shown(part.value(values)) for weight, part in self.parts)

    def gradient(self, values: Floats) -> Floats:
        return np.sum([weight * part.shown_gradient(values) for weight, part in self.parts], axis=0)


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


@dataclass(frozen=True, eq=False)
class Space:
    keys: tuple[str, ...]  # of the internal coordinates; equal keys match across numbers of classes
    initial: Floats
    quantities: Mapping[str, Quantity]
    class_ratios: Mapping[str, Quantity] = field(default_factory=dict)  # shown only as ratios
    bounds: tuple[Bound, ...] = ()
    # Coordinates that multiply others, and so say nothing until those have left zero.
    multipliers: tuple[int, ...] = ()
    multiplied: tuple[int, ...] = ()
    folds: Folds = ()
    # Groups whose length can be far better known than their direction, as in a covariance's root.
    rings: tuple[tuple[int, ...], ...] = ()
    zeros: tuple[str, ...] = ()  # the quantities that the model itself holds at zero

    def __getitem__(self, name: str) -> Quantity:
        return self.quantities.get(name) or self.class_ratios[name]

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def shares(self) -> list[str]:
        return [name for name, quantity in self.quantities.items() if isinstance(quantity, Share)]

    def with_contrasts(self, weights: Mapping[str, Mapping[str, float]], part: str) -> Space:
        """With those whose parameters it has. Another number of classes may lack some."""
        added = {}
        for name, own in weights.items():
            if own.keys() <= self.quantities.keys():
                parts = tuple((w, self.quantities[n]) for n, w in own.items() if w)
                ratios = {quantity.ratio for _, quantity in parts}
                added[name] = Contrast(
                    name,
                    np.sum([weight * quantity.row for weight, quantity in parts], axis=0),
                    part,
                    is_effect=True,
                    labelled=any(quantity.labelled for _, quantity in parts),
                    ratio=ratios.pop() if len(ratios) == 1 else None,
                    parts=parts,
                )
        return replace(self, quantities={**self.quantities, **added})

    def region(self, fixed: Mapping[str, float], *, ordered: bool = True) -> Region:
        """The region with these reported values held, and the classes kept in order or not."""
        bounds = tuple(bound for bound in self.bounds if ordered or not bound.orders_classes)
        rows = np.array([bound.row for bound in bounds]).reshape(len(bounds), self.size)
        floors = np.array([bound.floor for bound in bounds])
        products = self.multipliers, self.multiplied
        return Region(self.holds(fixed), bounds, rows, floors, *products, self.folds, self.rings)

    def holds(self, shown: Mapping[str, float]) -> tuple[Hold, ...]:
        """When every share is given and they add up to one, the last follows from the others."""
        shares = self.shares
        complete = math.isclose(sum(shown.get(name, math.nan) for name in shares), 1, abs_tol=1e-9)
        return tuple(
            Hold(self[name], self[name].working(value))
            for name, value in shown.items()
            if not (complete and name == shares[-1])
        )

    def shown(self, values: Floats) -> dict[str, float]:
        return {name: q.shown(q.value(values)) for name, q in self.quantities.items()}

    def jacobian(self, values: Floats) -> Floats:
        """Of the shown quantities: (n_quantities, n_parameters)."""
        rows = [quantity.shown_gradient(values) for quantity in self.quantities.values()]
        return np.array(rows).reshape(len(rows), self.size)
