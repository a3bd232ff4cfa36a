"""The parameters of survival: their names, their constraints, and the blocks they feed."""

from collections.abc import Iterator
from typing import Any

from semimix_cli.latent.space_builder import SpaceBuilder, times
from semimix_cli.latent.structure import ZERO
from semimix_cli.outcomes.survival.plan import Pieces, SurvivalPlan
from semimix_cli.words import dotted

# A class may have no event in a piece; its log rate then rests this far below the pooled one.
_EMPTY_PIECE = 12.0


def lay_out(plan: SurvivalPlan, builder: SpaceBuilder) -> None:
    """A block for each cause's predictor, and then one for each cause's log rates, if any."""
    ratio = "hazard ratio" if plan.link == "hazards" else "odds ratio"
    traits = {"part": plan.name, "is_effect": True, "ratio": ratio}
    no_offsets, rates = [ZERO] * builder.n_classes, []
    for index, cause in enumerate(plan.causes or [""]):
        offsets = _class_offsets(builder, plan, cause, builder.traits or no_offsets, traits)
        prefix = dotted(plan.prefix, cause)
        own, shared = builder.coefficients(prefix, plan.covariates, no_offsets, **traits)
        rows = [[offset, *times(row[1:])] for offset, row in zip(offsets, own, strict=True)]
        builder.block("hazard", index, [], rows, times(shared))
        for pieces in plan.pieces[index : index + 1]:
            keys = (f"rate {index} {number}" for number in range(1, builder.n_classes + 1))
            rates.append([times(list(_log_rates(builder, key, pieces))) for key in keys])
    for index, rows in enumerate(rates, plan.n_causes):
        builder.block("hazard", index, [], rows, [])


def _log_rates(builder: SpaceBuilder, key: str, pieces: Pieces) -> Iterator[int]:
    for piece, log_rate in enumerate(pieces.log_rates):
        yield (rate := builder.coordinate(f"{key} {piece}", log_rate))
        builder.at_least({rate: 1.0}, log_rate - _EMPTY_PIECE)


def _class_offsets(
    builder: SpaceBuilder, plan: SurvivalPlan, cause: str, thetas: list[int], traits: dict[str, Any]
) -> list[tuple[int, int]]:
    n_classes = len(thetas)
    if n_classes == 1 or plan.class_effect not in ("linear", "free"):
        return times([ZERO] * n_classes)
    if plan.class_effect == "linear":
        slope = builder.parameter(dotted("delta0", cause), multiplier=True, **traits)
        offsets, at_origin = times(thetas, slope), [{theta: 1.0} for theta in thetas]
    else:
        names = [dotted("log_hr", cause, number) for number in range(2, n_classes + 1)]
        offsets = times([ZERO, *map(builder.coordinate, names)])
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
