"""What the mixture needs of each factor of the likelihood.

Shapes use K for classes, n for subjects and R for ways of mixing the classes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from semimix_cli.arrays import Floats


class Density(ABC):
    """A part at given local coefficients."""

    log_density: Floats  # (K, n) or (K, 1), less any term that is the same in every class
    common_loglik: float = 0.0  # the weighted sum of those terms

    @abstractmethod
    def gradient(self, resp: Floats) -> Floats:
        """Of the log density summed with the weights `resp` (K, n), common terms included."""

    @abstractmethod
    def information(self, resp: Floats) -> Floats:
        """Minus the Hessian of the same sum."""

    @abstractmethod
    def scores(self, mixes: Floats, out: Floats) -> None:
        """Write each subject's class scores, combined by `mixes` (R, K, n), to (n_local, R, n).

        Terms that are the same in every class may be left to `common_scores`.
        """

    def common_scores(self) -> Floats | float:
        """The rest of each subject's score: (n_local, n)."""
        return 0.0


class Part(ABC):
    """One factor's data for some subjects. It serves any number of classes."""

    @abstractmethod
    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> Density:
        """`cumulative` is the step baseline at every event time."""


def softmax(logits: Floats) -> tuple[Floats, Floats]:
    """Probabilities along the first axis, and the log of what was divided out."""
    top = logits.max(axis=0)
    probabilities = np.exp(logits - top)
    total = probabilities.sum(axis=0)
    probabilities /= total
    return probabilities, top + np.log(total)
