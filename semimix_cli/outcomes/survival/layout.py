"""The parameters of survival: their names, their constraints, and the blocks they feed."""

from collections.abc import Iterator
from typing import Any

from semimix_cli.latent.space_builder import Local, SpaceBuilder, times
from semimix_cli.latent.structure import ONE, ZERO
from semimix_cli.outcomes.survival.associations import Associations
from semimix_cli.outcomes.survival.plan import Pieces, SurvivalPlan
from semimix_cli.words import TRAIT, dotted

# A class may have no event in a piece; its log rate then rests this far below the pooled one.
_EMPTY_PIECE = 12.0


def lay_out(plan: SurvivalPlan, builder: SpaceBuilder) -> None:
    """A block for each cause's predictor, and then one for its log rates or its accumulation."""
    ratio = "hazard ratio" if plan.link == "hazards" else "odds ratio"
    traits: dict[str, Any] = {"part": plan.name, "is_effect": True, "ratio": ratio}
    no_offsets, rates, swept = [ZERO] * builder.n_classes, [], []
    for index, cause in enumerate(plan.causes or [""]):
        offsets, slope = _class_offsets(builder, plan, cause, traits)
        prefix = dotted(plan.prefix, cause)
        own, shared = builder.coefficients(prefix, plan.covariates, no_offsets, **traits)
        rows = [[offset, *times(row[1:])] for offset, row in zip(offsets, own, strict=True)]
        joined = Associations(builder, plan, cause, slope, traits)
        common, random = times(shared), []
        if plan.followed:
            random = joined.current(rows, common)
        elif plan.association == "shared":
            random = [joined.shared()]
        builder.block("hazard", index, [], rows, common)
        for coefficients, effects in zip(random, plan.random_terms.values(), strict=True):
            positions = builder.extend_block(coefficients)
            common += coefficients
            if any(series.is_gaussian for series, _ in effects):
                builder.directions.append(positions)
        swept += [(rows, common)] if plan.is_moving else []
        for pieces in plan.pieces[index : index + 1]:
            n_baselines = builder.n_classes if plan.class_effect == "separate" else 1
            keys = (f"rate {index} {number}" for number in range(1, n_baselines + 1))
            baselines = [times(list(_log_rates(builder, key, pieces))) for key in keys]
            rates.append(baselines * (builder.n_classes // n_baselines))
    for index, rows in enumerate(rates, plan.n_causes):
        builder.block("hazard", index, [], rows, [])
    for index, (rows, common) in enumerate(swept):
        builder.block("accumulated", index, [], rows, common)


def _log_rates(builder: SpaceBuilder, key: str, pieces: Pieces) -> Iterator[int]:
    for piece, log_rate in enumerate(pieces.log_rates):
        yield (rate := builder.coordinate(f"{key} {piece}", log_rate))
        builder.at_least({rate: 1.0}, log_rate - _EMPTY_PIECE)


def _class_offsets(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, traits: dict[str, Any]
) -> tuple[list[Local], int | None]:
    """Each class's offset, and the coordinate of delta0 if the classes or the trait need one."""
    n_classes, slope = builder.n_classes, None
    if any(s.is_trait for s in plan.followed) or (n_classes > 1 and plan.class_effect == "linear"):
        thetas = builder.series[TRAIT].offsets
        slope = builder.parameter(dotted("delta0", cause), multiplier=True, **traits)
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
                is_class_ratio=True,
                labelled=True,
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
