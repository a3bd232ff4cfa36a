"""What every model offers beyond its likelihood."""

from typing import Any, Self

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Quadratic
from semimix_cli.latent.structure import Structure


class Model(Likelihood):
    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        for outcome in structure.blueprint.outcomes:
            dataset = outcome.as_fitted(dataset)
        self.structure, self.space, self.dataset = structure, structure.space, dataset

    @property
    def is_identifiable(self) -> bool:
        return self.structure.blueprint.unidentified is None

    def on(self, dataset: Dataset) -> Self:
        return type(self)(self.structure, dataset)

    def choose_smoothness(self) -> None:
        """Set the penalties of any smooth terms from the data."""

    def checks(self, evaluation: Evaluation, quadratic: Quadratic) -> dict[str, Any]:
        """Checks of the fit that only this kind of model has, by their name in the result."""
        return {}

    def curves(
        self, values: Floats, quadratic: Quadratic, covariance: Floats | None, z: float
    ) -> dict[str, dict[str, Any]]:
        """Each smooth term, with a band of `z` standard errors."""
        return {}
