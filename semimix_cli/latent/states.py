"""The unobserved states over which a subject's likelihood is summed.

A state is a class and, with random effects, a node of a quadrature within it. Shapes use K for
classes, Q for nodes, S = K Q for states, D for the effects and n for subjects.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Rows, softmax, taken


@dataclass(frozen=True, eq=False)
class Rule:
    """For the standard normal distribution."""

    nodes: Floats  # (D, Q)
    weights: Floats


@dataclass(frozen=True, eq=False)
class States:
    """Effects are scaled: their prior is the standard normal, whatever their variances are."""

    n_classes: int
    rule: Rule | None = None
    # For each class and subject, the matrix that takes (1, node) to the effects: (D, 1 + D, K, n).
    placement: Floats = field(default_factory=lambda: np.empty((0, 1, 0, 0)))

    @staticmethod
    def known(n_classes: int, effects: Floats) -> States:
        """One state in each class, with these effects (D, n)."""
        if not len(effects):
            return States(n_classes)
        placement = np.zeros((len(effects), 1 + len(effects), n_classes, effects.shape[1]))
        placement[:, 0] = effects[:, None]
        return States(n_classes, Rule(np.zeros((len(effects), 1)), np.ones(1)), placement)

    @property
    def n_nodes(self) -> int:
        return 1 if self.rule is None else len(self.rule.weights)

    @property
    def size(self) -> int:
        return self.n_classes * self.n_nodes

    def take(self, rows: Rows, n_effects: int | None = None) -> States:
        """For predictors that need only the first `n_effects`."""
        if self.rule is None:
            return self
        return States(self.n_classes, self.rule, taken(self.placement[:n_effects], rows))

    @property
    def quadrature(self) -> States:
        """The states whose placement is kept from one evaluation to the next."""
        return self

    def spread(self, symmetric: bool = False) -> States:
        """With all the effects' variance, and if `symmetric` their third moments too."""
        return self

    def at_nodes(self, affine: Floats) -> Floats:
        """From the coefficients of (1, node), as (..., 1 + D, K, n), to (..., S, n)."""
        assert self.rule is not None
        basis = np.vstack([np.ones(self.n_nodes), self.rule.nodes]).T
        values = basis @ affine.swapaxes(-2, -3)
        return values.reshape(*affine.shape[:-3], self.size, affine.shape[-1])

    @cached_property
    def effects(self) -> Floats:
        """(D, S, n)."""
        return self.at_nodes(self.placement)

    @cached_property
    def log_weights(self) -> Floats | float:
        """Of each node within its class, before any outcome is seen."""
        if self.rule is None:
            return 0.0
        own = np.log(self.rule.weights) + (self.rule.nodes**2).sum(axis=0) / 2
        volume = np.log(np.einsum("ddkn->dkn", self.placement[:, 1:])).sum(axis=0)  # triangular
        squares = np.einsum("dsn,dsn->sn", self.effects, self.effects)
        return (volume[:, None] + own[:, None]).reshape(squares.shape) - squares / 2

    def repeat(self, by_class: Floats) -> Floats:
        """From (..., K, n) to (..., S, n)."""
        return by_class if self.rule is None else np.repeat(by_class, self.n_nodes, axis=-2)

    def split(self, by_state: Floats) -> Floats:
        """From (..., S, n) to (..., K, Q, n)."""
        return by_state.reshape(
            *by_state.shape[:-2], self.n_classes, self.n_nodes, by_state.shape[-1]
        )

    def collapse(self, by_state: Floats) -> Floats:
        """Sum each class's states."""
        return by_state if self.rule is None else self.split(by_state).sum(axis=-2)

    def within_classes(self, joint: Floats) -> tuple[Floats, Floats]:
        """From log densities: each state's probability in its class, and each class's log sum."""
        if self.rule is None:
            return np.ones(joint.shape), joint
        shares, by_class = softmax(self.split(joint).swapaxes(0, 1))
        return shares.swapaxes(0, 1).reshape(joint.shape), by_class


LogDensity = Callable[[States], Floats]  # of some subjects' outcomes in each state
