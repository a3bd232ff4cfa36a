"""Ways to combine what depends on a subject's latent state, in time linear in the states.

Shapes use S for states, K for classes, n for subjects and R for the ways.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.states import States


class Mixes(ABC):
    def __init__(self, states: States, n_mixes: int, n_subjects: int) -> None:
        self.states, self.shape = states, (n_mixes, n_subjects)

    @abstractmethod
    def of(self, by_state: Floats, rows: slice = slice(None)) -> Floats:
        """From (..., S, n) to (..., R, n). `rows` are the subjects that it has a column for."""

    def finish(self, mixed: Floats, rows: slice = slice(None)) -> Floats:
        """Whatever is left of the mixing, and is cheaper done for all the parts at once."""
        return mixed

    @cached_property
    def of_classes(self) -> Floats:
        """The weight of each class in each mix: (R, K, n)."""
        return self.of(self.states.repeat(np.eye(self.states.n_classes)[:, :, None])).swapaxes(0, 1)

    def by_class(self, by_state: Floats) -> Floats:
        """What each class's states add to each mix, for the class's own coefficients: (R, K, n)."""
        return self.of_classes * by_state


class Weighted(Mixes):
    """One mix, with these weights (S, n)."""

    def __init__(self, states: States, weights: Floats) -> None:
        super().__init__(states, 1, weights.shape[1])
        self._weights = weights

    def of(self, by_state: Floats, rows: slice = slice(None)) -> Floats:
        return np.einsum("...sn,sn->...n", by_state, self._weights[:, rows])[..., None, :]

    def by_class(self, by_state: Floats) -> Floats:
        return self.states.collapse(self._weights * by_state)[None]


class EachState(Mixes):
    def __init__(self, states: States, n_subjects: int) -> None:
        super().__init__(states, states.size, n_subjects)

    def of(self, by_state: Floats, rows: slice = slice(None)) -> Floats:
        return by_state

    def by_class(self, by_state: Floats) -> Floats:
        return (
            by_state[:, None] if self.states.n_classes == 1 else self.of_classes * by_state[:, None]
        )


class Centred(EachState):
    """Each state less the mean, scaled so that outer products add up to the weighted variance.

    The mean is over the `shares` (G, S / G, n) of each of G groups of states.
    """

    def __init__(self, states: States, shares: Floats, weights: Floats) -> None:
        super().__init__(states, shares.shape[-1])
        self._shares, self._sizes = shares, np.sqrt(weights)

    def finish(self, mixed: Floats, rows: slice = slice(None)) -> Floats:
        shares = self._shares[..., rows]
        grouped = mixed.reshape(*mixed.shape[:-2], *shares.shape)
        centred = grouped - np.einsum("...gqn,gqn->...gn", grouped, shares)[..., None, :]
        centred = centred.reshape(mixed.shape)
        centred *= self._sizes[:, rows]
        return centred


class Contrasts(Mixes):
    """The same for classes alone, in one mix fewer.

    Mix r sets state r against the mean of the states after it, which is kept as a running mean.
    """

    def __init__(self, states: States, posteriors: Floats, weights: Floats) -> None:
        super().__init__(states, len(posteriors) - 1, len(weights))
        self._shares, self._sizes = np.empty((2, self.shape[0], len(weights)))
        later = posteriors[-1] + 1e-300
        for r in reversed(range(self.shape[0])):
            total = later + posteriors[r]
            np.divide(posteriors[r], total, out=self._shares[r])
            np.multiply(self._shares[r] * later, weights, out=self._sizes[r])
            later = total
        np.sqrt(self._sizes, out=self._sizes)

    def of(self, by_state: Floats, rows: slice = slice(None)) -> Floats:
        shares, sizes = self._shares[:, rows], self._sizes[:, rows]
        mixed, mean = np.empty(by_state.shape[:-2] + sizes.shape), by_state[..., -1, :]
        for r in reversed(range(len(sizes))):
            gap = by_state[..., r, :] - mean
            np.multiply(gap, sizes[r], out=mixed[..., r, :])
            if r:
                mean = mean + gap * shares[r]
        return mixed
