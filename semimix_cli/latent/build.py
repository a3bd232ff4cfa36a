"""From a blueprint and data to a likelihood."""

from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.mixture import Mixture
from semimix_cli.latent.model import Model
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import Origins


def model_type(blueprint: Blueprint) -> type[Model]:
    own = (outcome.own_model(blueprint) for outcome in blueprint.outcomes)
    return next(filter(None, own), Mixture)


def bind(blueprint: Blueprint, dataset: Dataset) -> Model:
    return model_type(blueprint)(blueprint.lay_out(), dataset)


def build(spec: Spec, dataset: Dataset, origins: Origins | None = None) -> Model:
    model = bind(Blueprint.draft(spec, dataset, origins), dataset)
    model.choose_smoothness()
    return model
