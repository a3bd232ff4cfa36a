"""What the composition needs of whatever the outcomes of a subject have in common."""

from abc import ABC, abstractmethod

from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.chunks import Factor
from semimix_cli.latent.space_builder import SpaceBuilder


class Latent(ABC):
    """Each subject is in an unobserved state, given which the outcomes are independent."""

    n_classes: int

    @abstractmethod
    def lay_out(self, builder: SpaceBuilder) -> None:
        """Add the parameters of the states' weights, after those of the outcomes."""

    @abstractmethod
    def prior(self, dataset: Dataset) -> Factor:
        """Whose log density is each subject's log weight of each state."""
