"""Survival as an outcome: where each of its jobs is done."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any, Self

from semimix_cli.arrays import Floats
from semimix_cli.checks.examined import Examined
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.errors import InputError
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.model import Model
from semimix_cli.latent.population import Population
from semimix_cli.latent.series import Series
from semimix_cli.latent.states import States
from semimix_cli.outcomes.outcome import Outcome
from semimix_cli.outcomes.survival import faint, layout, results, varying, words
from semimix_cli.outcomes.survival.at_risk import unobserved_spans
from semimix_cli.outcomes.survival.checks import proportionality
from semimix_cli.outcomes.survival.checks.comparisons import comparisons
from semimix_cli.outcomes.survival.checks.kaplan_meier import kaplan_meier
from semimix_cli.outcomes.survival.cox.partial import PartialLikelihood
from semimix_cli.outcomes.survival.cure import before_plateau, find_plateau, without_later_events
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.drawing.drawer import SurvivalDrawer
from semimix_cli.outcomes.survival.grouping import has_tied_events
from semimix_cli.outcomes.survival.hazards import Hazards, baseline_kind
from semimix_cli.outcomes.survival.interval.likelihood import IntervalLikelihood
from semimix_cli.outcomes.survival.pieces.knots import choose_pieces
from semimix_cli.outcomes.survival.plan import ClassEffect, SurvivalPlan
from semimix_cli.outcomes.survival.prediction import draft as prediction
from semimix_cli.outcomes.survival.prediction import standardised, targets
from semimix_cli.outcomes.survival.section import KnotsSpec, SurvivalSpec
from semimix_cli.outcomes.survival.steps import robust
from semimix_cli.output.report.page import Block
from semimix_cli.records import Ties
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import Origins, plan_covariates
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import Term


class SurvivalOutcome(SurvivalPlan, Outcome):
    noun, meanings, drawer = "event times", words.MEANINGS, SurvivalDrawer
    later_keys = (
        "cured_after",
        "plateau",
        "unobserved",
        "association",
        "series",
        "faint",
        "is_scaled",
        "timings",
        "time_varying",
    )

    lay_out = layout.lay_out
    baseline_to_keep = robust.to_keep
    directions = results.directions
    checks = proportionality.checks
    predict, landmark = prediction.predict, prediction.landmark
    risks = targets.risks
    average = standardised.average
    simplified = faint.simplified
    notices = words.notices
    words = words.words

    @classmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins, earlier: list[Series]) -> Self:
        section, survival = spec.of(SurvivalSpec), dataset.of(Survival)
        class_effect: ClassEffect = section.effect_of_classes(spec) if spec.classes > 1 else "none"
        series = [each for each in earlier if each.effects]
        if (
            spec.visits
            and not series
            and (spec.classes == 1 or section.association in ("shared", "current"))
        ):
            raise InputError(
                "No subject has several visits, so there are no random effects to join them to "
                "survival. Use `classes: 2` or more, without survival.association."
            )
        plateau, pieces = None, []
        if spec.model == "cure":
            class_effect, plateau = "immune", find_plateau(dataset, survival, section.cured_after)
        is_inspected = survival.censoring != "right" and not section.has_turnbulls_baseline(spec)
        if is_inspected or class_effect == "separate":
            fitted = before_plateau(survival, plateau) if plateau else survival
            count = spec.classes if class_effect == "separate" else 1
            pieces = [
                choose_pieces(fitted, dataset.weights, c, count) for c in range(survival.n_causes)
            ]
        timings = varying.timings_of(section, survival, dataset.frequency)
        covariates = plan_covariates(survival.design, origins, class_effect != "linear")
        return cls(
            link="odds" if spec.model == "proportional_odds" else "hazards",
            censoring=survival.censoring,
            class_effect=class_effect,
            ties=_ties(spec, survival, dataset.frequency),
            prefix="delta1" if spec.model == "joint" else "beta",
            covariates=varying.spread(covariates, survival.design, timings),
            timings=timings,
            causes=list(survival.causes),
            strata=list(survival.strata_names),
            pieces=pieces,
            plateau=plateau,
            unobserved=unobserved_spans(survival),
            association=section.association or ("shared" if series else "classes"),
            series=series,
            is_scaled=not any(name.startswith("association.") for name in spec.fit.fixed),
        )

    def own_model(self, blueprint: Blueprint) -> type[Model] | None:
        if self.censoring != "right":
            return None if self.pieces else IntervalLikelihood
        is_cox = (
            self.class_effect == "none" and self.link == "hazards" and len(blueprint.outcomes) == 1
        )
        is_partial = self.ties == "efron" or (self.ties == "breslow" and not self.causes)
        return PartialLikelihood if is_cox and is_partial and not self.degree else None

    def as_fitted(self, dataset: Dataset) -> Dataset:
        if self.plateau is not None:
            dataset = dataset.having(without_later_events(dataset.of(Survival), self.plateau))
        if not dataset.of(Survival).event.any():
            raise UndefinedError  # a resample or a subsample can miss every event
        return dataset

    def factor(self, blueprint: Blueprint, dataset: Dataset) -> Factor:
        return baseline_kind(self).factor(
            self, dataset.of(Survival), dataset.weights, blueprint.nodes
        )

    def log_entered(self, population: Population, dataset: Dataset, states: States) -> Floats:
        return -Hazards(population).at_entry(dataset.of(Survival), states).sum(axis=0)

    @property
    def settled(self) -> dict[str, Any]:
        ties = {"ties": self.ties} if self.censoring == "right" else {}
        return ties | ({"association": self.association} if self.series else {})

    def written_out(self, spec: Spec, but: Collection[str]) -> Spec:
        knots = {Term(t.term): KnotsSpec(spline=t.times) for t in self.timings if t.is_spline}
        stated = spec.of(SurvivalSpec).time_varying | knots
        return super().written_out(
            spec.setting({f"{self.name}.time_varying": stated}) if knots else spec, but
        )

    def results(self, examined: Examined) -> dict[str, Any]:
        end = float(examined.dataset.of(Survival).last_seen.max())
        return {"baseline": list(results.curves(Hazards(examined.population), end))}

    def report(self, examined: Examined, coding: Coding) -> dict[str, Iterable[Block]]:
        figures = (
            kaplan_meier(examined, coding),
            varying.figures(self, examined),
            comparisons(self, examined, coding),
        )
        return {"Survival": chain(*figures)}


def _ties(spec: Spec, survival: Survival, frequency: Floats | None) -> Ties:
    section = spec.of(SurvivalSpec)
    if section.has_partial_likelihood(spec):
        return section.ties or "efron"
    if survival.censoring != "right":
        return "breslow"
    return section.ties or ("grouped" if has_tied_events(survival, frequency) else "breslow")


OUTCOME = SurvivalOutcome
