"""The scheme, baselines and smooth shapes that a spec's `simulate` section states."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.design import choose_categories
from semimix_cli.data.labels import Labels, in_order
from semimix_cli.data.provenance import Coding
from semimix_cli.errors import InputError
from semimix_cli.models.links import LINKS
from semimix_cli.models.population import MOST_LOG_RISK, Population
from semimix_cli.models.sampling.baseline_curves import (
    NEVER,
    BaselineCurve,
    BaselineCurves,
    Weibull,
)
from semimix_cli.models.sampling.sampler import blank_dataset, blank_items
from semimix_cli.models.sampling.scheme import Attendance, Cohort, Random, Scheme
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.simulation import (
    BaselineSpec,
    CovariateSpec,
    DistributionSpec,
    ShapeSpec,
    SimulateSpec,
    VisitsSpec,
)
from semimix_cli.spec.words import columns_in, listed, quoted, tidy

_PILOT_SIZE = 2000
# On [0, 1], each with a range of 1.
_FORMS: dict[str, Callable[[Floats], Floats]] = {
    "line": lambda u: u,
    "hump": lambda u: 4 * u * (1 - u),
    "wave": lambda u: np.sin(2 * np.pi * u) / 2,
    "plateau": lambda u: 1 - (1 - u) ** 4,
}


def shape_at(shape: ShapeSpec, x: Floats) -> Floats:
    return shape.height * _FORMS[shape.form](np.interp(x, shape.over, [0.0, 1.0]))


def _numbers(stated: DistributionSpec, size: int, random: Random) -> Floats:
    if stated.uniform:
        return random.uniform(stated.uniform[0], stated.uniform[1], size)
    if stated.exponential:
        return random.exponential(stated.exponential, size)
    if stated.lognormal:
        return random.lognormal(stated.lognormal[0], stated.lognormal[1], size)
    return np.full(size, stated.constant, dtype=float)


def _column(stated: CovariateSpec, size: int, random: Random) -> Floats | Labels:
    if stated.levels:
        sizes = np.array(list(stated.levels.values()))
        return Labels(random.choice(len(sizes), size, p=sizes / sizes.sum()), _names(stated))
    if stated.normal:
        return random.normal(stated.normal[0], stated.normal[1], size)
    if stated.bernoulli is not None:
        return (random.random(size) < stated.bernoulli).astype(float)
    return _numbers(stated, size, random)


def _multiples(counts: Floats, unit: float) -> Floats:
    """Rounded, so that three tenths are written 0.3."""
    return np.round(counts * unit, 12 - math.floor(math.log10(unit)))


def _names(stated: CovariateSpec) -> list[str]:
    return list(map(tidy, stated.levels or ()))


class StatedScheme(Scheme):
    def __init__(self, spec: Spec, stated: SimulateSpec) -> None:
        self.spec, self.stated, self.visits = spec, stated, stated.visits or VisitsSpec()
        self.correlation = stated.clusters.correlation if stated.clusters else 0.0
        self._strata = spec.survival.strata if spec.survival else []
        parts = (_names(stated.covariates[name]) for name in self._strata)
        self._combinations = [" / ".join(names) for names in product(*parts) if names]
        possible: dict[str, Floats | Labels] = {}
        for name in columns_in(spec.subject_terms + (spec.items.covariates if spec.items else [])):
            if name not in stated.covariates:
                possible[name] = np.array(self.visits.times)
            elif levels := _names(stated.covariates[name]):
                possible[name] = Labels(np.arange(len(levels)), levels)
        categories = choose_categories(possible, spec.categorical)
        self.coding = Coding(
            categories=categories, strata=in_order(self._combinations), interactions="margins"
        )

    def cohort(self, n: int, random: Random) -> Cohort:
        stated = self.stated
        cluster = np.arange(n) // stated.clusters.size if stated.clusters else None
        columns = {}
        for name, covariate in stated.covariates.items():
            if covariate.per != "visit":
                column = _column(covariate, n, random)
                is_shared = cluster is not None and covariate.per == "cluster"
                columns[name] = column[cluster] if is_shared else column  # type: ignore[index]
        ends = (_numbers(end, n, random) for end in (stated.censoring, stated.dropout) if end)
        horizon = reduce(np.minimum, ends, np.full(n, np.inf))
        entry = _numbers(stated.entry, n, random) if stated.entry else None
        strata = None
        if parts := [c for name in self._strata if isinstance(c := columns[name], Labels)]:
            codes = np.ravel_multi_index([p.codes for p in parts], [len(p.names) for p in parts])
            strata = Labels(codes, self._combinations).recoded(self.coding.strata).astype(np.int64)
        horizon = horizon if entry is None else entry + horizon
        if unit := stated.round_to:
            # A censored subject is known to have survived only the periods that they completed.
            horizon = _multiples(np.floor(horizon / unit + 1e-9), unit)
            if entry is not None:
                first = np.floor(entry / unit + 1e-9)
                entry = _multiples(first, unit)
                horizon = np.maximum(horizon, _multiples(first + 1, unit))
        return Cohort(n, columns, horizon, entry, strata, cluster)

    def recorded(self, time: Floats) -> Floats:
        unit = self.stated.round_to
        return _multiples(np.ceil(time / unit), unit) if unit else time

    def attendance(self, cohort: Cohort, until: Floats, random: Random) -> Attendance:
        items, times = self.spec.items, np.array(self.visits.times)
        assert items is not None
        followed = until if cohort.entry is None else until - cohort.entry
        due = times * items.time_factor <= followed[:, None]
        subject, number = np.nonzero(due & (random.random(due.shape) >= self.visits.missed))
        asked = random.random((len(items.all_items), len(subject))) >= self.visits.unanswered
        kept = asked.any(axis=0)
        subject, time = subject[kept], times[number[kept]]
        if cohort.entry is not None and items.time_origin == "survival":
            time = time + cohort.entry[subject] / items.time_factor
        columns = {
            name: _column(covariate, len(subject), random)
            for name, covariate in self.stated.covariates.items()
            if covariate.per == "visit"
        }
        if items.time_name:
            columns[items.time_name] = time
        return Attendance(subject, columns, asked[:, kept], time)

    def brackets(self, cohort: Cohort, time: Floats, random: Random) -> tuple[Floats, Floats]:
        plan = self.stated.inspections
        assert plan is not None
        shape = (cohort.n, len(plan.times))
        seen = np.array(plan.times) + plan.jitter * random.uniform(-1, 1, shape)
        held = (random.random(shape) >= plan.missed) & (seen <= cohort.horizon[:, None])
        before = seen < time[:, None]
        left = seen.max(axis=1, where=held & before, initial=0.0)
        return left, seen.min(axis=1, where=held & ~before, initial=np.inf)

    def pilot(self) -> Dataset:
        """Covariates with outcomes that mean nothing, from which the model can be laid out."""
        random = np.random.default_rng(0)
        cohort = self.cohort(_PILOT_SIZE, random)
        dataset = blank_dataset(self.spec, self, cohort)
        if survival := dataset.survival:
            event = 1 + np.arange(cohort.n) % max(len(survival.causes), 1)
            dataset = replace(dataset, survival=replace(survival, event=event))
        if self.spec.items:
            attendance = self.attendance(cohort, np.full(cohort.n, np.inf), random)
            dataset = replace(dataset, items=blank_items(self.spec, self, cohort, attendance))
        return dataset


def stated_curves(population: Population, baselines: list[BaselineSpec]) -> BaselineCurves:
    plan, n_classes = population.survival, population.n_classes
    numbers = list(range(1, n_classes + 1)) if plan.class_effect == "separate" else []
    known: dict[str, list] = {"cause": plan.causes, "stratum": plan.strata, "latent_class": numbers}
    for baseline, (key, choices) in product(baselines, known.items()):
        if (label := getattr(baseline, key)) not in (None, *choices):
            fix = f"Choose from {listed(choices)}." if choices else "Remove it."
            raise InputError(
                f"simulate.baseline: the model has no baseline for {key} {quoted(label)}. {fix}"
            )
    half = LINKS[plan.link].inverse(np.log(2))
    curves: dict[tuple[int, int, int], BaselineCurve] = {}
    for place in product(range(plan.n_causes), range(plan.n_strata), range(n_classes)):
        cause, stratum, number = place
        labels = {k: c[i] for (k, c), i in zip(known.items(), place, strict=True) if c}
        matching = [
            baseline
            for baseline in baselines
            if all(getattr(baseline, key) in (None, label) for key, label in labels.items())
        ]
        if len(matching) != 1:
            where = ", ".join(f"{key} {quoted(label)}" for key, label in labels.items())
            raise InputError(
                f"simulate.baseline: {len(matching)} entries apply to {where or 'the model'}. "
                "Give exactly one."
            )
        at_origin = population.log_risks_at_origin(cause)[number if numbers else 0]
        if abs(at_origin) > MOST_LOG_RISK:
            raise InputError(
                "simulate.baseline holds with every covariate at zero, which is too far from these "
                "covariates to compute. Draw them around zero, such as years since 2000."
            )
        at_median = float(half / np.exp(at_origin))
        is_immune = plan.class_effect == "immune" and number == 0
        weibull = Weibull(matching[0].median, matching[0].shape, at_median)
        curves[cause, stratum, number] = NEVER if is_immune else weibull
    return curves
