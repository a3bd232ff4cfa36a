"""The model of the answers without its data, and its parameters."""

from functools import cache
from typing import Self

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.blueprint import OutcomePlan
from semimix_cli.latent.space_builder import Linear, SpaceBuilder, times, uncentring
from semimix_cli.latent.structure import ONE, ZERO
from semimix_cli.outcomes.answers.data import Items, Scale
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.records import Record
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import Origins, plan_covariates
from semimix_cli.words import dotted


class ScalePlan(Record):
    name: str
    items: list[str]
    levels: list[str]
    counts: list[int]  # of the answers at each level
    direction: float  # 1, or -1 when the scale seems to run against the first


class ItemsPlan(OutcomePlan):
    name = ItemsSpec.name
    scales: list[ScalePlan]

    @classmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins) -> Self:
        items, scales = dataset.of(Items), []
        excess = cache(lambda index: _excess(items.scales[index], items.subject, dataset.n_rows))
        for index, scale in enumerate(items.scales):
            counts = [np.count_nonzero(scale.answers == k) for k in range(len(scale.levels))]
            scales.append(
                ScalePlan(
                    name=scale.name,
                    items=list(scale.items),
                    levels=list(scale.levels),
                    counts=list(map(int, counts)),
                    direction=-1.0 if index and excess(index) @ excess(0) < 0 else 1.0,
                )
            )
        return cls(scales=scales, covariates=plan_covariates(items.design, origins))

    def lay_out(self, builder: SpaceBuilder) -> None:
        n_classes = builder.n_classes
        builder.traits = thetas = [ZERO] + [
            builder.parameter(
                f"theta.{number}", part="items", testable=False, labelled=True, lower=0.0
            )
            for number in range(2, n_classes + 1)
        ]
        builder.rising(thetas, orders=True)
        own, shared = builder.coefficients(
            "effect", self.covariates, thetas, part="items", is_effect=True
        )
        builder.multiplied += [index for row in (*own, shared) for index in row if index != ZERO]
        trait_varies = n_classes > 1 or bool(self.covariates)
        for index, scale in enumerate(self.scales):
            loading = ONE
            if index and trait_varies:
                name = dotted("loading", scale.name)
                loading = builder.parameter(name, scale.direction, multiplier=True, part="items")
            shift = uncentring(self.covariates, shared)
            leading = _scale(builder, scale, loading, shift, trait_varies)
            builder.block(
                "scale",
                index,
                leading,
                [times(row, loading) for row in own],
                times(shared, loading),
            )


def _scale(
    builder: SpaceBuilder, scale: ScalePlan, loading: int, shift: Linear, trait_varies: bool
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
    return times([*intercepts, *scores, *locations])


def _excess(scale: Scale, subject: Integers, n_rows: int) -> Floats:
    """By how many levels each subject's answers exceed the scale's mean, in all."""
    given = scale.answers >= 0
    totals = np.where(given, scale.answers, 0).sum(axis=0)
    counts = given.sum(axis=0)
    return sums_by(subject, totals - counts * (totals.sum() / counts.sum()), n_rows)
