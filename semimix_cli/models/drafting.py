"""Draw up a model's blueprint from its spec and data. Only this file knows the models by name."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset, Design, Items, Response, Scale, Survival
from semimix_cli.errors import InputError
from semimix_cli.models.blueprint import (
    Blueprint,
    ClassEffect,
    Covariate,
    ItemsPlan,
    ResponsePlan,
    ScalePlan,
    SurvivalPlan,
)
from semimix_cli.models.parts.sieve import choose_pieces
from semimix_cli.models.smooth.splines import plan_smooth
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.words import listed

_SAMPLED = 1000
_BULK, _WILD = 10.0, 500.0  # in median distances from the median


def draft(spec: Spec, dataset: Dataset) -> Blueprint:
    return Blueprint(
        n_classes=2 if spec.model == "cure" else spec.classes,
        membership=_covariates(dataset.membership),
        items=_items(dataset.items, dataset.n_rows) if dataset.items else None,
        survival=_survival(spec, dataset.survival, dataset.weights) if dataset.survival else None,
        response=_response(dataset.response) if dataset.response else None,
    )


def _covariate(name: str, column: Floats, by_class: bool) -> Covariate:
    """Centred and scaled by its bulk, so that one wild value cannot set the units."""
    low, high = float(column.min()), float(column.max())
    sample = column[:: max(len(column) // _SAMPLED, 1)]
    median = float(np.median(sample))
    deviations = np.abs(sample - median)
    typical = float(np.median(deviations[deviations > 0])) if deviations.any() else high - low
    reach = max(high - median, median - low)
    centre = float(column.mean()) if reach <= _BULK * typical else median
    if by_class:  # the classes are compared where such a covariate is zero, so its origin stays
        centre = 0.0
    spread = min(max(high - centre, centre - low), abs(median - centre) + _BULK * typical)
    furthest = high if high - median > median - low else low
    return Covariate(
        name=name,
        centre=centre,
        spread=spread or 1.0,
        by_class=by_class,
        wild_value=furthest if reach > _WILD * typical else None,
    )


def _covariates(design: Design) -> list[Covariate]:
    columns = zip(design.names, design.values, strict=True)
    return [_covariate(name, column, name in design.by_class) for name, column in columns]


def _excess(scale: Scale, items: Items, n_rows: int) -> Floats:
    """By how many levels each subject's answers exceed the scale's mean, in all."""
    given = scale.answers >= 0
    totals = np.where(given, scale.answers, 0).sum(axis=0)
    counts = given.sum(axis=0)
    return sums_by(items.subject, totals - counts * (totals.sum() / counts.sum()), n_rows)


def _items(items: Items, n_rows: int) -> ItemsPlan:
    scales = []
    for index, scale in enumerate(items.scales):
        reverse = (
            index and _excess(scale, items, n_rows) @ _excess(items.scales[0], items, n_rows) < 0
        )
        scales.append(
            ScalePlan(
                name=scale.name,
                items=list(scale.items),
                levels=list(scale.levels),
                counts=[
                    int(np.count_nonzero(scale.answers == k)) for k in range(len(scale.levels))
                ],
                direction=-1.0 if reverse else 1.0,
            )
        )
    return ItemsPlan(scales=scales, covariates=_covariates(items.design))


def _check_every_stratum_fails(survival: Survival) -> None:
    if survival.strata is None:
        return
    events = sums_by(survival.strata, survival.event, len(survival.strata_names))
    if quiet := [
        name for name, count in zip(survival.strata_names, events, strict=True) if not count
    ]:
        raise InputError(
            f"survival.strata: there is no event in {listed(quiet)}, so a cure model cannot tell "
            "the cured there from the slow to fail. Merge each with another stratum."
        )


def _survival(spec: Spec, survival: Survival, weights: Floats) -> SurvivalPlan:
    class_effect: ClassEffect = "none"
    if spec.model == "cure":
        class_effect = "immune"
        _check_every_stratum_fails(survival)
    elif spec.classes > 1:
        class_effect = spec.class_effect
    return SurvivalPlan(
        link="odds" if spec.model == "proportional_odds" else "hazards",
        censoring=survival.censoring,
        class_effect=class_effect,
        ties=spec.ties,
        prefix="delta1" if spec.model == "joint" else "beta",
        covariates=_covariates(survival.design),
        causes=list(survival.causes),
        strata=list(survival.strata_names),
        pieces=[
            choose_pieces(survival, weights, cause, spec.classes)
            for cause in range(max(len(survival.causes), 1) if class_effect == "separate" else 0)
        ],
    )


def _response(response: Response) -> ResponsePlan:
    smooths = zip(response.smooth.names, response.smooth.values, strict=True)
    return ResponsePlan(
        covariates=_covariates(response.design),
        smooths=[plan_smooth(name, column) for name, column in smooths],
    )
