"""Lay out a blueprint's parameters: their names, their constraints, and the parts they feed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from semimix_cli.models.blueprint import (
    Blueprint,
    Covariate,
    ItemsPlan,
    ResponsePlan,
    ScalePlan,
    SurvivalPlan,
)
from semimix_cli.models.space_builder import SpaceBuilder, Terms, dotted
from semimix_cli.models.structure import ONE, ZERO, Structure

# A class may have no event in a piece; its log rate then rests this far below the pooled one.
_EMPTY_PIECE = 12.0


def lay_out(blueprint: Blueprint) -> Structure:
    builder, n_classes = SpaceBuilder(), blueprint.n_classes
    thetas = _items(builder, blueprint.items, n_classes) if blueprint.items else None
    if blueprint.survival:
        for cause in range(blueprint.survival.n_causes):
            _hazard(builder, blueprint.survival, cause, thetas or [ZERO] * n_classes)
    smooths = _response(builder, blueprint.response) if blueprint.response else ()
    if n_classes > 1:
        _membership(builder, blueprint)
    left, right = np.array(builder.factors).T
    ranks = None if thetas is None else np.array(thetas)
    return Structure(blueprint, builder.space(), tuple(builder.blocks), left, right, ranks, smooths)


def _times(coordinates: Sequence[int], multiplier: int = ONE) -> list[tuple[int, int]]:
    return [(coordinate, multiplier) for coordinate in coordinates]


def _uncentring(covariates: list[Covariate], coordinates: Sequence[int]) -> Terms:
    """What an intercept gains when the shared covariates go from their centres to zero."""
    shared = (covariate for covariate in covariates if not covariate.by_class)
    return {i: -c.centre / c.spread for i, c in zip(coordinates, shared, strict=True)}


def _items(builder: SpaceBuilder, plan: ItemsPlan, n_classes: int) -> list[int]:
    thetas = [ZERO] + [
        builder.parameter(f"theta.{number}", part="items", testable=False, labelled=True, lower=0.0)
        for number in range(2, n_classes + 1)
    ]
    builder.rising(thetas, orders=True)
    own, shared = builder.coefficients(
        "effect", plan.covariates, thetas, part="items", is_effect=True
    )
    builder.multiplied += [index for row in (*own, shared) for index in row if index != ZERO]
    trait_varies = n_classes > 1 or bool(plan.covariates)
    for index, scale in enumerate(plan.scales):
        loading = ONE
        if index and trait_varies:
            name = dotted("loading", scale.name)
            loading = builder.parameter(name, scale.direction, multiplier=True, part="items")
        shift = _uncentring(plan.covariates, shared)
        leading = _scale(builder, scale, loading, shift, trait_varies)
        builder.block(
            "scale", index, leading, [_times(row, loading) for row in own], _times(shared, loading)
        )
    return thetas


def _scale(
    builder: SpaceBuilder, scale: ScalePlan, loading: int, shift: Terms, trait_varies: bool
) -> list[tuple[int, int]]:
    """The scale's a, phi and b, less those that are fixed at 0 or 1."""
    n_levels = len(scale.levels)
    log_odds = np.log(np.add(scale.counts, 0.5) / (scale.counts[0] + 0.5))
    intercepts = [
        builder.coordinate(dotted("a", scale.name, level), log_odds[level - 1])
        for level in range(2, n_levels + 1)
    ]
    first_score = len(builder.keys)
    # With one item and one trait the scores multiply zero, so there are none to estimate.
    has_scores = trait_varies or len(scale.items) > 1
    scores = (
        list(range(first_score, first_score + n_levels - 2))
        if has_scores
        else [ZERO] * (n_levels - 2)
    )
    for intercept, score in zip(intercepts, [*scores, ONE], strict=True):
        centred = {"factors": [{score: 1.0}, {loading: 1.0}, shift]} if shift else {}
        builder.report(
            builder.keys[intercept], {intercept: 1.0}, part="items", labelled=True, **centred
        )
    for level in range(2, n_levels) if has_scores else ():
        builder.parameter(
            dotted("phi", scale.name, level),
            (level - 1) / (n_levels - 1),
            multiplier=True,
            part="items",
            testable=False,
            lower=0.0,
            upper=1.0,
        )
    builder.rising([ZERO, *scores, ONE])
    locations = [builder.parameter(dotted("b", item), part="items") for item in scale.items[1:]]
    return _times([*intercepts, *scores, *locations])


def _class_offsets(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, thetas: list[int], traits: dict[str, Any]
) -> list[tuple[int, int]]:
    n_classes = len(thetas)
    if n_classes == 1 or plan.class_effect not in ("linear", "free"):
        return _times([ZERO] * n_classes)
    if plan.class_effect == "linear":
        slope = builder.parameter(dotted("delta0", cause), multiplier=True, **traits)
        offsets, at_origin = _times(thetas, slope), [{theta: 1.0} for theta in thetas]
    else:
        names = [dotted("log_hr", cause, number) for number in range(2, n_classes + 1)]
        offsets = _times([ZERO, *map(builder.coordinate, names)])
        at_origin = [{}, *_free_offsets_at_origin(plan, [index for index, _ in offsets[1:]])]
        for name, terms in zip(names, at_origin[1:], strict=True):
            builder.report(name, terms, labelled=True, **traits)
    for high in range(1, n_classes):
        # A free class's contrast with class 1 is its own parameter.
        for low in range(0 if plan.class_effect == "linear" else 1, high):
            gap = {
                index: at_origin[high].get(index, 0.0) - at_origin[low].get(index, 0.0)
                for index in at_origin[high] | at_origin[low]
            }
            name = f"class {high + 1} vs {low + 1}" + (f", {cause}" if cause else "")
            builder.report(
                name, {}, factors=[gap, {offsets[high][1]: 1.0}], contrast=True, **traits
            )
    return offsets


def _free_offsets_at_origin(plan: SurvivalPlan, offsets: list[int]) -> list[dict[int, float]]:
    """Each later class against the first. The coefficients' coordinates follow the offsets'."""
    terms, index = [{offset: 1.0} for offset in offsets], offsets[-1] + 1
    for covariate in plan.covariates:
        if covariate.by_class:
            distance = (covariate.origin - covariate.centre) / covariate.spread
            for number, own in enumerate(terms, 1):
                own |= {index: -distance, index + number: distance}
        index += len(offsets) + 1 if covariate.by_class else 1
    return terms


def _hazard(builder: SpaceBuilder, plan: SurvivalPlan, index: int, thetas: list[int]) -> None:
    cause = plan.causes[index] if plan.causes else ""
    ratio = "hazard ratio" if plan.link == "hazards" else "odds ratio"
    traits = {"part": "survival", "is_effect": True, "ratio": ratio}
    offsets = _class_offsets(builder, plan, cause, thetas, traits)
    prefix = dotted(plan.prefix, cause)
    own, shared = builder.coefficients(prefix, plan.covariates, [ZERO] * len(thetas), **traits)
    rows = [[offset, *_times(row[1:])] for offset, row in zip(offsets, own, strict=True)]
    if plan.pieces:
        for number, row in enumerate(rows, 1):
            for piece, log_rate in enumerate(plan.pieces[index].log_rates):
                rate = builder.coordinate(f"rate {index} {number} {piece}", log_rate)
                builder.at_least({rate: 1.0}, log_rate - _EMPTY_PIECE)
                row.append((rate, ONE))
    builder.block("hazard", index, [], rows, _times(shared))


def _membership(builder: SpaceBuilder, blueprint: Blueprint) -> None:
    covariates = blueprint.membership
    own = [[ZERO] * (1 + len(covariates))]
    traits = {"part": "membership", "labelled": blueprint.exchangeable}
    for number in range(2, blueprint.n_classes + 1):
        prefix = f"membership.{number}" if blueprint.exchangeable else "incidence"
        intercept = builder.coordinate(dotted(prefix, "intercept"))
        slopes = range(intercept + 1, intercept + 1 + len(covariates))
        traits["is_effect"] = not blueprint.exchangeable
        if covariates or not blueprint.exchangeable:
            terms = {intercept: 1.0, **_uncentring(covariates, slopes)}
            builder.report(builder.keys[intercept], terms, **traits)
        for covariate in covariates:
            builder.coefficient(
                dotted(prefix, covariate.name), covariate, ratio="odds ratio", **traits
            )
        own.append([intercept, *slopes])
    builder.block("membership", 0, [], [_times(row) for row in own], [])
    if covariates or not blueprint.exchangeable:
        return
    logits = [row[0] for row in own]
    for number, logit in enumerate(logits, 1):
        others = [{other: 1.0} for other in logits if other != logit]
        builder.report(f"pi.{number}", {logit: 1.0}, others=others, testable=False, **traits)
        if number > 1 and blueprint.items is None:
            names = (f"pi.{number - 1}", f"pi.{number}")
            builder.at_least({logits[number - 2]: 1.0, logit: -1.0}, names=names, orders=True)


def _response(builder: SpaceBuilder, plan: ResponsePlan) -> tuple[slice, ...]:
    intercept = builder.coordinate("intercept")
    _, shared = builder.coefficients(
        "beta", plan.covariates, [intercept], part="response", is_effect=True, ratio="odds ratio"
    )
    terms = {intercept: 1.0, **_uncentring(plan.covariates, shared)}
    builder.report("intercept", terms, part="response")
    spans = []
    for smooth in plan.smooths:
        columns = [
            builder.coordinate(f"smooth {smooth.name} {k}") for k in range(len(smooth.knots) - 1)
        ]
        spans.append(slice(columns[0], columns[-1] + 1))
        shared += columns
    builder.block("response", 0, [], [[(intercept, ONE)]], _times(shared))
    return tuple(spans)
