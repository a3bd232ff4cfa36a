"""The finite parameters of a model: their internal coordinates, reported names and bounds.

Internal coordinates are centred and scaled so that a change of 1 moves no linear predictor by
much more than 1.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.quantities import Contrast, Quantity, Share
from semimix_cli.engine.region import Bound, Folds, Hold, Region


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
