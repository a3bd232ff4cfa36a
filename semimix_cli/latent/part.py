"""What the mixture needs of each factor of the likelihood.

Shapes use S for latent states, n for subjects and R for ways of mixing the states.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from semimix_cli.arrays import Addition, Floats, Integers
from semimix_cli.baseline.moments import Spans
from semimix_cli.baseline.places import Touch
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.states import States


class Density(ABC):
    """A part at given local coefficients."""

    log_density: Floats  # (S, n) or (S, 1), less any term that is the same in every state
    common_loglik: float = 0.0  # the weighted sum of those terms

    @abstractmethod
    def gradient(self, resp: Floats) -> Floats:
        """Of the log density summed with the weights `resp` (S, n), common terms included."""

    @abstractmethod
    def information(self, resp: Floats) -> Floats:
        """Minus the Hessian of the same sum."""

    @abstractmethod
    def scores(self, mixes: Mixes, out: Floats) -> None:
        """Write each subject's scores in the states, combined by `mixes`, to (n_local, R, n).

        Terms that are the same in every state may be left to `common_scores`.
        """

    def common_scores(self) -> Floats | float:
        """The rest of each subject's score: (n_local, n)."""
        return 0.0


class SteppedDensity(Density):
    """One that also depends on a step baseline. The log jumps at its events are left out of it."""

    @property
    @abstractmethod
    def touches(self) -> list[Touch]:
        """In the order of the baseline's chains, and by time within each."""

    @abstractmethod
    def events(self) -> Iterator[tuple[Integers, Floats]]:
        """For each cause, a jump for each row, and whether the row has its event there."""

    @abstractmethod
    def exit_terms(self, exits: Floats, resp: Floats) -> Iterator[Addition]:
        """The `touches`' weighted rates at their places, without the cost of building them."""

    @abstractmethod
    def baseline_curvature(self, first: Touch, second: Touch, resp: Floats) -> Floats:
        """The information between two values, for each row that touches both."""

    @abstractmethod
    def baseline_cross(self, touch: Touch, resp: Floats) -> Floats:
        """Each row's information between the coefficients and the value: (n_local, n_rows)."""


class SweptDensity(Density):
    """One that is linear in a step baseline, through weights at points of each row's spans."""

    spans: list[Spans]
    rates: list[Floats]  # for each of them, minus the derivatives in the weights: (M, S, n)

    @abstractmethod
    def baseline_cross(self, index: int, resp: Floats) -> Floats:
        """Each row's information between the coefficients and a span's weights: (n_local, M, n)."""


class Part(ABC):
    """One factor's data for some subjects. It serves any number of classes."""

    @abstractmethod
    def at(self, local: Floats, states: States, moments: Floats) -> Density:
        """The first row of `moments` is the step baseline at every event time."""


# By the kind and index of their block. With no index, a part serves all the blocks of its kind.
Parts = dict[tuple[str, int | None], Part]
