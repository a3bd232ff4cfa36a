"""A saved fit beside the new subjects that it is to predict for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.loaded import Loaded
from semimix_cli.latent.population import Population
from semimix_cli.latent.saved import SavedModel
from semimix_cli.prediction.conditional import Condition, Group
from semimix_cli.prediction.question import Question
from semimix_cli.prediction.uncertainty import Uncertainty
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Setting:
    spec: Spec
    saved: SavedModel
    question: Question
    loaded: Loaded

    @cached_property
    def population(self) -> Population:
        return Population(self.saved.blueprint.lay_out(), self.saved.values, self.saved.baseline)

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        return Uncertainty.of(self.population, self.saved)

    @property
    def classes(self) -> list[int | None]:
        """None stands for all the classes together."""
        return [None, *range(self.saved.blueprint.n_classes if self.question.by_class else 0)]

    def class_column(self, classes: list[int | None]) -> dict[str, list[str]]:
        labels = self.saved.blueprint.classes.labels
        column = ["all" if k is None else labels[k] for k in classes]
        return {"class": column} if self.question.by_class else {}


class Landmark(ABC):
    """Survival to the time of --given, for the prediction of another outcome."""

    @abstractmethod
    def condition(self, group: Group) -> Condition: ...

    @abstractmethod
    def flags(self, rows: Integers) -> dict[str, Flags]: ...

    @abstractmethod
    def vet(self, errors: list[Floats]) -> list[Notice]:
        """Blank these standard errors, which involve the baseline, if they would mislead."""
