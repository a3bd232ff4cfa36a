"""What a family is. Each other module here defines one, as `FAMILY`."""

from abc import ABC, abstractmethod
from typing import ClassVar

from semimix_cli.arrays import Flags, Floats, Random


class Family(ABC):
    """A distribution with one parameter, the linear predictor eta."""

    model: ClassVar[str]  # as in "follows a logistic model"
    values: ClassVar[str]  # what it allows, as in "is not a whole number"
    takes_words: ClassVar[bool] = False  # yes and no
    ratio: ClassVar[str | None] = None  # what the exponential of a coefficient is called

    @staticmethod
    @abstractmethod
    def limits(mean: Floats, half: Floats, /) -> tuple[Floats, Floats]:
        """Of an interval for the mean with this half-width, within the mean's range."""

    @abstractmethod
    def allows(self, values: Floats) -> Flags: ...

    @abstractmethod
    def terms(self, values: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """The log density, its derivative in eta, and minus its second derivative."""

    @abstractmethod
    def mean(self, eta: Floats) -> tuple[Floats, Floats]:
        """The mean, and its derivative in eta."""

    @abstractmethod
    def draw(self, eta: Floats, random: Random) -> Floats: ...
