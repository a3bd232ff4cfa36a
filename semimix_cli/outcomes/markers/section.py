"""The `markers` section of a spec, and which of its keys go together."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from semimix_cli import limits
from semimix_cli.families import FAMILY_NAMES
from semimix_cli.spec.estimands import EstimandSpec
from semimix_cli.spec.faults import random_faults, term_faults, within
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import (
    NAMES_OR_OPTIONS,
    Faults,
    Name,
    RandomTerms,
    Section,
    Terms,
    key,
    slope_terms,
)
from semimix_cli.terms.term import Term, columns_in
from semimix_cli.words import TRAIT, listed, quoted

GAUSSIAN = "gaussian"
TransformName = Literal["none", "log", "sqrt", "spline"]
if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal[(GAUSSIAN, *FAMILY_NAMES)]
_FAMILY = "The distribution of a measurement."
_TRANSFORM = "What makes a Gaussian marker normal; spline is estimated."
_RANDOM = "Each subject's own intercept and slopes, as [intercept, year]; or none."


class MarkerSpec(Section):
    """One marker's keys. Those that are left out are the section's."""

    family: FamilyName | None = key(None, _FAMILY)
    transform: TransformName | None = key(None, _TRANSFORM)
    covariates: Terms | None = key(None, "Columns of either table, and interactions written a:b.")
    by_class: Terms | None = key(None, "The covariates with an effect per class.")
    random: RandomTerms = key(None, _RANDOM)


class Marker(NamedTuple):
    """What the keys of the section and of one marker come to."""

    name: str
    family: str
    transform: TransformName
    covariates: list[Term]
    by_class: list[Term]
    random: RandomTerms
    # The keys that state its covariates and its random terms, which also name their designs.
    covariates_key: str
    random_key: str


class MarkersSpec(VisitsSection):
    name = "markers"
    about = "Numbers measured at visits."
    noun, predicted, blank = "measurements", "markers", math.nan
    model_keys = ("columns", "family", "transform", "random", *VisitsSection.visit_keys)

    columns: Annotated[dict[Name, MarkerSpec], *NAMES_OR_OPTIONS] = key(
        ..., "The markers: a list, or each with keys of its own."
    )
    family: FamilyName = key(GAUSSIAN, _FAMILY)
    transform: TransformName = key("none", _TRANSFORM)
    random: RandomTerms = key(None, _RANDOM)

    @property
    def each(self) -> list[Marker]:
        return [self._marker(name, own) for name, own in self.columns.items()]

    def _marker(self, name: str, own: MarkerSpec) -> Marker:
        family = own.family or self.family
        covariates = self.covariates if own.covariates is None else own.covariates
        inherited = [term for term in self.by_class if term in covariates]
        has_own_terms = own.covariates is not None or own.by_class is not None
        return Marker(
            name,
            family,
            own.transform or (self.transform if family == GAUSSIAN else "none"),
            covariates,
            inherited if own.by_class is None else own.by_class,
            self.random if own.random is None else own.random,
            f"columns.{name}.covariates" if has_own_terms else "covariates",
            "random" if own.random is None else f"columns.{name}.random",
        )

    @property
    def all_items(self) -> list[str]:
        return list(self.columns)

    @property
    def other_terms(self) -> dict[str, list[Term]]:
        own = {marker.covariates_key: marker.covariates for marker in self.each}
        own.pop("covariates", None)
        return own | {marker.random_key: slope_terms(marker.random) for marker in self.each}

    @property
    def other_by_class(self) -> dict[str, list[Term]]:
        return {marker.covariates_key: marker.by_class for marker in self.each}

    @property
    def moving_terms(self) -> list[list[Term]]:
        return [self.covariates, *self.other_terms.values()]

    @property
    def may_have_effects(self) -> bool:
        return any(marker.random != "none" for marker in self.each)

    def estimand_faults(self, spec: Spec, estimand: EstimandSpec) -> Faults:
        yield from super().estimand_faults(spec, estimand)
        if any(
            marker.name == estimand.mean and marker.transform not in (None, "none")
            for marker in self.each
        ):
            yield "mean", "names a transformed marker. Use a contrast of its coefficients."

    def faults(self, spec: Spec) -> Faults:
        yield from within(self.name, self._own_faults(spec))

    def _own_faults(self, spec: Spec) -> Faults:
        yield from random_faults(spec, self.random)
        if not 0 < len(self.columns) <= limits.MARKERS:
            yield "columns", f"has {len(self.columns)} markers. List from 1 to {limits.MARKERS}."
        if TRAIT in self.columns:
            yield "columns", f"names {quoted(TRAIT)}, which the items' parameters use. Rename it."
        if leaked := [name for name in columns_in(self.terms) if name in self.columns]:
            yield "covariates", f"names the marker {listed(leaked)}. Remove it."
        others = (name for each in spec.visits if each is not self for name in each.all_items)
        if twice := [name for name in (spec.id, self.time, *others) if name in self.columns]:
            yield "columns", f"names {listed(map(str, twice))}, which has another role. Remove it."
        if self.covariates and all(own.covariates is not None for own in self.columns.values()):
            yield "covariates", "is not used, as every marker has its own. Remove it."
        if self.transform != "none" and all(marker.family != GAUSSIAN for marker in self.each):
            yield "transform", "is only for Gaussian markers. Remove it."
        for marker, own in zip(self.each, self.columns.values(), strict=True):
            faults = [*random_faults(spec, own.random)]
            if marker.covariates_key != "covariates":
                faults += term_faults(spec, marker.covariates, marker.by_class)
            if marker.family != GAUSSIAN and marker.transform != "none":
                faults.append(("transform", "is only for Gaussian markers. Remove it."))
            yield from within(f"columns.{marker.name}", iter(faults))
