"""The probability of each answer at the visits of new subjects."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np

from semimix_cli.arrays import Integers, find_patterns
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.probability_limits import logit_limits
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.levels import group_levels
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.prediction.conditional import ByClass, Group, Prediction
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.prediction.uncertainty import Estimates
from semimix_cli.prediction.visits import AtVisits
from semimix_cli.terms.design import Design

_VISITS = 2048  # that are worked on together


def predict(plan: ItemsPlan, setting: Setting, landmark: Landmark | None) -> Draft:
    dataset, section = setting.loaded.dataset, setting.spec.of(ItemsSpec)
    asked = AtVisits(setting, dataset.of(Items))
    subject, design = asked.visits.subject, plan.columns_of(asked.visits)
    if setting.question.given is None:
        columns = [dataset.membership.values[:, subject], design.values]
        first, pattern = find_patterns(np.concatenate(columns))
        distinct = subject[first], design.take(first)
        found = _estimates(plan, setting, asked.known, *distinct, None).take(pattern)
    else:
        found = _estimates(plan, setting, asked.known, subject, design, landmark)
    items, levels, classes = zip(
        *(
            (item, level, latent_class)
            for scale in plan.scales
            for item in scale.items
            for level in scale.levels[:: -1 if item in section.reversed_items else 1]
            for latent_class in setting.classes
        ),
        strict=True,
    )
    quantities: dict[str, list[Any]] = {"item": list(items), "level": list(levels)}
    quantities |= setting.class_column(list(classes))
    limits = [logit_limits] * len(items)
    return asked.draft("Probability of each answer", quantities, found, limits, landmark)


def _estimates(
    plan: ItemsPlan,
    setting: Setting,
    dataset: Dataset,
    subject: Integers,
    design: Design,
    landmark: Landmark | None,
) -> Estimates:
    """At visits of these subjects with these covariates: a row for each item, level and class."""
    n_answers = sum(len(scale.items) * len(scale.levels) for scale in plan.scales)
    found = Estimates.blank(n_answers * len(setting.classes), len(subject))
    width = (
        _VISITS
        * setting.population.n_classes
        // setting.population.blueprint.latent.for_predictions().states(0).size
    )
    for start in range(0, len(subject), width):
        visits = slice(start, start + width)
        group = Group(setting.population, dataset, subject[visits])
        prediction = Prediction(group, landmark.condition(group) if landmark else None)
        estimates = (
            prediction.estimate(by_class, latent_class, setting.uncertainty)
            for scale in range(len(plan.scales))
            for by_class in answer_chances(plan, group, scale, design.take(visits))
            for latent_class in setting.classes
        )
        for index, estimate in enumerate(estimates):
            found.fill(index, visits, estimate)
    return found


def answer_chances(plan: ItemsPlan, group: Group, scale: int, design: Design) -> Iterator[ByClass]:
    """By item, and then by level."""
    by_item: dict[int, list[ByClass]] = {}
    for index, predictor, levels in group_levels(group.population, design, group.states, scale):
        span = group.population.structure.block("scale", index).span
        for (place, item), level in product(
            enumerate(plan.groups[index].items), range(len(levels.phi))
        ):
            add_slopes = partial(levels.add_slopes, predictor, span, place, level)
            by_item.setdefault(item, []).append(
                ByClass(levels.probabilities[level, place], None, add_slopes)
            )
    return chain(*(by_item[item] for item in sorted(by_item)))
