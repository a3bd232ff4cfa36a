"""The probability of each answer at the visits of new subjects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.errors import InputError
from semimix_cli.inference.probability_limits import logit_limits
from semimix_cli.outcomes.answers.counts import find_patterns
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.levels import group_levels
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.prediction.conditional import ByClass, Group, Prediction
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.history import visits_until
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.prediction.uncertainty import Estimates
from semimix_cli.records import Notice
from semimix_cli.terms.design import Design
from semimix_cli.terms.term import columns_in
from semimix_cli.words import counted, listed

_VISITS = 2048  # that are worked on together


def predict(plan: ItemsPlan, setting: Setting, landmark: Landmark | None) -> Draft:
    """With a landmark the classes are weighted by survival to then and by the answers so far, and
    otherwise by the membership covariates alone."""
    dataset, given, section = (
        setting.loaded.dataset,
        setting.question.given,
        setting.spec.of(ItemsSpec),
    )
    visits, notices = _visits(section, dataset)
    units = {name: ids[visits.subject] for name, ids in setting.loaded.id_column.items()}
    if visits.time is not None:
        labels = np.array(visits.time_labels, dtype=object)
        units["visit"] = labels[visits.time.astype(int)] if len(labels) else visits.time
    flagged, notes, design = {}, [], plan.columns_of(visits)
    if dataset.follow_up is not None:
        notes.append(f"As if every subject stayed alive to answer after time {given or 0:g}.")
    if landmark is None or given is None:
        title = "Probability of each answer, from the covariates"
        columns = [dataset.membership.values[:, visits.subject], design.values]
        first, pattern = find_patterns(np.concatenate(columns))
        distinct, unseen = (
            (visits.subject[first], design.take(first)),
            replace(dataset, outcomes=()),
        )
        found = _estimates(plan, setting, unseen, *distinct, None).take(pattern)
    else:
        title = f"Probability of each answer, given survival to {given:g} and the answers by then"
        dataset, more = visits_until(setting.spec, dataset, given)
        found = _estimates(plan, setting, dataset, visits.subject, design, landmark)
        # A single class's probabilities owe nothing to survival.
        notices += more + landmark.vet(list(found.se[:: len(setting.classes)]))
        flagged = landmark.flags(visits.subject)
    items, levels, classes = zip(
        *(
            (item, level, latent_class)
            for scale in visits.scales
            for item in scale.items
            for level in scale.levels[:: -1 if item in section.reversed_items else 1]
            for latent_class in setting.classes
        ),
        strict=True,
    )
    quantities: dict[str, list[Any]] = {"item": list(items), "level": list(levels)}
    quantities |= setting.class_column(list(classes))
    limits = [logit_limits] * len(items)
    return Draft(title, units, quantities, found, limits, flagged, notes, notices)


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
            for by_class in _answers(plan, group, scale, design.take(visits))
            for latent_class in setting.classes
        )
        for index, estimate in enumerate(estimates):
            found.fill(index, visits, estimate)
    return found


def _answers(plan: ItemsPlan, group: Group, scale: int, design: Design) -> Iterator[ByClass]:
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


def _visits(section: ItemsSpec, dataset: Dataset) -> tuple[Items, list[Notice]]:
    """Where to predict. With no covariates of the items, a subject's visits are all alike."""
    items, n_rows = dataset.of(Items), dataset.n_rows
    if not section.terms:
        return Items(
            subject=np.arange(n_rows), scales=items.scales, design=Design.empty(n_rows)
        ), []
    needs = f"a visit with {listed(columns_in(section.terms))}"
    if not len(items.subject):
        raise InputError(
            f"To predict answers the new data need {needs}. Add what is missing to --data, or "
            "give a row for each visit with --visits."
        )
    if not (n_absent := items.n_absent(n_rows)):
        return items, []
    message = f"No prediction for {counted(n_absent, 'subjects')} without {needs}."
    return items, [Notice(code="no_visits", message=message)]
