"""Predictions of the answers to items, and of a yes-or-no outcome."""

from __future__ import annotations

from typing import Any

import numpy as np

from semimix_cli.data.dataset import Design, Items
from semimix_cli.errors import InputError
from semimix_cli.inference.probability_limits import logit_limits
from semimix_cli.models.prediction.blocks import last_events
from semimix_cli.models.prediction.responses import outside_smooths, predict_answers, predict_yes
from semimix_cli.records import Notice
from semimix_cli.spec.words import columns_in, counted, listed
from semimix_cli.workflow.predictions.draft import Draft
from semimix_cli.workflow.predictions.history import answers_until
from semimix_cli.workflow.predictions.labels import id_column
from semimix_cli.workflow.predictions.setting import Setting


def outcome_draft(setting: Setting) -> Draft:
    dataset, response = setting.loaded.dataset, setting.spec.response
    assert dataset.response is not None and response is not None
    return Draft(
        f"Probability that {response.column} is {' or '.join(response.event_values or ['yes'])}",
        id_column(setting.loaded),
        {},
        predict_yes(setting.population, setting.uncertainty, dataset),
        [logit_limits],
        {"outside_range": outside_smooths(setting.population, dataset.response)},
    )


def answers_draft(setting: Setting) -> Draft:
    dataset, given = setting.loaded.dataset, setting.question.given
    visits, notices = _visits(setting)
    units = {name: ids[visits.subject] for name, ids in id_column(setting.loaded).items()}
    if visits.time is not None:
        labels = np.array(visits.time_labels, dtype=object)
        units["visit"] = labels[visits.time.astype(int)] if len(labels) else visits.time
    title, flagged, notes = "Probability of each answer, from the covariates", {}, []
    if given is not None:
        title = f"Probability of each answer, given survival to {given:g} and the answers by then"
        dataset, more = answers_until(dataset, setting.spec.items, given)
        notices += more
    found = predict_answers(
        setting.population,
        setting.uncertainty,
        dataset,
        visits.subject,
        visits.design,
        given,
        setting.classes,
    )
    if dataset.survival is not None:
        notes.append(f"As if every subject stayed alive to answer after time {given or 0:g}.")
    if dataset.survival is not None and given is not None:
        # A single class's probabilities owe nothing to survival.
        notices += setting.vet_baseline(list(found.se[:: len(setting.classes)]))
        strata = dataset.survival.strata
        last = last_events(setting.population)[0 if strata is None else strata[visits.subject]]
        flagged["after_last_event"] = given > last
    reverse = setting.spec.items.reversed_items if setting.spec.items else []
    items, levels, classes = zip(
        *(
            (item, level, latent_class)
            for scale in visits.scales
            for item in scale.items
            for level in scale.levels[:: -1 if item in reverse else 1]
            for latent_class in setting.classes
        ),
        strict=True,
    )
    quantities: dict[str, list[Any]] = {"item": list(items), "level": list(levels)}
    quantities |= setting.class_column(list(classes))
    limits = [logit_limits] * len(items)
    return Draft(title, units, quantities, found, limits, flagged, notes, notices)


def _visits(setting: Setting) -> tuple[Items, list[Notice]]:
    """Where to predict. With no covariates of the items, a subject's visits are all alike."""
    dataset, spec = setting.loaded.dataset, setting.spec.items
    assert dataset.items is not None and spec is not None
    items, n_rows = dataset.items, dataset.n_rows
    if not spec.covariates:
        return Items(np.arange(n_rows), items.scales, Design.empty(n_rows)), []
    needs = f"a visit with {listed(columns_in(spec.covariates))}"
    if not len(items.subject):
        raise InputError(
            f"To predict answers the new data need {needs}. Add what is missing to --data, or "
            "give a row for each visit with --visits."
        )
    if not (n_absent := int((np.bincount(items.subject, minlength=n_rows) == 0).sum())):
        return items, []
    message = f"No prediction for {counted(n_absent, 'subjects')} without {needs}."
    return items, [Notice(code="no_visits", message=message)]
