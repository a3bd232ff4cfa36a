"""Predictions of survival, cumulative incidence and class."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.errors import InputError
from semimix_cli.inference.probability_limits import incidence_limits, logit_limits, survival_limits
from semimix_cli.outcomes.survival.at_risk import crosses_unobserved
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards, Risks
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.prediction.nodes import Nodes, survived
from semimix_cli.outcomes.survival.prediction.paths import Paths, predict_paths
from semimix_cli.outcomes.survival.prediction.targets import Target, predict_survival
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.prediction.conditional import Condition, Group
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.history import visits_until
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.records import Notice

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


_SLOW_BASELINE = Notice(
    code="no_intervals",
    message="There are no intervals: with current-status or interval-censored data the baseline "
    "converges more slowly than root n, and has no standard error.",
)
_WEIGHTED_BASELINE = Notice(
    code="no_intervals",
    message="What depends on the baseline has no interval: this fit does not hold its variance "
    "under sampling weights. Fit again to get it.",
)
_CLUSTERED_BASELINE = Notice(
    code="clustered_baseline",
    message="The intervals may be too narrow. They allow for the clusters in the coefficients, "
    "but not in the baseline, whose robust variance this fit does not hold. Fit again to get it.",
)


def _targets(plan: SurvivalPlan, setting: Setting) -> Iterator[tuple[str, Target]]:
    blueprint = setting.saved.blueprint
    causes = range(len(plan.causes))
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


def _flags(hazards: Hazards, strata: Integers, start: float, ends: Floats) -> dict[str, Flags]:
    own, stratum = np.unique(strata, return_inverse=True)
    unobserved = [
        crosses_unobserved(hazards.plan, own, np.full(len(own), start), np.full(len(own), end))
        for end in ends
    ]
    return {
        "after_last_event": ends[:, None] > hazards.baseline.last_events()[strata],
        "nobody_at_risk": np.array(unobserved)[:, stratum],
    }


def _path_flags(hazards: Hazards, paths: Paths, start: float, ends: Floats) -> dict[str, Flags]:
    late, unobserved, last = [], [], hazards.baseline.last_events()[paths.strata]
    for first, final in (paths.spans(start, end) for end in ends):
        late.append(paths.totals((final > last) & (final > first)))
        unobserved.append(
            paths.totals(crosses_unobserved(hazards.plan, paths.strata, first, final))
        )
    return {
        "after_last_event": np.array(late) > 0,
        "nobody_at_risk": np.array(unobserved) > 0,
        "outside_path": np.array([paths.are_assumed(start, end) for end in ends]),
    }


def predict(plan: SurvivalPlan, setting: Setting, landmark: Landmark | None) -> Draft:
    population, spec, given = setting.population, setting.spec, setting.question.given
    dataset, notices = visits_until(spec, setting.loaded.dataset, given or 0.0)
    hazards, survival = Hazards(population), dataset.of(Survival)
    names, targets = zip(*_targets(plan, setting), strict=True)
    start, ids = -np.inf if given is None else given, setting.loaded.id_column
    reach = np.array([start if target.time is None else target.time for target in targets])
    if dataset.subject is not None and survival.entry is not None:
        if plan.timings:
            raise InputError(
                "An effect that changes over time cannot be predicted along (start, stop] rows. "
                "Give one row for each subject."
            )
        paths = Paths(dataset)
        found = predict_paths(population, setting.uncertainty, paths, given, setting.question.times)
        flagged = _path_flags(hazards, paths, given or 0.0, reach)
        ids = {name: column[paths.first_rows] for name, column in ids.items()}
    else:
        found = predict_survival(hazards, setting.uncertainty, dataset, given, targets)
        flagged = _flags(hazards, survival.stratum_numbers, given or 0.0, reach)
        if dataset.subject is not None:
            notices.append(_REPEATED_IDS)
    on_baseline = (target.time is not None or given is not None for target in targets)
    notices += _vet(setting, [se for se, on in zip(found.se, on_baseline, strict=True) if on])
    if spec.of(SurvivalSpec).entry and given is None and plan.unobserved is None:
        notices.append(_DELAYED_ENTRY)
    classes = [None if n == "cure" else t.latent_class for n, t in zip(names, targets, strict=True)]
    quantities: dict[str, list[Any]] = {**setting.class_column(classes), "quantity": list(names)}
    if causes := plan.causes:
        quantities["cause"] = [None if t.cause is None else causes[t.cause] for t in targets]
    quantities["time"] = [target.time for target in targets]
    title = "Survival and cumulative incidence" if causes else "Survival"
    known = " and ".join(section.noun for section in spec.visits)
    if given is not None:
        title += f", given survival to {given:g}"
        if known:
            title += f" and the {known} by then"
    elif known:
        title += f", given any {known} at time 0"
    return Draft(
        title,
        ids,
        quantities,
        found,
        [_LIMITS[name] for name in names],
        flagged,
        notices=notices,
    )


def _vet(setting: Setting, errors: list[Floats]) -> list[Notice]:
    baseline, sampling = setting.saved.baseline, setting.spec.sampling
    if baseline is None:  # separate baselines are ordinary parameters
        return []
    if baseline.information is None:
        return [_SLOW_BASELINE]
    if baseline.excess is not None:
        return []
    if sampling.sampling_weights:
        for se in errors:
            se[:] = np.nan
        return [_WEIGHTED_BASELINE]
    return [_CLUSTERED_BASELINE] if sampling.cluster else []


class _Landmark(Landmark):
    def __init__(self, setting: Setting, given: float) -> None:
        self._setting, self._given, self._hazards = setting, given, Hazards(setting.population)
        self._survival = setting.loaded.dataset.of(Survival)
        times = np.full((self._hazards.plan.n_strata, 1), given)
        self._nodes = Nodes(self._hazards, times, setting.uncertainty)

    def condition(self, group: Group) -> Condition:
        risks = Risks(self._hazards, self._survival.take(group.rows), group.states)
        return survived(risks, self._nodes)

    def flags(self, rows: Integers) -> dict[str, Flags]:
        last = self._hazards.baseline.last_events()[self._survival.stratum_numbers[rows]]
        return {"after_last_event": self._given > last}

    def vet(self, errors: list[Floats]) -> list[Notice]:
        return _vet(self._setting, errors)


def landmark(plan: SurvivalPlan, setting: Setting) -> Landmark | None:
    return None if setting.question.given is None else _Landmark(setting, setting.question.given)
