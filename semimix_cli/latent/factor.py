"""What the mixture needs of each outcome on one dataset."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.moments import Moments
from semimix_cli.engine.likelihood import Point
from semimix_cli.engine.space import Space
from semimix_cli.latent.part import Parts

PLAIN_ROWS = 16_384  # of a chunk that keeps little for each row


@dataclass(frozen=True, eq=False)
class Chunk:
    rows: Integers  # of the dataset
    weights: Floats
    parts: Parts
    # Under delayed entry each subject appears again, dividing by the chance of having entered.
    at_entry: bool = False

    @property
    def sign(self) -> float:
        return -1.0 if self.at_entry else 1.0


class Steps(ABC):
    """A baseline with a jump at each event time. Its log jumps are the mixture's nuisance."""

    grid: Grid
    events: Floats  # the weight of the events at each jump
    anchors: Floats  # information that keeps in place a jump that nothing else would
    moments: Moments
    has_plugin_scores: bool

    @abstractmethod
    def start(self, chunks: list[Chunk], space: Space) -> Point: ...

    @abstractmethod
    def with_final_jumps(self, log_jumps: Floats) -> Floats:
        """These log jumps, infinite where they must be."""


class Factor(ABC):
    """One outcome's factor of the likelihood, on one dataset."""

    kind = "full"  # of likelihood
    steps: Steps | None = None

    @abstractmethod
    def parts(self, rows: Integers) -> Parts: ...

    @property
    def chunk_size(self) -> int:
        return PLAIN_ROWS

    @property
    def n_visits(self) -> int:
        """What it works on in each state, or as much work, beside a row for each subject."""
        return 0

    def batches(self, n_chunks: int) -> list[Integers]:
        """The rows of each chunk, if it matters to this factor."""
        return []

    def at_entry(self) -> Factor | None:
        """The chance of having come under observation, unless that is certain."""
        return None


def parts_of(factors: Iterable[Factor], rows: Integers) -> Parts:
    return {key: part for factor in factors for key, part in factor.parts(rows).items()}
