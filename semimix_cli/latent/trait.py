"""The trait that one outcome measures and another may depend on, and its parameters.

Its random effects are L x, with L lower triangular and x standard normal, so that the likelihood
stays smooth where a variance is zero. Internally the slopes come first, on centred columns, and
the intercept last.
"""

from __future__ import annotations

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Floats
from semimix_cli.engine.formulas import Correlation, Deviation
from semimix_cli.latent.space_builder import SpaceBuilder
from semimix_cli.latent.structure import ZERO, TraitCoordinates
from semimix_cli.records import Record
from semimix_cli.terms.covariates import Covariate, standardised
from semimix_cli.terms.design import Design

_FIRST_SLOPE, _FIRST_INTERCEPT = 0.7, 1.5  # standard deviations to start from, in internal units


class Trait(Record):
    covariates: list[Covariate]
    slopes: list[Covariate] | None = None  # the columns with a random slope; None without effects

    @property
    def effects(self) -> list[str]:
        """Their names, in the order in which they are reported."""
        if self.slopes is None:
            return []
        return [f"trait.{name}" for name in ("intercept", *(c.name for c in self.slopes))]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The row and the column of each entry of L."""
        return [(d, e) for d in range(len(self.effects)) for e in range(d + 1)]

    def random_columns(self, design: Design) -> Floats:
        """What each internal effect multiplies: (D, n)."""
        ones = np.ones((int(self.slopes is not None), design.values.shape[1]))
        return np.concatenate([standardised(self.slopes or [], design), ones])

    @property
    def to_reported(self) -> Floats:
        """From the internal effects to the intercept at zero and the slopes in their own units."""
        slopes = self.slopes or []
        intercept = [*(-c.centre / c.spread for c in slopes), 1.0]
        return np.vstack(
            [intercept, np.eye(len(slopes), len(slopes) + 1) / np.c_[[c.spread for c in slopes]]]
        )

    def root(self, entries: NDArray[Any]) -> NDArray[Any]:
        """L, from its entries (n_pairs, ...)."""
        root = np.zeros((len(self.effects),) * 2 + entries.shape[1:], entries.dtype)
        root[tuple(zip(*self.pairs, strict=True))] = entries
        return root

    def diagonal(self, entries: list[int]) -> list[int]:
        return [entry for entry, (d, e) in zip(entries, self.pairs, strict=True) if d == e]

    def _deviation(self, d: int, entries: NDArray[Any]) -> NDArray[Any]:
        return np.sqrt((np.tensordot(self.to_reported[d], self.root(entries), 1) ** 2).sum(axis=0))

    def _correlation(self, d: int, e: int, entries: NDArray[Any]) -> NDArray[Any]:
        first, second = np.tensordot(self.to_reported[[d, e]], self.root(entries), 1)
        return (
            (first * second).sum(axis=0) / self._deviation(d, entries) / self._deviation(e, entries)
        )

    def association(self, d: int, has_slope: bool, values: NDArray[Any]) -> NDArray[Any]:
        """The coefficient of one reported effect, from L's entries and the coefficients of x.

        If it `has_slope`, the last coefficient is instead that of the internal intercept.
        """
        root, internal = self.root(values[: len(self.pairs)]), list(values[len(self.pairs) :])
        size = len(internal) - has_slope
        for e in reversed(range(size)):
            internal[e] = (
                internal[e] - sum(root[f, e] * internal[f] for f in range(e + 1, size))
            ) / root[e, e]
        if d == 0:
            return internal[-1]
        assert self.slopes is not None
        return (
            internal[d - 1] * self.slopes[d - 1].spread + internal[-1] * self.slopes[d - 1].centre
        )

    def lay_out(self, builder: SpaceBuilder) -> TraitCoordinates:
        thetas = [ZERO] + [
            builder.parameter(
                f"theta.{number}", part="items", testable=False, labelled=True, lower=0.0
            )
            for number in range(2, builder.n_classes + 1)
        ]
        builder.rising(thetas, orders=True)
        own, shared = builder.coefficients(
            "effect", self.covariates, thetas, part="items", is_effect=True
        )
        builder.multiplied += [index for row in (*own, shared) for index in row if index != ZERO]
        root, names = [], self.effects
        for d, e in self.pairs:
            first = _FIRST_INTERCEPT if d == len(names) - 1 else _FIRST_SLOPE
            root.append(builder.coordinate(f"root {d} {e}", first * (d == e)))
            builder.folds.setdefault(e, []).append(root[-1])
        for row in range(1, len(names)):
            builder.rings.append(
                [i for i, (d, _) in zip(root, self.pairs, strict=True) if d == row]
            )
        traits = {"part": "random", "testable": False, "coordinates": root}
        traits["poles"] = self.diagonal(root)
        for d, name in enumerate(names):
            builder.report(
                f"sd.{name}", {}, kind=Deviation, function=partial(self._deviation, d), **traits
            )
        for d, e in combinations(range(len(names)), 2):
            function = partial(self._correlation, d, e)
            builder.report(
                f"cor.{names[d]}.{names[e]}", {}, kind=Correlation, function=function, **traits
            )
        builder.trait = TraitCoordinates(own, shared, root)
        return builder.trait
