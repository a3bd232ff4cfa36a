"""The random effects of all the series, with one unstructured covariance.

They are L x, with L lower triangular and x standard normal, so that the likelihood stays smooth
where a variance is zero. Those of Gaussian markers come last.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Floats
from semimix_cli.engine.formulas import Correlation, Deviation
from semimix_cli.latent.series import Series
from semimix_cli.latent.space_builder import SpaceBuilder

EFFECT_MEANINGS = {
    "sd": "the standard deviation of the subjects' own intercepts or slopes",
    "cor": "the correlation of two random effects",
}


@dataclass(frozen=True, eq=False)
class EffectCovariance:
    series: list[Series]  # those with random effects, in the order in which they are reported

    @cached_property
    def names(self) -> list[str]:
        return [name for series in self.series for name in series.effects]

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def n_open(self) -> int:
        """Of the effects, those that no closed form integrates."""
        return sum(len(series.effects) for series in self.series if not series.is_gaussian)

    @cached_property
    def places(self) -> list[int]:
        """The internal position of each reported effect."""
        return [p for s in self.series for p in (s.stop - 1, *range(s.first, s.stop - 1))]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The row and the column of each entry of L."""
        return [(d, e) for d in range(self.size) for e in range(d + 1)]

    @cached_property
    def to_reported(self) -> Floats:
        matrix = np.zeros((self.size, self.size))
        for series in self.series:
            rows = list(map(self.names.index, series.effects))
            matrix[rows, series.first : series.stop] = series.to_reported
        return matrix

    def root(self, entries: NDArray[Any]) -> NDArray[Any]:
        """L, from its entries (n_pairs, ...)."""
        root = np.zeros((self.size, self.size, *entries.shape[1:]), entries.dtype)
        root[np.tri(self.size, dtype=bool)] = entries
        return root

    def diagonal(self, entries: list[int]) -> list[int]:
        return [entry for entry, (d, e) in zip(entries, self.pairs, strict=True) if d == e]

    def _loadings(self, effects: list[int], entries: NDArray[Any]) -> NDArray[Any]:
        """Of these reported effects on x."""
        return np.tensordot(self.to_reported[effects], self.root(entries), 1)

    def _deviation(self, d: int, entries: NDArray[Any]) -> NDArray[Any]:
        return np.sqrt((self._loadings([d], entries)[0] ** 2).sum(axis=0))

    def _correlation(self, d: int, e: int, entries: NDArray[Any]) -> NDArray[Any]:
        both = self._loadings([d, e], entries)
        return both.prod(axis=0).sum(axis=0) / np.sqrt((both**2).sum(axis=1)).prod(axis=0)

    def association(self, d: int, n_scaled: int, values: NDArray[Any]) -> NDArray[Any]:
        """The coefficient of one reported effect, from L's entries and then those of some effects.

        The first `n_scaled` of these multiply x, and any others the internal effects.
        """
        root, internal = self.root(values[: len(self.pairs)]), list(values[len(self.pairs) :])
        for e in reversed(range(n_scaled)):
            later = sum(root[f, e] * internal[f] for f in range(e + 1, n_scaled))
            internal[e] = (internal[e] - later) / root[e, e]
        weights = self._from_reported[:, d]
        return np.sum([weights[f] * internal[f] for f in np.flatnonzero(weights)], axis=0)

    @cached_property
    def _from_reported(self) -> Floats:
        inverse = np.linalg.inv(self.to_reported)
        return np.where(np.abs(inverse) > 1e-13 * np.abs(inverse).max(axis=0), inverse, 0.0)

    def report(self, builder: SpaceBuilder) -> None:
        traits = {"part": "random", "testable": False, "coordinates": builder.root}
        traits["poles"] = self.diagonal(builder.root)
        for d, name in enumerate(self.names):
            function = partial(self._deviation, d)
            builder.report(f"sd.{name}", {}, kind=Deviation, function=function, **traits)
        for (d, first), (e, second) in combinations(enumerate(self.names), 2):
            function = partial(self._correlation, d, e)
            builder.report(
                f"cor.{first}.{second}", {}, kind=Correlation, function=function, **traits
            )
