"""Predictions of survival, cumulative incidence and class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.inference.probability_limits import incidence_limits, logit_limits, survival_limits
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.blocks import crosses_unobserved, last_events
from semimix_cli.models.prediction.paths import Paths, predict_paths
from semimix_cli.models.prediction.survival import Target, predict_survival
from semimix_cli.records import Notice
from semimix_cli.workflow.predictions.draft import Draft
from semimix_cli.workflow.predictions.history import answers_until
from semimix_cli.workflow.predictions.labels import id_column
from semimix_cli.workflow.predictions.setting import Setting

_LIMITS = {
    "survival": survival_limits,
    "incidence": incidence_limits,
    "membership": logit_limits,
    "cure": logit_limits,
}
_DELAYED_ENTRY = Notice(
    code="delayed_entry",
    message="The fit has delayed entry, and these predictions count from time 0: they take the "
    "hazard as zero before the first entry, which this fit does not record. For someone known to "
    "be event-free at time S, use --given S.",
)
_REPEATED_IDS = Notice(
    code="repeated_ids",
    message="Some ids have several rows, but no (start, stop] times. Each row is predicted on its "
    "own, as if its covariates held throughout follow-up.",
)


def _targets(setting: Setting) -> Iterator[tuple[str, Target]]:
    blueprint = setting.saved.blueprint
    causes = range(len(setting.population.survival.causes))
    for latent_class in setting.classes:
        if blueprint.exchangeable and latent_class is not None:
            yield "membership", Target(None, latent_class)
        elif not blueprint.exchangeable and latent_class == 0:
            continue  # the cured all survive
        elif not blueprint.exchangeable and latent_class is None:
            yield "cure", Target(None, 0)
        for time in setting.question.times:
            yield "survival", Target(time, latent_class)
            yield from (("incidence", Target(time, latent_class, cause)) for cause in causes)


def _flags(
    population: Population, strata: Integers, start: float, ends: Floats
) -> dict[str, Flags]:
    own, stratum = np.unique(strata, return_inverse=True)
    unobserved = [
        crosses_unobserved(
            population.survival, own, np.full(len(own), start), np.full(len(own), end)
        )
        for end in ends
    ]
    return {
        "after_last_event": ends[:, None] > last_events(population)[strata],
        "nobody_at_risk": np.array(unobserved)[:, stratum],
    }


def _path_flags(
    population: Population, paths: Paths, start: float, ends: Floats
) -> dict[str, Flags]:
    late, unobserved, last = [], [], last_events(population)[paths.strata]
    for first, final in (paths.spans(start, end) for end in ends):
        late.append(paths.totals((final > last) & (final > first)))
        unobserved.append(
            paths.totals(crosses_unobserved(population.survival, paths.strata, first, final))
        )
    return {
        "after_last_event": np.array(late) > 0,
        "nobody_at_risk": np.array(unobserved) > 0,
        "outside_path": np.array([paths.are_assumed(start, end) for end in ends]),
    }


def survival_draft(setting: Setting) -> Draft:
    population, spec, given = setting.population, setting.spec, setting.question.given
    dataset, notices = answers_until(setting.loaded.dataset, spec.items, given or 0.0)
    assert dataset.survival is not None and spec.survival is not None
    names, targets = zip(*_targets(setting), strict=True)
    start, ids = -np.inf if given is None else given, id_column(setting.loaded)
    reach = np.array([start if target.time is None else target.time for target in targets])
    if dataset.subject is not None and dataset.survival.entry is not None:
        paths = Paths(dataset)
        found = predict_paths(population, setting.uncertainty, paths, given, setting.question.times)
        flagged = _path_flags(population, paths, given or 0.0, reach)
        ids = {name: column[paths.first_rows] for name, column in ids.items()}
    else:
        found = predict_survival(population, setting.uncertainty, dataset, given, targets)
        flagged = _flags(population, dataset.survival.stratum_numbers, given or 0.0, reach)
        if dataset.subject is not None:
            notices.append(_REPEATED_IDS)
    on_baseline = (target.time is not None or given is not None for target in targets)
    notices += setting.vet_baseline(
        [se for se, on in zip(found.se, on_baseline, strict=True) if on]
    )
    if spec.survival.entry and given is None and population.survival.unobserved is None:
        notices.append(_DELAYED_ENTRY)
    classes = [None if n == "cure" else t.latent_class for n, t in zip(names, targets, strict=True)]
    quantities: dict[str, list[Any]] = {**setting.class_column(classes), "quantity": list(names)}
    if causes := population.survival.causes:
        quantities["cause"] = [None if t.cause is None else causes[t.cause] for t in targets]
    quantities["time"] = [target.time for target in targets]
    title = "Survival and cumulative incidence" if causes else "Survival"
    if given is not None:
        title += f", given survival to {given:g}"
        if spec.items:
            title += " and the answers by then"
    elif spec.items:
        title += ", given any answers at time 0"
    return Draft(
        title,
        ids,
        quantities,
        found,
        [_LIMITS[name] for name in names],
        flagged,
        notices=notices,
    )
