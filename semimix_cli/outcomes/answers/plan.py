"""The model of the answers without its data, and its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, Literal, Self

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Visits
from semimix_cli.latent.blueprint import OutcomePlan
from semimix_cli.latent.series import Series
from semimix_cli.latent.space_builder import Linear, Local, SpaceBuilder, times, uncentring
from semimix_cli.latent.structure import ONE, ZERO
from semimix_cli.outcomes.answers.data import Items, Scale
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.records import Record
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import slope_terms
from semimix_cli.terms.covariates import Covariate, Origins, plan_covariates
from semimix_cli.terms.design import Design
from semimix_cli.words import TRAIT, dotted


class ScalePlan(Record):
    name: str
    items: list[str]
    levels: list[str]
    counts: list[int]  # of the answers at each level
    direction: float  # 1, or -1 when the scale seems to run against the first


@dataclass(frozen=True)
class ItemGroup:
    """Items of one scale that have one linear predictor, and so one part of the likelihood."""

    scale: int
    items: list[int]  # within the scale
    covariates: list[Covariate]


class ItemsPlan(OutcomePlan):
    name = ItemsSpec.name
    scales: list[ScalePlan]
    random: list[str] = []  # the terms, as a spec states them
    slopes: list[Covariate] | None = None  # their columns but for the intercept; None without them
    loadings: Literal["by_scale", "by_item"] = "by_scale"
    by_item: dict[str, list[Covariate]] = {}

    @property
    def trait(self) -> Series:
        return Series(name=TRAIT, section=self.name, covariates=self.covariates, slopes=self.slopes)

    @property
    def measures(self) -> list[Series]:
        return [self.trait]

    @property
    def columns(self) -> list[Covariate]:
        return list(chain(super().columns, *self.by_item.values()))

    def columns_of(self, items: Visits) -> Design:
        names, columns = tuple(dict.fromkeys(c.name for c in self.columns)), items.columns
        if names == columns.names:
            return columns
        return Design(names, columns.values[[columns.names.index(name) for name in names]])

    @property
    def groups(self) -> list[ItemGroup]:
        groups = []
        for index, scale in enumerate(self.scales):
            apart = [self.loadings == "by_item" or item in self.by_item for item in scale.items]
            if together := [j for j, is_apart in enumerate(apart) if not is_apart]:
                groups.append(ItemGroup(index, together, self.covariates))
            for j in (j for j, is_apart in enumerate(apart) if is_apart):
                groups.append(
                    ItemGroup(index, [j], self.covariates + self.by_item.get(scale.items[j], []))
                )
        return groups

    @classmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins, earlier: list[Series]) -> Self:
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
        section = spec.of(ItemsSpec)
        random, slopes = _random(spec, items)
        return cls(
            scales=scales,
            covariates=plan_covariates(items.design, origins),
            random=random,
            slopes=plan_covariates(slopes, {}) if random else None,
            loadings=section.loadings,
            by_item={item: _uncentred(items.others[f"by_item.{item}"]) for item in section.by_item},
        )

    def lay_out(self, builder: SpaceBuilder) -> None:
        traits: dict[str, Any] = {
            "part": self.name,
            "testable": False,
            "labelled": True,
            "lower": 0.0,
        }
        numbers = range(2, builder.n_classes + 1)
        thetas = [ZERO, *(builder.parameter(f"theta.{number}", **traits) for number in numbers)]
        builder.rising(thetas, orders=True)
        trait = self.trait.lay_out(builder, "effect", thetas)
        builder.multiplied += [i for row in (*trait.own, trait.shared) for i in row if i != ZERO]
        varies = builder.n_classes > 1 or bool(self.covariates or self.random)
        shift, groups = uncentring(self.covariates, trait.shared), list(enumerate(self.groups))
        for index, scale in enumerate(self.scales):
            loadings = self._loadings(builder, index) if varies else [ONE] * len(scale.items)
            levels = _levels(builder, scale, loadings[0], shift, varies)
            locations = [ZERO, *_locations(builder, scale, loadings, shift)]
            for number, group in (pair for pair in groups if pair[1].scale == index):
                first, *others = group.items
                loading, location = loadings[first], locations[first]
                gaps: list[Local] = [[(locations[j], ONE, 1), (location, ONE, -1)] for j in others]
                own = [times(row, loading) for row in trait.own]
                for row in own:
                    row[0].append((location, ONE, 1))
                item = scale.items[first]
                alone = [
                    builder.coefficient(
                        dotted("by_item", item, c.name), c, part=self.name, is_effect=True
                    )
                    for c in self.by_item.get(item, [])
                ]
                shared = [*times(trait.shared, loading), *times(alone), *times(trait.root, loading)]
                builder.block("scale", number, [*levels, *gaps], own, shared)

    def _loadings(self, builder: SpaceBuilder, index: int) -> list[int]:
        """Each item's. The first of all is 1."""
        scale = self.scales[index]
        names = scale.items if self.loadings == "by_item" else [scale.name]
        loadings = [
            builder.parameter(
                dotted("loading", name), scale.direction, multiplier=True, part=self.name
            )
            if index or position
            else ONE
            for position, name in enumerate(names)
        ]
        return loadings * (len(scale.items) // len(names))


def _locations(
    builder: SpaceBuilder, scale: ScalePlan, loadings: list[int], shift: Linear
) -> Iterator[int]:
    """The b of each item after the first."""
    for item, loading in zip(scale.items[1:], loadings[1:], strict=True):
        yield (location := builder.coordinate(name := dotted("b", item)))
        steeper = {loading: 1.0, loadings[0]: -1.0}
        centred = {"factors": [steeper, shift]} if shift and loading != loadings[0] else {}
        builder.report(
            name, {location: 1.0}, part="items", labelled=loading != loadings[0], **centred
        )


def _levels(
    builder: SpaceBuilder, scale: ScalePlan, loading: int, shift: Linear, trait_varies: bool
) -> list[Local]:
    """The scale's a and phi, less those that are fixed at 0 or 1."""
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
    return times([*intercepts, *scores])


def _uncentred(design: Design) -> list[Covariate]:
    """So that an item's b stays its location where these covariates are zero."""
    return [
        Covariate(name=name, centre=0.0, spread=float(np.abs(column).max()) or 1.0, term=term)
        for name, column, term in zip(design.names, design.values, design.terms, strict=True)
    ]


def _random(spec: Spec, items: Items) -> tuple[list[str], Design]:
    """The random terms, as stated or by default, and the columns of the slopes."""
    section, slopes = spec.of(ItemsSpec), items.others["random"]
    if section.random is not None:
        return (
            [] if section.random == "none" else ["intercept", *slope_terms(section.random)]
        ), slopes
    if not section.covariates or sums_by(items.subject, items.given.sum(axis=0)).max() < 2:
        return [], slopes
    time = items.usual_slope(spec, np.ones(len(items.subject), bool))
    return ["intercept", *time.names], time


def _excess(scale: Scale, subject: Integers, n_rows: int) -> Floats:
    """By how many levels each subject's answers exceed the scale's mean, in all."""
    given = scale.answers >= 0
    totals = np.where(given, scale.answers, 0).sum(axis=0)
    counts = given.sum(axis=0)
    return sums_by(subject, totals - counts * (totals.sum() / counts.sum()), n_rows)
