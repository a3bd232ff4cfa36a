"""A saved fit beside the new subjects that it is to predict for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.models.layout import lay_out
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.uncertainty import Uncertainty
from semimix_cli.models.saved import SavedModel
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.predictions.labels import class_labels
from semimix_cli.workflow.predictions.question import Question

if TYPE_CHECKING:
    from semimix_cli.data.loading import Loaded

_SLOW_BASELINE = Notice(
    code="no_intervals",
    message="There are no intervals: with current-status or interval-censored data the baseline "
    "converges more slowly than root n, and has no standard error.",
)
_WEIGHTED_BASELINE = Notice(
    code="no_intervals",
    message="What depends on the baseline has no interval: this fit does not hold its variance "
    "under sampling weights. Fit again to get it.",
)
_CLUSTERED_BASELINE = Notice(
    code="clustered_baseline",
    message="The intervals may be too narrow. They allow for the clusters in the coefficients, "
    "but not in the baseline, whose robust variance this fit does not hold. Fit again to get it.",
)


@dataclass(frozen=True, eq=False)
class Setting:
    spec: Spec
    saved: SavedModel
    question: Question
    loaded: Loaded

    @cached_property
    def population(self) -> Population:
        return Population(lay_out(self.saved.blueprint), self.saved.values, self.saved.baseline)

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        return Uncertainty.of(self.population, self.saved)

    @property
    def classes(self) -> list[int | None]:
        """None stands for all the classes together."""
        return [None, *range(self.saved.blueprint.n_classes if self.question.by_class else 0)]

    def class_column(self, classes: list[int | None]) -> dict[str, list[str]]:
        labels = class_labels(self.saved.blueprint)
        column = ["all" if k is None else labels[k] for k in classes]
        return {"class": column} if self.question.by_class else {}

    def vet_baseline(self, errors: list[Floats]) -> list[Notice]:
        """Blank these standard errors, which involve the baseline, if they would mislead."""
        baseline, survival = self.saved.baseline, self.spec.survival
        if baseline is None or survival is None:  # separate baselines are ordinary parameters
            return []
        if baseline.information is None:
            return [_SLOW_BASELINE]
        if baseline.excess is not None:
            return []
        if survival.sampling_weights:
            for se in errors:
                se[:] = np.nan
            return [_WEIGHTED_BASELINE]
        return [_CLUSTERED_BASELINE] if survival.cluster else []
