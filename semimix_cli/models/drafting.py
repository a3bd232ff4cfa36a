"""Draw up a model's blueprint from its spec and data. Only this file knows the models by name."""

from __future__ import annotations

import math

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Dataset, Design, Items, Response, Scale, Survival
from semimix_cli.models.at_risk import unobserved_spans
from semimix_cli.models.blueprint import (
    Blueprint,
    ClassEffect,
    Covariate,
    ItemsPlan,
    Origins,
    ResponsePlan,
    ScalePlan,
    SurvivalPlan,
)
from semimix_cli.models.cure import find_plateau
from semimix_cli.models.grouping import has_tied_events
from semimix_cli.models.parts.sieve import choose_pieces
from semimix_cli.models.smooth.splines import plan_smooth
from semimix_cli.records import Ties
from semimix_cli.spec.schema import Spec

_SAMPLED = 1000
# In median distances from the median:
_BULK = 10.0  # how far the values that set a covariate's units reach
_WILD = 500.0  # a value beyond this may be a code
_FAR = 25.0  # a zero beyond this is no place to compare classes


def draft(spec: Spec, dataset: Dataset, origins: Origins | None = None) -> Blueprint:
    """Data drawn from a model take that model's `origins`, so that the parameters mean the same."""
    origins = _choose_origins(dataset) if origins is None else origins
    survival = dataset.survival
    return Blueprint(
        n_classes=2 if spec.model == "cure" else spec.classes,
        membership=_covariates(dataset.membership, {}),
        items=_items(dataset.items, dataset.n_rows, origins) if dataset.items else None,
        survival=_survival(spec, dataset, survival, origins) if survival else None,
        response=_response(dataset.response) if dataset.response else None,
    )


def _median_and_distance(column: Floats) -> tuple[float, float]:
    """The median, and the median distance from it of the other values."""
    sample = column[:: max(len(column) // _SAMPLED, 1)]
    median = float(np.median(sample))
    distances = np.abs(sample - median)
    return median, float(np.median(distances[distances > 0]) if distances.any() else np.ptp(column))


def _choose_origins(dataset: Dataset) -> Origins:
    """Zero, or where that lies far outside the data a round number near the median."""
    origins: Origins = {}
    for design in (part.design for part in (dataset.items, dataset.survival) if part):
        for name in sorted(design.by_class, key=lambda name: name.count(":")):
            factors = name.split(":")
            if len(factors) > 1 and set(factors) <= set(design.names):
                # Any other value would describe a subject who cannot exist.
                origins[name] = math.prod(origins.get(factor, 0.0) for factor in factors)
                continue
            median, typical = _median_and_distance(design.values[design.names.index(name)])
            if abs(median) > _FAR * typical > 0:
                origins[name] = round(median, -math.floor(math.log10(4 * typical)))
    return origins


def _covariate(
    name: str, column: Floats, by_class: bool, origin: float, has_free_offsets: bool
) -> Covariate:
    """Centred and scaled by its bulk, so that one wild value cannot set the units.

    Unless the classes have free offsets, the origin of their own covariates is part of the model.
    """
    low, high = float(column.min()), float(column.max())
    median, typical = _median_and_distance(column)
    reach = max(high - median, median - low)
    centre = float(column.mean()) if reach <= _BULK * typical else median
    if by_class and not has_free_offsets:
        centre = origin
    spread = min(max(high - centre, centre - low), abs(median - centre) + _BULK * typical)
    furthest = high if high - median > median - low else low
    return Covariate(
        name=name,
        centre=centre,
        spread=spread or 1.0,
        by_class=by_class,
        origin=origin,
        wild_value=furthest if reach > _WILD * typical else None,
    )


def _covariates(
    design: Design, origins: Origins, has_free_offsets: bool = False
) -> list[Covariate]:
    own = {name: origins.get(name, 0.0) for name in design.by_class}
    return [
        _covariate(name, column, name in own, own.get(name, 0.0), has_free_offsets)
        for name, column in zip(design.names, design.values, strict=True)
    ]


def _excess(scale: Scale, items: Items, n_rows: int) -> Floats:
    """By how many levels each subject's answers exceed the scale's mean, in all."""
    given = scale.answers >= 0
    totals = np.where(given, scale.answers, 0).sum(axis=0)
    counts = given.sum(axis=0)
    return sums_by(items.subject, totals - counts * (totals.sum() / counts.sum()), n_rows)


def _items(items: Items, n_rows: int, origins: Origins) -> ItemsPlan:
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
    return ItemsPlan(scales=scales, covariates=_covariates(items.design, origins))


def _ties(spec: Spec, survival: Survival, frequency: Floats | None) -> Ties:
    assert spec.survival is not None
    if spec.is_plain_cox:
        return spec.survival.ties or "efron"
    if survival.censoring != "right":
        return "breslow"
    return spec.survival.ties or ("grouped" if has_tied_events(survival, frequency) else "breslow")


def _survival(spec: Spec, dataset: Dataset, survival: Survival, origins: Origins) -> SurvivalPlan:
    assert spec.survival is not None
    class_effect: ClassEffect = "none"
    plateau = None
    if spec.model == "cure":
        class_effect = "immune"
        plateau = find_plateau(dataset, survival, spec.survival.cured_after)
    elif spec.classes > 1:
        class_effect = spec.class_effect
    return SurvivalPlan(
        link="odds" if spec.model == "proportional_odds" else "hazards",
        censoring=survival.censoring,
        class_effect=class_effect,
        ties=_ties(spec, survival, dataset.frequency),
        prefix="delta1" if spec.model == "joint" else "beta",
        covariates=_covariates(survival.design, origins, class_effect != "linear"),
        causes=list(survival.causes),
        strata=list(survival.strata_names),
        pieces=[
            choose_pieces(survival, dataset.weights, cause, spec.classes)
            for cause in range(max(len(survival.causes), 1) if class_effect == "separate" else 0)
        ],
        plateau=plateau,
        unobserved=unobserved_spans(survival),
    )


def _response(response: Response) -> ResponsePlan:
    smooths = zip(response.smooth.names, response.smooth.values, strict=True)
    return ResponsePlan(
        covariates=_covariates(response.design, {}),
        smooths=[plan_smooth(name, column) for name, column in smooths],
    )
