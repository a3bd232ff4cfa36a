"""Markers as an outcome."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from semimix_cli.checks.examined import Examined
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.space import Space
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.factor import Factor
from semimix_cli.outcomes.markers import checks, figures, prediction
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.drawer import MarkersDrawer
from semimix_cli.outcomes.markers.factor import MarkersFactor
from semimix_cli.outcomes.markers.plan import MarkerPlan, MarkersPlan
from semimix_cli.outcomes.markers.section import MarkersSpec
from semimix_cli.outcomes.outcome import Outcome
from semimix_cli.output.report.page import Block
from semimix_cli.prediction.averages import Scenario
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import in_words
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import Term
from semimix_cli.words import in_prose


class MarkersOutcome(MarkersPlan, Outcome):
    noun, drawer = MarkersSpec.noun, MarkersDrawer
    meanings = {
        "mean": "a marker's intercept, or a covariate's shift of it, on the modelled scale",
        "sigma": "the standard deviation of a measurement's error",
        "transform": "the shape of an estimated transformation, which is none where all are 0",
    }
    checks = checks.checks
    predict = prediction.predict

    def factor(self, blueprint: Blueprint, dataset: Dataset) -> Factor:
        return MarkersFactor(self, dataset.of(Markers), dataset.weights)

    def average(self, scenario: Scenario) -> prediction.MarkerMean:
        return prediction.MarkerMean(self, scenario)

    @property
    def settled(self) -> dict[str, Any]:
        return {"marker_effects": {marker.name: marker.random for marker in self.markers}}

    def written_out(self, spec: Spec, but: Collection[str]) -> Spec:
        section = spec.of(MarkersSpec)
        terms = [list(map(Term, marker.random)) or "none" for marker in self.markers]
        columns = {
            name: own.model_copy(update={"random": random}) if stated.random is None else own
            for (name, own), stated, random in zip(
                section.columns.items(), section.each, terms, strict=True
            )
        }
        return spec.setting({f"{self.name}.columns": columns})

    def unstated_values(self, space: Space) -> dict[str, float]:
        return {name: 0.0 for name in space.quantities if name.startswith("transform.")}

    def words(self, spec: Spec) -> Iterator[str]:
        for marker in self.markers:
            yield _words(marker)
        if any(marker.random for marker in self.markers):
            yield "All the random effects are jointly normal, with an unstructured covariance."
        yield "Missing measurements are taken as missing at random."

    def report(self, examined: Examined, coding: Coding) -> dict[str, Iterable[Block]]:
        return {"Markers": figures.blocks(examined, coding)}


def _words(marker: MarkerPlan) -> str:
    what = {
        "none": "The marker {}",
        "log": "The logarithm of {}",
        "sqrt": "The square root of {}",
        "spline": "An estimated monotone cubic spline of {}",
    }[marker.transform.kind].format(marker.name)
    model = marker.family.model if marker.family else "normal linear"
    covariates = f" in {in_words(marker.series.covariates)}" if marker.series.covariates else ""
    slopes = f" and slope in {in_prose(marker.random[1:])}" if marker.random[1:] else ""
    own = f", with a random intercept{slopes}" if marker.random else ""
    return f"{what} follows a {model} model{covariates}{own}."


OUTCOME = MarkersOutcome
