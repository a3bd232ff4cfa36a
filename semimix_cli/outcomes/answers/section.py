"""The `items` section of a spec, and which of its keys go together."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from semimix_cli import limits
from semimix_cli.spec.faults import random_faults, refused, repeated, term_faults, within
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import (
    ONE_OR_MORE,
    Faults,
    Name,
    Names,
    RandomTerms,
    Section,
    Terms,
    as_names_or_none,
    key,
    slope_terms,
)
from semimix_cli.terms.term import Term, columns_in
from semimix_cli.words import ALWAYS_MISSING, fold, listed


class ScaleSpec(Section):
    columns: Names = key(..., "The items of this scale.")
    levels: Names = key(..., "Their possible answers, in order.")


class ItemsSpec(VisitsSection):
    name = "items"
    about = "Ordinal answers."
    noun, predicted, blank, has_trait = "answers", "responses", -1, True
    model_keys = (
        "columns",
        "levels",
        "scales",
        "reverse",
        "random",
        "loadings",
        "by_item",
        *VisitsSection.visit_keys,
    )

    columns: Names | None = key(None, "The items.")
    levels: Names | None = key(None, "Their possible answers, in order.")
    reverse: Annotated[
        Literal["none"] | list[Name], BeforeValidator(as_names_or_none), ONE_OR_MORE
    ] = key([], "Items worded the other way round; none insists that there are none.")
    scales: dict[Name, ScaleSpec] | None = key(None, "Named groups of items with their levels.")
    random: RandomTerms = key(
        None, "Each subject's own intercept and slopes, as [intercept, year]; or none."
    )
    loadings: Literal["by_scale", "by_item"] = key(
        "by_scale", "Whether each scale or each item follows the trait at its own rate."
    )
    by_item: dict[Name, Terms] = key({}, "Covariates with an effect on one item, as {q3: [sex]}.")

    @property
    def all_scales(self) -> dict[str, ScaleSpec]:
        """The scales; plain `columns` and `levels` are one scale with an empty name."""
        return self.scales or {"": ScaleSpec(columns=self.columns or [], levels=self.levels or [])}

    @property
    def reversed_items(self) -> list[str]:
        return [] if self.reverse == "none" else self.reverse

    @property
    def all_items(self) -> list[str]:
        return [item for scale in self.all_scales.values() for item in scale.columns]

    @property
    def averaged(self) -> list[str]:
        return [name or self.name for name in self.all_scales]

    @property
    def other_terms(self) -> dict[str, list[Term]]:
        return {"random": slope_terms(self.random)} | {
            f"by_item.{item}": t for item, t in self.by_item.items()
        }

    @property
    def moving_terms(self) -> list[list[Term]]:
        return [self.covariates, slope_terms(self.random)]

    @property
    def may_have_effects(self) -> bool:
        return bool(self.covariates) if self.random is None else self.random != "none"

    def faults(self, spec: Spec) -> Faults:
        yield from within(self.name, _scales(spec, self))
        yield from within(self.name, _effects(spec, self))


def _scales(spec: Spec, items: ItemsSpec) -> Faults:
    if items.scales:
        yield from refused(items, ("columns", "levels"), "cannot stand beside scales")
    missing = set(map(fold, [*ALWAYS_MISSING, *spec.missing, *items.missing]))
    for name, scale in items.all_scales.items():
        prefix = f"scales.{name}." if name else ""
        if not scale.columns:
            yield f"{prefix}columns", "is required. List the items."
        if not 2 <= len(scale.levels) <= limits.ITEM_LEVELS:
            yield f"{prefix}levels", f"needs 2 to {limits.ITEM_LEVELS} answers, listed in order."
        yield from repeated(f"{prefix}levels", map(fold, scale.levels))
        if absent := [level for level in scale.levels if fold(level) in missing]:
            yield f"{prefix}levels", f"lists {listed(absent)}, which means missing. Remove it."
    key = "scales" if items.scales else "columns"
    yield from repeated(key, items.all_items)
    yield from repeated("reverse", items.reversed_items)
    if strangers := [item for item in items.reversed_items if item not in items.all_items]:
        yield "reverse", f"names {listed(strangers)}. List only items."
    if len(items.all_items) > limits.ITEMS:
        yield key, f"has {len(items.all_items)} items. The limit is {limits.ITEMS}."
    if leaked := sorted(set(columns_in(items.terms)) & set(items.all_items)):
        yield "covariates", f"names the item {listed(leaked)}. Remove it."


def _effects(spec: Spec, items: ItemsSpec) -> Faults:
    yield from random_faults(spec, items.random)
    for item, terms in items.by_item.items():
        yield from ((f"by_item.{item}", message) for _, message in term_faults(spec, terms, []))
    if strangers := [item for item in items.by_item if item not in items.all_items]:
        yield "by_item", f"names {listed(strangers)}. List only items."
    if (
        items.loadings == "by_item"
        and spec.classes == 1
        and not (items.may_have_effects or items.covariates)
    ):
        yield "loadings", "needs a trait that varies: classes, covariates or random effects."
