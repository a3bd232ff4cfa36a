"""From a blueprint and data to a likelihood."""

from __future__ import annotations

from semimix_cli.data.dataset import Dataset
from semimix_cli.models.blueprint import Blueprint, Origins
from semimix_cli.models.cox.partial import PartialLikelihood
from semimix_cli.models.drafting import draft
from semimix_cli.models.interval.likelihood import IntervalLikelihood
from semimix_cli.models.layout import lay_out
from semimix_cli.models.mixture import Mixture
from semimix_cli.models.model import Model
from semimix_cli.models.smooth.additive import Additive
from semimix_cli.spec.schema import Spec


def model_type(blueprint: Blueprint) -> type[Model]:
    survival = blueprint.survival
    if blueprint.response:
        return Additive
    if survival and survival.censoring != "right":
        return IntervalLikelihood
    if (
        survival
        and survival.class_effect == "none"
        and survival.link == "hazards"
        and not blueprint.items
        and (survival.ties == "efron" or (survival.ties == "breslow" and not survival.causes))
    ):
        return PartialLikelihood
    return Mixture


def bind(blueprint: Blueprint, dataset: Dataset) -> Model:
    return model_type(blueprint)(lay_out(blueprint), dataset)


def build(spec: Spec, dataset: Dataset, origins: Origins | None = None) -> Model:
    model = bind(draft(spec, dataset, origins), dataset)
    if isinstance(model, Additive):
        model.choose_smoothness()
    return model
