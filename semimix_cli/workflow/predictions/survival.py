"""Predictions of survival, cumulative incidence and class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.inference.probability_limits import incidence_limits, logit_limits, survival_limits
from semimix_cli.models.prediction.blocks import last_events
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
    "hazard as zero before the first entry, and lean on the few subjects at risk early on. For "
    "someone known to be event-free at time S, use --given S.",
)
_REPEATED_IDS = Notice(
    code="repeated_ids",
    message="Some ids have several rows. Each row is predicted on its own, as if its covariates "
    "held throughout follow-up.",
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


def survival_draft(setting: Setting) -> Draft:
    population, spec, given = setting.population, setting.spec, setting.question.given
    dataset, notices = answers_until(setting.loaded.dataset, spec.items, given or 0.0)
    assert dataset.survival is not None and spec.survival is not None
    names, targets = zip(*_targets(setting), strict=True)
    found = predict_survival(population, setting.spread, dataset, given, targets)
    on_baseline = (target.time is not None or given is not None for target in targets)
    notices += setting.vet_baseline(
        [se for se, on in zip(found.se, on_baseline, strict=True) if on]
    )
    if spec.survival.entry and given is None:
        notices.append(_DELAYED_ENTRY)
    if dataset.subject is not None:
        notices.append(_REPEATED_IDS)

    start, strata = -np.inf if given is None else given, dataset.survival.strata
    reach = np.array([start if target.time is None else target.time for target in targets])
    late = reach[:, None] > last_events(population)[0 if strata is None else strata]
    classes = [None if n == "cure" else t.latent_class for n, t in zip(names, targets, strict=True)]
    quantities: dict[str, list[Any]] = {**setting.class_column(classes), "quantity": list(names)}
    if causes := population.survival.causes:
        quantities["cause"] = [None if t.cause is None else causes[t.cause] for t in targets]
    quantities["time"] = [target.time for target in targets]
    title = "Survival and cumulative incidence" if causes else "Survival"
    if given is not None:
        title += f", given survival to {given:g}" + (" and the answers by then" * bool(spec.items))
    elif spec.items:
        title += ", given any answers at time 0"
    return Draft(
        title,
        id_column(setting.loaded),
        quantities,
        found,
        [_LIMITS[name] for name in names],
        {"after_last_event": late},
        notices=notices,
    )
