"""The parameters of survival: their names, their constraints, and the blocks they feed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from semimix_cli.engine.formulas import Formula
from semimix_cli.latent.space_builder import Local, SpaceBuilder, times
from semimix_cli.latent.structure import ONE, ZERO
from semimix_cli.outcomes.survival.plan import Pieces, SurvivalPlan
from semimix_cli.words import dotted

# A class may have no event in a piece; its log rate then rests this far below the pooled one.
_EMPTY_PIECE = 12.0


def lay_out(plan: SurvivalPlan, builder: SpaceBuilder) -> None:
    """A block for each cause's predictor, and then one for its log rates or its accumulation."""
    ratio = "hazard ratio" if plan.link == "hazards" else "odds ratio"
    traits = {"part": plan.name, "is_effect": True, "ratio": ratio}
    no_offsets, rates, swept = [ZERO] * builder.n_classes, [], []
    for index, cause in enumerate(plan.causes or [""]):
        offsets, slope = _class_offsets(builder, plan, cause, traits)
        prefix = dotted(plan.prefix, cause)
        own, shared = builder.coefficients(prefix, plan.covariates, no_offsets, **traits)
        rows = [[offset, *times(row[1:])] for offset, row in zip(offsets, own, strict=True)]
        common = times(shared)
        if plan.followed and (trait := builder.trait):
            assert slope is not None
            rows = [
                ours + times(theirs[1:], slope)
                for ours, theirs in zip(rows, trait.own, strict=True)
            ]
            common += times([*trait.shared, *trait.root], slope)
            swept.append((rows, common))
        elif plan.association == "shared":
            effects = _scaled_effects if plan.is_scaled else _reported_effects
            common += effects(builder, plan, cause, slope, traits)

        builder.block("hazard", index, [], rows, common)
        for pieces in plan.pieces[index : index + 1]:
            keys = (f"rate {index} {number}" for number in range(1, builder.n_classes + 1))
            rates.append([times(list(_log_rates(builder, key, pieces))) for key in keys])
    for index, rows in enumerate(rates, plan.n_causes):
        builder.block("hazard", index, [], rows, [])
    for index, (rows, common) in enumerate(swept):
        builder.block("accumulated", index, [], rows, common)


def association_names(plan: SurvivalPlan, cause: str) -> list[str]:
    assert plan.trait is not None
    names = [dotted("association", cause, effect) for effect in plan.trait.effects]
    if plan.class_effect in ("none", "linear"):
        names[0] = dotted("delta0", cause)
    return names


def _reported_effects(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, slope: int | None, traits: dict[str, Any]
) -> list[Local]:
    """The same coefficients as sums of products, so that an association can be held."""
    assert plan.trait is not None and builder.trait is not None
    local: list[Local] = [[] for _ in plan.trait.effects]
    for d, name in enumerate(association_names(plan, cause)):
        weights = plan.trait.to_reported[d]
        unit = weights[d - 1]  # of its own internal effect, the intercept being the last
        if d or slope is None:
            slope = builder.coordinate(name, multiplier=True)
            builder.report(name, {slope: 1 / unit}, **traits)
        builder.zeros += [name] if name in plan.faint else []
        for (row, column), entry in zip(plan.trait.pairs, builder.trait.root, strict=True):
            local[column].append((entry, slope, weights[row] / unit))
    return local


def _scaled_effects(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, slope: int | None, traits: dict[str, Any]
) -> list[Local]:
    """The coefficients of the scaled effects, from which the reported ones follow.

    An association then has no ridge where its effect's variance nears zero. Any `slope` is delta0,
    which the classes already have, and which the intercept takes in place of a coefficient.
    """
    assert plan.trait is not None and builder.trait is not None
    names, root, has_slope = association_names(plan, cause), builder.trait.root, slope is not None
    own = [builder.coordinate(f"shared {cause} {e}") for e in range(len(names) - has_slope)]
    local = times([*own, ZERO][: len(names)])
    for e, coordinate in enumerate(own):
        builder.folds[e].append(coordinate)
    if slope is not None:
        for terms, entry in zip(local, root[-len(names) :], strict=True):
            terms.append((entry, slope, 1))
        own.append(slope)
    for d, name in list(enumerate(names))[has_slope:]:
        builder.report(
            name,
            {},
            kind=Formula,
            coordinates=[*root, *own],
            # The internal intercept is last, so only its own variance bears on its coefficient.
            poles=plan.trait.diagonal(root)[d - 1 if d else -1 : len(names) - has_slope],
            function=partial(plan.trait.association, d, has_slope),
            **traits,
        )
    return local


def _log_rates(builder: SpaceBuilder, key: str, pieces: Pieces) -> Iterator[int]:
    for piece, log_rate in enumerate(pieces.log_rates):
        yield (rate := builder.coordinate(f"{key} {piece}", log_rate))
        builder.at_least({rate: 1.0}, log_rate - _EMPTY_PIECE)


def _class_offsets(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, traits: dict[str, Any]
) -> tuple[list[Local], int | None]:
    """Each class's offset, and the coordinate of delta0 if the classes or the trait need one."""
    n_classes, slope = builder.n_classes, None
    if plan.followed or (n_classes > 1 and plan.class_effect == "linear"):
        assert builder.trait is not None
        thetas, slope = (
            builder.trait.thetas,
            builder.parameter(dotted("delta0", cause), multiplier=True, **traits),
        )
        offsets, at_origin = times(thetas, slope), [{theta: 1.0} for theta in thetas]
    elif n_classes == 1 or plan.class_effect != "free":
        return times([ZERO] * n_classes), None
    else:
        names = [dotted("log_hr", cause, number) for number in range(2, n_classes + 1)]
        free = list(map(builder.coordinate, names))
        offsets, at_origin = times([ZERO, *free]), [{}, *_free_offsets_at_origin(plan, free)]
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
                name,
                {},
                factors=[gap, {ONE if slope is None else slope: 1.0}],
                contrast=True,
                **traits,
            )
    return offsets, slope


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
