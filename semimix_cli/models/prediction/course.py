"""Survival and cumulative incidence along a run of times, given survival to the first.

Shapes use C for causes, K for classes, m for the times and n for subjects.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.models.links import Link

# Stands for an infinite cumulative hazard, and unlike infinity can be taken from itself.
CERTAIN = 1e300


def cumulative_hazard(link: Link, z: Floats) -> Floats:
    return np.minimum(link.cumulative_hazard(z), CERTAIN)


class Course:
    """Each step's fall in survival is shared among the causes in proportion to their hazards."""

    def __init__(self, hazards: Floats) -> None:
        """`hazards` are cumulative: (C, K, m, n)."""
        self.hazards, self.total = hazards, hazards.sum(axis=0)

    @cached_property
    def survival(self) -> Floats:
        """(K, m, n)."""
        return np.exp(self.total[:, :1] - self.total)

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        """Each cause's share of each step (C, K, m - 1, n), and the mean survival within it."""
        whole = np.maximum(np.diff(self.total, axis=1), 1e-200)
        return np.diff(self.hazards, axis=2) / whole, self.survival[:, :-1] * -np.expm1(
            -whole
        ) / whole

    @cached_property
    def incidence(self) -> Floats:
        """At each time but the first: (C, K, m - 1, n)."""
        return np.cumsum(np.diff(self.hazards, axis=2) * self._steps[1], axis=2)

    def survival_slopes(self) -> Floats:
        """Of the last survival in `hazards`."""
        slopes = np.zeros(self.hazards.shape)
        slopes[:, :, 0], slopes[:, :, -1] = self.survival[:, -1], -self.survival[:, -1]
        return slopes

    def incidence_slopes(self, cause: int) -> Floats:
        """Of the last incidence in `hazards`."""
        (shares, mean_survival), incidence = self._steps, self.incidence[cause]
        # Any cause's hazard in a step takes subjects from the rest of it, and from all later ones.
        taken = shares[cause] * (self.survival[:, 1:] - mean_survival)
        taken += incidence - incidence[:, -1:]
        slopes = np.empty(self.hazards.shape)
        slopes[:] = -np.diff(taken, axis=1, prepend=0, append=0)
        slopes[cause] -= np.diff(mean_survival, axis=1, prepend=0, append=0)
        return slopes
