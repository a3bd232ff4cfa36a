"""Ways to combine what depends on a subject's latent state, in time linear in the states.

Shapes use S for states, K for classes, n for subjects and R for the ways.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats


class Mixes(ABC):
    shape: tuple[int, int, int]  # (R, S, n)

    @abstractmethod
    def of(self, by_state: Floats) -> Floats:
        """From (..., S, n) to (..., R, n)."""

    @cached_property
    def of_classes(self) -> Floats:
        """The weight of each class in each mix, for its own coefficients: (R, K, n)."""
        return self.of(np.eye(self.shape[1])[:, :, None]).swapaxes(0, 1)


class Weighted(Mixes):
    """One mix, with these weights (S, n)."""

    def __init__(self, weights: Floats) -> None:
        self.shape, self.of_classes = (1, len(weights), weights.shape[1]), weights[None]

    def of(self, by_state: Floats) -> Floats:
        return np.einsum("...sn,rsn->...rn", by_state, self.of_classes)


class EachState(Mixes):
    def __init__(self, n_states: int, n_subjects: int) -> None:
        self.shape = (n_states, n_states, n_subjects)

    def of(self, by_state: Floats) -> Floats:
        return np.broadcast_to(by_state, (*by_state.shape[:-1], self.shape[2]))


class Contrasts(Mixes):
    """S - 1 mixes whose outer products add up to the weighted posterior variance.

    Mix r sets state r against the mean of the states after it, which is kept as a running mean.
    """

    def __init__(self, posteriors: Floats, weights: Floats) -> None:
        self.shape = (len(posteriors) - 1, len(posteriors), len(weights))
        self._shares, self._sizes = np.empty((2, self.shape[0], len(weights)))
        later = posteriors[-1] + 1e-300
        for r in reversed(range(self.shape[0])):
            total = later + posteriors[r]
            np.divide(posteriors[r], total, out=self._shares[r])
            np.multiply(self._shares[r] * later, weights, out=self._sizes[r])
            later = total
        np.sqrt(self._sizes, out=self._sizes)

    def of(self, by_state: Floats, rows: slice = slice(None)) -> Floats:
        """`rows` are the subjects that `by_state` has a column for."""
        shares, sizes = self._shares[:, rows], self._sizes[:, rows]
        mixed, mean = np.empty(by_state.shape[:-2] + sizes.shape), by_state[..., -1, :]
        for r in reversed(range(len(sizes))):
            gap = by_state[..., r, :] - mean
            np.multiply(gap, sizes[r], out=mixed[..., r, :])
            if r:
                mean = mean + gap * shares[r]
        return mixed
