"""How one vector of parameters gives every part its coefficients.

A part knows only its own, *local*, coefficients. Each is a sum of products of two entries of the
vector extended by 0 and 1, which covers coefficients that are shared, fixed for identification,
or bilinear such as theta * delta0. The chain rule is then written once, here.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.engine.space import Space
from semimix_cli.latent.frame import Evidence, Frame, GaussianPart
from semimix_cli.latent.part import Density, Parts
from semimix_cli.latent.states import States

if TYPE_CHECKING:
    from semimix_cli.latent.blueprint import Blueprint

ZERO, ONE = -2, -1  # positions in the extended vector


@dataclass(frozen=True)
class Block:
    """One part's local coefficients."""

    kind: str
    index: int  # among the blocks of its kind, from 0
    span: slice
    own: tuple[tuple[int, ...], ...]  # for each class, the local positions that are its alone


@dataclass(frozen=True)
class SeriesCoordinates:
    own: list[list[int]]  # each class's offset, and then its own effects
    shared: list[int]
    root: list[int]  # its rows of the random effects' L

    @property
    def offsets(self) -> list[int]:
        return [row[0] for row in self.own]


@dataclass(frozen=True, eq=False)
class Structure:
    blueprint: Blueprint
    space: Space
    blocks: tuple[Block, ...]
    # For each product: the local coefficient that it adds to, its two entries, and its weight.
    target: Integers
    left: Integers
    right: Integers
    weight: Floats
    series: dict[str, SeriesCoordinates]  # by name
    root: list[int]  # the entries of the random effects' L
    directions: list[list[int]]  # of x that survival depends on, as local coefficients
    smooth_spans: tuple[slice, ...]  # the coordinates of each smooth term

    @property
    def n_local(self) -> int:
        return self.blocks[-1].span.stop

    def block(self, kind: str, index: int = 0) -> Block:
        return next(b for b in self.blocks if (b.kind, b.index) == (kind, index))

    def span(self, kind: str, index: int | None) -> slice | None:
        """Of one block, or with no index of all of its kind. None if there is no such block."""
        spans = [b.span for b in self.blocks if b.kind == kind and index in (None, b.index)]
        return slice(spans[0].start, spans[-1].stop) if spans else None

    def local(self, values: Floats) -> Floats:
        extended = extend(values)
        return sums_by(self.target, self.weight * extended[self.left] * extended[self.right])

    def densities(
        self, parts: Parts, local: Floats, states: States, moments: Floats
    ) -> list[tuple[slice, Density]]:
        """Of the parts that have a block, each beside its span."""
        return [
            (span, part.at(local[span], states, moments))
            for key, part in parts.items()
            if (span := self.span(*key))
        ]

    @property
    def class_offsets(self) -> list[int] | None:
        """The coordinates by whose rising values the classes are numbered, if there are any."""
        names = (series.name for series in self.blueprint.series)
        return next((self.series[name].offsets for name in names), None)

    @cached_property
    def _shape(self) -> tuple[int, int, int] | None:
        """The numbers of effects, open effects and dimensions, if there are Gaussian markers."""
        blueprint = self.blueprint
        if not blueprint.has_closed_form:
            return None
        return blueprint.n_effects, blueprint.covariance.n_open, blueprint.n_dimensions

    @property
    def has_frame(self) -> bool:
        return self._shape is not None

    def frame(self, parts: Parts, local: Floats, n: int) -> Frame | None:
        """Of n subjects, from any Gaussian markers among their parts."""
        if self._shape is None:
            return None
        (size, n_open, n_dimensions), n_classes = self._shape, self.blueprint.n_classes

        def evidence(axes: Floats) -> Evidence:
            for key, part in parts.items():
                if isinstance(part, GaussianPart):
                    return part.evidence(local[self.span(*key)], n_classes, axes)
            by_class = np.zeros((n_classes, n))
            return Evidence(np.zeros((size, size, n)), np.zeros((size, n_classes, n)), by_class)

        directions = np.zeros((len(self.directions), size))
        for row, positions in zip(directions, self.directions, strict=True):
            row[: len(positions)] = local[positions]
        return Frame.of(evidence, n_open, directions, n_dimensions)

    def jacobian(self, values: Floats) -> Floats:
        """Of the local coefficients: (n_local, n_parameters)."""
        extended, jacobian = extend(values), np.zeros((self.n_local, len(values) + 2))
        np.add.at(jacobian, (self.target, self.left), self.weight * extended[self.right])
        np.add.at(jacobian, (self.target, self.right), self.weight * extended[self.left])
        return jacobian[:, :ZERO]

    def information(self, jacobian: Floats, gradient: Floats, information: Floats) -> Floats:
        """The parameters' information, from the local gradient and information."""
        size = jacobian.shape[1] + 2
        bend = np.zeros((size, size))
        np.add.at(bend, (self.left, self.right), self.weight * gradient[self.target])
        bend = bend[:ZERO, :ZERO]
        return jacobian.T @ information @ jacobian - bend - bend.T


def extend(values: Floats) -> Floats:
    return np.concatenate([values, [0.0, 1.0]])
