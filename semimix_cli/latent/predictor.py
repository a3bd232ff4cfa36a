"""A linear predictor in each state: each class's, plus terms in the random effects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.states import States
from semimix_cli.terms.predictor import Predictor


@dataclass(frozen=True, eq=False)
class StatePredictor:
    """The coefficients are those of `fixed`, and then one for each pair."""

    fixed: Predictor
    states: States
    pairs: Sequence[tuple[int, int]] = ()  # a row of `columns`, and the effect that it multiplies
    columns: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @cached_property
    def n_fixed(self) -> int:
        return self.fixed.size(self.states.n_classes)

    @property
    def size(self) -> int:
        return self.n_fixed + len(self.pairs)

    @cached_property
    def _random(self) -> Floats:
        """What the pairs' coefficients multiply: (n_pairs, S, n)."""
        return np.array([self.columns[d] * self.states.effects[e] for d, e in self.pairs])

    def first(self, n: int) -> StatePredictor:
        if n == self.fixed.columns.shape[1]:
            return self
        return StatePredictor(
            self.fixed.first(n), self.states.take(slice(n)), self.pairs, self.columns[:, :n]
        )

    def affine(self, coefficients: Floats) -> Floats:
        """The predictor's coefficients of (1, node) in each class: (1 + D, K, n)."""
        placement = self.states.placement
        affine = np.zeros(placement.shape[1:])
        affine[0] = self.fixed.value(coefficients[: self.n_fixed], self.states.n_classes)
        for (d, e), coefficient in zip(self.pairs, coefficients[self.n_fixed :], strict=True):
            affine += coefficient * self.columns[d] * placement[e]
        return affine

    def value(self, coefficients: Floats) -> Floats:
        """(S, n)."""
        if self.states.rule is None:
            return self.fixed.value(coefficients[: self.n_fixed], self.states.n_classes)
        return self.states.at_nodes(self.affine(coefficients))

    def gradient(self, slopes: Floats) -> Floats:
        """From derivatives in the predictor (S, n) to those in the coefficients."""
        fixed = self.fixed.gradient(self.states.collapse(slopes))
        return np.append(fixed, np.tensordot(self._random, slopes)) if self.pairs else fixed

    def information(self, curvatures: Floats) -> Floats:
        fixed = self.fixed.information(self.states.collapse(curvatures))
        if not self.pairs:
            return fixed
        weighted = self._random * curvatures
        cross = self.fixed.gradient(self.states.collapse(weighted))
        return np.block(
            [[fixed, cross.T], [cross, np.tensordot(weighted, self._random, ((1, 2), (1, 2)))]]
        )

    def scores(self, mixes: Mixes, slopes: Floats, out: Floats) -> None:
        self.fixed.scores(mixes.by_class(slopes), out[: self.n_fixed])
        if self.pairs:
            out[self.n_fixed :] = mixes.of(self._random * slopes)

    def mixed_scores(self, slopes: Floats) -> Floats:
        """From derivatives in the predictor (S, n) to each subject's scores (size, n)."""
        fixed = self.fixed.mixed_scores(self.states.collapse(slopes))
        return (
            np.vstack([fixed, np.einsum("psn,sn->pn", self._random, slopes)])
            if self.pairs
            else fixed
        )
