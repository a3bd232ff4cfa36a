"""What every model offers beyond its likelihood."""

from __future__ import annotations

from typing import Any, Self

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Quadratic, UndefinedError
from semimix_cli.models.cure import without_later_events
from semimix_cli.models.structure import Structure


class Model(Likelihood):
    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        dataset = without_later_events(dataset, structure.blueprint.survival)
        if dataset.survival is not None and not dataset.survival.event.any():
            raise UndefinedError  # a resample or a subsample can miss every event
        self.structure, self.space, self.dataset = structure, structure.space, dataset

    @property
    def is_identifiable(self) -> bool:
        plan = self.structure.blueprint.survival
        return plan is None or plan.plateau is None or plan.plateau.is_supported

    def on(self, dataset: Dataset) -> Self:
        return type(self)(self.structure, dataset)

    def checks(self, evaluation: Evaluation, quadratic: Quadratic) -> dict[str, Any]:
        """Checks of the fit that only this kind of model has, by their name in the result."""
        return {}

    def curves(
        self, values: Floats, quadratic: Quadratic, covariance: Floats | None, z: float
    ) -> dict[str, dict[str, Any]]:
        """Each smooth term, with a band of `z` standard errors."""
        return {}
