"""Ordinal answers as an outcome."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers, sample
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import BY_PROBABILITY, Groups
from semimix_cli.checks.trajectories import Trajectory, trajectory_figures
from semimix_cli.data.completion import group_visits
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.space import Space
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.answers import checks, prediction
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.drawer import AnswersDrawer
from semimix_cli.outcomes.answers.factor import AnswersFactor
from semimix_cli.outcomes.answers.figures import answer_figures
from semimix_cli.outcomes.answers.levels import scale_probabilities
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.residuals import scale_profile, visits_by_trait
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.outcomes.answers.sum_score import SumScore
from semimix_cli.outcomes.outcome import Outcome
from semimix_cli.output.report.page import Block, Text
from semimix_cli.prediction.averages import Scenario
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import in_words
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import Term
from semimix_cli.words import counted, in_prose

_RARE_LEVEL = 5  # answers
_MOST_SUBJECTS = 5000  # that are compared with a fit that has random effects
_MOST_SCALES = 8  # that are drawn


class AnswersOutcome(ItemsPlan, Outcome):
    noun = "answers"
    drawer = AnswersDrawer
    later_keys = ("random", "reverse", "time_origin", "slopes", "loadings", "by_item")
    meanings = {
        "theta": "a class's trait, which is 0 in class 1",
        "effect": "a covariate's shift of the trait",
        "by_item": "a covariate's further shift of one item",
        "loading": "how a scale or item follows the trait, which is 1 for the first",
        "a": "a level's intercept",
        "phi": "a level's score, from 0 for the first to 1 for the last",
        "b": "an item's location, which is 0 for a scale's first",
    }

    checks = checks.checks
    predict = prediction.predict

    def factor(self, blueprint: Blueprint, dataset: Dataset) -> Factor:
        return AnswersFactor(
            self, dataset.of(Items), dataset.weights, not blueprint.has_classes_alone
        )

    def average(self, scenario: Scenario) -> SumScore:
        return SumScore(self, scenario)

    @property
    def settled(self) -> dict[str, Any]:
        return {"random": list(map(Term, self.random)) or "none"}

    def unstated_values(self, space: Space) -> dict[str, float]:
        """What describes the items alone need not be stated."""
        usual = space.shown(space.initial)
        scores = {name: value for name, value in usual.items() if name.startswith("phi.")}
        return scores | {name: 0.0 for name in usual if name.startswith(("a.", "b."))}

    def notices(self) -> Iterator[Notice]:
        for scale in (scale for scale in self.scales if len(scale.levels) > 2):
            for end in (end for end in (0, -1) if scale.counts[end] < _RARE_LEVEL):
                yield Notice(
                    code="rare_level",
                    message=f"Level {scale.levels[end]} of {scale.name or 'the items'} was given "
                    f"only {scale.counts[end]} times. The end levels set the scale of every item "
                    "parameter, so these are poorly determined. Merge it with its neighbour.",
                )

    def words(self, spec: Spec) -> Iterator[str]:
        items = counted(sum(len(scale.items) for scale in self.scales), "ordinal items")
        scales = f" on {len(self.scales)} scales" if len(self.scales) > 1 else ""
        yield f"The answers to {items}{scales} follow an ordered stereotype model."
        if self.covariates:
            yield f"The trait behind them is shifted by {in_words(self.covariates)}."
        given = "the class" if spec.classes > 1 else "the covariates"
        if self.random:
            slopes = f" and slope in {in_prose(self.random[1:])}" if self.slopes else ""
            yield (
                f"Each subject has their own intercept{slopes} on the trait. These random effects "
                "are normal, and are integrated out by adaptive Gauss-Hermite quadrature."
            )
            given += " and the random effects"
        if self.loadings == "by_item":
            yield "Each item has its own loading."
        for item, covariates in self.by_item.items():
            yield f"The item {item} is also shifted by {in_words(covariates)}."
        yield (
            f"Answers are independent given {given}, "
            "and missing ones are taken as missing at random."
        )
        if reverse := spec.of(ItemsSpec).reversed_items:
            yield f"The levels of {in_prose(reverse)} are reversed."

    def report(self, examined: Examined, coding: Coding) -> dict[str, Iterable[Block]]:
        return {"Answers": self._comparisons(examined, coding)}

    def _trajectory(self, items: Items, index: int) -> Trajectory:
        """Of the level's number, over one scale's items."""

        def means(population: Population, is_rough: bool, visits: Integers) -> Floats:
            latent, design = population.blueprint.latent, self.columns_of(items).take(visits)
            latent = latent.for_residuals() if is_rough else latent.for_predictions()
            states = latent.states(len(visits))
            chances = scale_probabilities(population, index, design, states).mean(axis=1)
            levels = np.tensordot(np.arange(1.0, len(chances) + 1), chances, 1)
            return states.collapse(levels * np.exp(states.log_weights))

        scale, key = items.scales[index], f"trajectories-{index + 1}"
        totals = (scale.answers + 1.0).sum(axis=0)
        counts = (scale.answers >= 0).sum(axis=0, dtype=float)
        return Trajectory(
            items, totals, counts, means, key, scale.name, "Mean level (1 is the lowest)"
        )

    def _comparisons(self, examined: Examined, coding: Coding) -> Iterator[Block]:
        population, dataset = examined.population, examined.dataset
        rows = sample(dataset.n_rows, _MOST_SUBJECTS if self.random else dataset.n_rows)
        dataset, (states, posteriors) = dataset.take(rows), examined.states(rows)
        items, section, note = dataset.of(Items), examined.spec.of(ItemsSpec), ""
        if population.n_classes > 1:
            groups = Groups(
                population.blueprint.classes.titles, states.collapse(posteriors)[:, items.subject]
            )
            note = BY_PROBABILITY
        elif len((groups := visits_by_trait(population, self.columns_of(items))).names) > 1:
            note = "The groups are made by the covariates' fitted effect."
        if self.random:
            note += " The fit takes each subject's random effects from their own answers."
        note = " ".join([note, *examined.sample_notes(rows)])
        visits, clock = group_visits(items), section.time_name or "visit"
        if reverse := section.reversed_items:
            note += f" The levels of {', '.join(reverse)} are reversed, as they were fitted."
        for index in range(min(len(items.scales), _MOST_SCALES)):
            if self.random:
                classes, trajectory = states.collapse(posteriors), self._trajectory(items, index)
                yield from trajectory_figures(examined, dataset, coding, classes, trajectory)
            profile = scale_profile(population, dataset, states, posteriors, index, groups, visits)
            yield from answer_figures(profile, index + 1, f"Visit ({clock})", note)
        if len(items.scales) > _MOST_SCALES:
            yield Text(f"The first {_MOST_SCALES} of {len(items.scales)} scales are drawn.")


OUTCOME = AnswersOutcome
