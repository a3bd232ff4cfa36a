"""What the composition needs of a kind of latent variable."""

from abc import ABC, abstractmethod

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.frame import Frame
from semimix_cli.latent.space_builder import SpaceBuilder
from semimix_cli.latent.states import LogDensity, States


class Latent(ABC):
    """Each subject is in an unobserved state, given which the outcomes are independent."""

    @property
    def is_skewed(self) -> bool:
        """Whether its states are placed for posteriors that are far from normal."""
        return False

    def for_predictions(self) -> Latent:
        return self

    def for_residuals(self) -> Latent:
        return self

    @abstractmethod
    def lay_out(self, builder: SpaceBuilder) -> None:
        """Add the parameters of the states' weights, after those of the outcomes."""

    @abstractmethod
    def prior(self, dataset: Dataset) -> Factor:
        """Whose log density is each subject's log probability of each state's class."""

    @abstractmethod
    def states(
        self,
        n: int,
        outcomes: LogDensity | None = None,
        start: Floats | None = None,
        frame: Frame | None = None,
    ) -> States:
        """Of n subjects, moved from the placement `start` to where their outcomes put them."""
