"""The running list of a model's coordinates, reported names and bounds while it is laid out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.quantities import Product, Quantity, Share
from semimix_cli.engine.region import Bound
from semimix_cli.engine.space import Space
from semimix_cli.errors import InputError
from semimix_cli.latent.structure import ONE, ZERO, Block, SeriesCoordinates
from semimix_cli.terms.covariates import Covariate
from semimix_cli.words import dotted

Linear = Mapping[int, float]  # a linear function: the weight of each coordinate, or of ONE
Local = list[tuple[int, int, float]]  # a sum of products: two coordinates, and a weight
MOST_PARAMETERS = 2000


def times(coordinates: Sequence[int], multiplier: int = ONE) -> list[Local]:
    return [[(coordinate, multiplier, 1)] for coordinate in coordinates]


def uncentring(covariates: list[Covariate], coordinates: Sequence[int]) -> Linear:
    """What an intercept gains when the shared covariates go from their centres to zero."""
    shared = (covariate for covariate in covariates if not covariate.by_class)
    return {i: -c.centre / c.spread for i, c in zip(coordinates, shared, strict=True)}


class SpaceBuilder:
    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self.series: dict[str, SeriesCoordinates] = {}  # by name, the one that orders classes first
        self.root: list[int] = []  # the entries of the random effects' L, row by row
        # Local coefficients, each row of which combines x as a predictor does besides a series'.
        self.directions: list[list[int]] = []
        self.folds: dict[int, list[int]] = {}  # by random effect, the coordinates that multiply it
        self.rings: list[list[int]] = []
        self.zeros: list[str] = []
        self.smooth_spans: list[slice] = []

        self.keys: list[str] = []
        self.multipliers: list[int] = []
        self.multiplied: list[int] = []
        self.blocks: list[Block] = []
        self.factors: list[Local] = []
        self._initial: list[float] = []
        self._reports: list[tuple[str, Linear, dict[str, Any]]] = []
        self._bounds: list[tuple[Linear, float, tuple[str, ...], bool]] = []

    def coordinate(self, key: str, initial: float = 0.0, *, multiplier: bool = False) -> int:
        if len(self.keys) == MOST_PARAMETERS:
            raise InputError(
                f"The model has more than {MOST_PARAMETERS} parameters, the most that can be "
                "fitted. Use fewer classes, strata, covariates or categories."
            )
        if multiplier:
            self.multipliers.append(len(self.keys))
        self.keys.append(key)
        self._initial.append(initial)
        return len(self.keys) - 1

    def report(self, name: str, terms: Linear, **traits: Any) -> None:
        """Add a reported parameter; `factors`, `others`, `kind` and `is_class_ratio` say which."""
        self._reports.append((name, terms, traits))

    def parameter(
        self, name: str, initial: float = 0.0, *, multiplier: bool = False, **traits: Any
    ) -> int:
        """A coordinate that is reported as it is."""
        index = self.coordinate(name, initial, multiplier=multiplier)
        self.report(name, {index: 1.0}, **traits)
        return index

    def coefficient(
        self, name: str, covariate: Covariate, unit: float = 1.0, /, **traits: Any
    ) -> int:
        """A coordinate that is reported in the covariate's own units."""
        index = self.coordinate(name)
        self.report(name, {index: unit / covariate.spread}, term=covariate.term, **traits)
        return index

    def coefficients(
        self,
        prefix: str,
        covariates: list[Covariate],
        offsets: Sequence[int],
        unit: float = 1.0,
        **traits: Any,
    ) -> tuple[list[list[int]], list[int]]:
        """Each class's offset and own coefficients, and the shared ones."""
        own, shared = [[offset] for offset in offsets], []
        for covariate in covariates:
            if not covariate.by_class:
                shared.append(
                    self.coefficient(dotted(prefix, covariate.name), covariate, unit, **traits)
                )
                continue
            for number, row in enumerate(own, 1):
                name = dotted(prefix, number, covariate.name)
                row.append(self.coefficient(name, covariate, unit, labelled=True, **traits))
        return own, shared

    def at_least(
        self, terms: Linear, floor: float = 0.0, names: tuple[str, ...] = (), orders: bool = False
    ) -> None:
        self._bounds.append((terms, floor, names, orders))

    def rising(self, coordinates: Sequence[int], *, orders: bool = False) -> None:
        for low, high in zip(coordinates, coordinates[1:], strict=False):
            names = tuple(self.keys[index] for index in (low, high) if index >= 0)
            if names:
                self.at_least({high: 1.0, low: -1.0}, names=names, orders=orders)

    def block(
        self,
        kind: str,
        index: int,
        leading: Sequence[Local],
        own: Sequence[Sequence[Local]],
        shared: Sequence[Local],
    ) -> None:
        """Add a part whose local coefficients are `leading`, each class's `own`, then `shared`."""
        start = len(self.factors)
        self.factors += leading
        positions = []
        for factors in own:
            positions.append(tuple(range(len(self.factors), len(self.factors) + len(factors))))
            self.factors += factors
        self.factors += shared
        self.blocks.append(Block(kind, index, slice(start, len(self.factors)), tuple(positions)))

    def extend_block(self, shared: Sequence[Local]) -> list[int]:
        """Add local coefficients to the last block, and give their positions."""
        start, last = len(self.factors), self.blocks[-1]
        self.factors += shared
        self.blocks[-1] = replace(last, span=slice(last.span.start, len(self.factors)))
        return list(range(start, len(self.factors)))

    def _linear(self, terms: Linear) -> tuple[Floats, float]:
        row = np.zeros(len(self.keys) + 2)
        row[list(terms)] = list(terms.values())
        return row[:ZERO], float(row[ONE])

    def _quantity(self, name: str, terms: Linear, traits: dict[str, Any]) -> Quantity:
        row = self._linear(terms)[0]
        if "factors" in traits:
            factors = tuple(self._linear(factor) for factor in traits.pop("factors"))
            return Product(name, row, factors=factors, **traits)
        if "others" in traits:
            others = np.array([self._linear(other)[0] for other in traits.pop("others")])
            return Share(name, row, others=others, **traits)
        kind: type[Quantity] = traits.pop("kind", Quantity)
        return kind(name, row, **traits)

    def space(self) -> Space:
        quantities: dict[str, Quantity] = {}
        class_ratios: dict[str, Quantity] = {}
        for name, terms, traits in self._reports:
            if name in quantities:
                raise InputError(
                    f"Two parameters would both be called {name}. Rename the column or label "
                    "that ends this name."
                )
            shelf = class_ratios if traits.pop("is_class_ratio", False) else quantities
            shelf[name] = self._quantity(name, terms, traits)
        bounds = []
        for terms, floor, names, orders in sorted(self._bounds, key=lambda bound: bound[-1]):
            row, constant = self._linear(terms)
            bounds.append(Bound(row, floor - constant, names, orders))
        return Space(
            tuple(self.keys),
            np.array(self._initial),
            quantities,
            class_ratios,
            tuple(bounds),
            tuple(self.multipliers),
            tuple(self.multiplied),
            tuple(map(tuple, self.folds.values())),
            tuple(map(tuple, self.rings)),
            tuple(self.zeros),
        )
