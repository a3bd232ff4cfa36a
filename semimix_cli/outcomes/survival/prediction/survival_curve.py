"""Survival and cumulative incidence along a run of times, given survival to the first.

Shapes use C for causes, K for classes, m for the times and n for subjects.
"""

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats


class SurvivalCurve:
    """Each step's fall in survival is shared among the causes in proportion to their hazards."""

    def __init__(self, hazards: Floats) -> None:
        """`hazards` are cumulative: (C, K, m, n)."""
        self.hazards, self.total = hazards, hazards.sum(axis=0)

    @cached_property
    def survival(self) -> Floats:
        """(K, m, n)."""
        return np.exp(self.total[:, :1] - self.total)

    @cached_property
    def _steps(self) -> tuple[Floats, Floats, Floats]:
        """Each step's hazard by cause (C, K, m - 1, n), their sum, and the mean survival in it."""
        steps = np.diff(self.hazards, axis=2)
        whole = steps.sum(axis=0) + 1e-200
        return steps, whole, self.survival[:, :-1] * -np.expm1(-whole) / whole

    @cached_property
    def incidence(self) -> Floats:
        """At each time but the first: (C, K, m - 1, n)."""
        steps, _, mean_survival = self._steps
        incidence = steps * mean_survival
        for step in range(1, incidence.shape[2]):  # `cumsum` is slow along a middle axis
            incidence[:, :, step] += incidence[:, :, step - 1]
        return incidence

    def survival_slopes(self) -> Floats:
        """Of the last survival in `hazards`."""
        slopes = np.zeros(self.hazards.shape)
        slopes[:, :, 0], slopes[:, :, -1] = self.survival[:, -1], -self.survival[:, -1]
        return slopes

    def incidence_slopes(self, cause: int) -> Floats:
        """Of the last incidence in `hazards`."""
        (steps, whole, mean_survival), incidence = self._steps, self.incidence[cause]
        # Any cause's hazard in a step takes subjects from the rest of it, and from all later ones.
        taken = steps[cause] / whole * (self.survival[:, 1:] - mean_survival)
        taken += incidence - incidence[:, -1:]
        slopes = np.zeros(self.hazards.shape)
        for causes, by_step in ((slice(None), taken), (cause, mean_survival)):
            slopes[causes, :, 1:] += by_step
            slopes[causes, :, :-1] -= by_step
        return slopes
