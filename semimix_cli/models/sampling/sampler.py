"""Draw outcomes from a population, for the subjects and the visits that a scheme supplies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers, groups
from semimix_cli.data.dataset import Dataset, Items, Response, Scale, Survival
from semimix_cli.data.design import code_design
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.part import softmax
from semimix_cli.models.population import Population
from semimix_cli.models.sampling.baseline_curves import BaselineCurves
from semimix_cli.models.sampling.scheme import Attendance, Cohort, Random, Scheme, of_visits
from semimix_cli.models.smooth.splines import smooth_columns
from semimix_cli.spec.schema import Spec

_CELLS = 2_000_000  # of the level probabilities held at once


@dataclass(frozen=True, eq=False)
class Draw:
    dataset: Dataset
    classes: Integers  # the true ones, from 0
    cohort: Cohort
    attendance: Attendance | None


def blank_dataset(spec: Spec, scheme: Scheme, cohort: Cohort) -> Dataset:
    """The cohort's coded covariates, with nobody having had an event or a visit."""
    columns, coding, n = cohort.columns, scheme.coding, cohort.n
    survival = response = None
    if stated := spec.survival:
        survival = Survival(
            stated.censoring,
            cohort.horizon,
            np.zeros(n, np.int64),
            code_design(columns, stated.covariates, coding, n, stated.by_class, stated.strata),
            entry=cohort.entry,
            strata=cohort.strata,
            strata_names=tuple(coding.strata),
            causes=tuple(stated.causes or ()),
        )
    if spec.response:
        terms = (spec.response.covariates, spec.response.smooth)
        response = Response(np.zeros(n), *(code_design(columns, t, coding, n) for t in terms))
    return Dataset(
        n,
        code_design(columns, spec.membership.covariates if spec.membership else [], coding, n),
        survival,
        response=response,
        sampling_weights=cohort.sampling_weights,
        cluster=cohort.cluster,
    )


def blank_items(spec: Spec, scheme: Scheme, cohort: Cohort, attendance: Attendance) -> Items:
    """The visits' coded covariates, with the first level for every answer."""
    assert spec.items is not None
    stated, scales = spec.items.all_scales, []
    ends = np.cumsum([len(scale.columns) for scale in stated.values()])
    for (name, scale), asked in zip(stated.items(), np.split(attendance.asked, ends), strict=False):
        answers = asked.astype(np.int8, order="C") - 1
        scales.append(Scale(name, tuple(scale.columns), tuple(scale.levels), answers))
    columns, size = of_visits(cohort, attendance), len(attendance.subject)
    design = code_design(columns, spec.items.covariates, scheme.coding, size, spec.items.by_class)
    return Items(attendance.subject, tuple(scales), design, attendance.time, attendance.time_labels)


def _pick(probabilities: Floats, uniforms: Floats) -> Integers:
    """A position along the first axis."""
    return (uniforms > probabilities[:-1].cumsum(axis=0)).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Sampler:
    spec: Spec
    population: Population
    scheme: Scheme
    curves: BaselineCurves = field(default_factory=dict)
    shapes: Mapping[str, Callable[[Floats], Floats]] = field(default_factory=dict)  # added to logit

    def draw(self, n: int, random: Random) -> Draw:
        cohort = self.scheme.cohort(n, random)
        dataset, attendance = blank_dataset(self.spec, self.scheme, cohort), None
        priors, until = self.population.priors(dataset), cohort.horizon
        if dataset.survival is None:
            classes = _pick(priors, self._uniforms(cohort, random))
        else:
            classes, time, cause = self._fates(cohort, dataset.survival, priors, random)
            survival = self._observed(cohort, dataset.survival, time, cause, random)
            dataset, until = replace(dataset, survival=survival), survival.time
        if self.spec.items:
            attendance = self.scheme.attendance(cohort, until, random)
            items = blank_items(self.spec, self.scheme, cohort, attendance)
            self._answer(items, classes, random)
            dataset = replace(dataset, items=items)
        if dataset.response:
            outcome = random.logistic(size=n) < self._logit(dataset.response)
            response = replace(dataset.response, outcome=outcome.astype(float))
            dataset = replace(dataset, response=response)
        return Draw(dataset, classes, cohort, attendance)

    def _uniforms(self, cohort: Cohort, random: Random) -> Floats:
        """Alike within clusters, by a normal copula, so that the model still holds for each."""
        shared = self.scheme.correlation
        if cohort.cluster is None or not shared:
            return random.random(cohort.n)
        from scipy.special import ndtr

        own, common = random.standard_normal((2, cohort.n))
        return ndtr(np.sqrt(1 - shared) * own + np.sqrt(shared) * common[cohort.cluster])

    def _fates(
        self, cohort: Cohort, survival: Survival, priors: Floats, random: Random
    ) -> tuple[Integers, Floats, Integers]:
        """Class, event time and cause (from 1), given that no event came before entry."""
        plan, n_classes = self.population.survival, self.population.n_classes
        link, causes = LINKS[plan.link], range(plan.n_causes)
        strata = np.zeros(cohort.n, np.int64) if cohort.strata is None else cohort.strata
        risks = np.exp([self.population.log_risk(cause, survival.design) for cause in causes])
        spent: Floats = np.zeros(risks.shape)  # the cumulative hazard at entry: (causes, K, n)
        if cohort.entry is not None:
            for stratum, rows in groups(strata):
                for cause, number in product(causes, range(n_classes)):
                    baseline = self.curves[cause, stratum, number].at(cohort.entry[rows])
                    spent[cause, number, rows] = baseline
            spent = link.cumulative_hazard(spent * risks)
            priors = softmax(np.log(np.maximum(priors, 1e-300)) - spent.sum(axis=0))[0]
        classes = _pick(priors, self._uniforms(cohort, random))
        times = np.empty((len(causes), cohort.n))
        for cause in causes:
            more = -np.log1p(-self._uniforms(cohort, random))
            for label, rows in groups(strata * n_classes + classes):
                stratum, number = divmod(label, n_classes)
                reached = link.inverse(spent[cause, number, rows] + more[rows])
                with np.errstate(divide="ignore", over="ignore"):
                    reached /= risks[cause, number, rows]
                    times[cause, rows] = self.curves[cause, stratum, number].inverse(reached)
        return classes, times.min(axis=0), times.argmin(axis=0) + 1

    def _observed(
        self, cohort: Cohort, blank: Survival, time: Floats, cause: Integers, random: Random
    ) -> Survival:
        if blank.censoring == "interval":
            left, right = self.scheme.brackets(cohort, time, random)
            return replace(blank, time=left, right=right, event=np.isfinite(right).astype(np.int64))
        seen = cohort.horizon
        if blank.censoring == "right":
            time = self.scheme.recorded(time)
            seen = np.minimum(time, cohort.horizon)
        return replace(blank, time=seen, event=np.where(time <= cohort.horizon, cause, 0))

    def _answer(self, items: Items, classes: Integers, random: Random) -> None:
        """Fill the blank answers in."""
        n_visits = len(items.subject)
        for index, scale in enumerate(items.scales):
            cells = len(scale.items) * len(scale.levels) * self.population.n_classes
            width = max(_CELLS // cells, 1)
            for start in range(0, n_visits, width):
                visits = slice(start, start + width)
                own = classes[items.subject[visits]]
                chances = self.population.level_probabilities(index, items.design.take(visits))
                chances = chances[:, :, own, np.arange(len(own))]
                levels = _pick(chances, random.random(chances.shape[1:]))
                scale.answers[:, visits] = np.where(scale.answers[:, visits] < 0, -1, levels)

    def _logit(self, response: Response) -> Floats:
        """The smooth terms average zero over the draw, as a fit's do: the intercept is then one
        and the same number in both."""
        structure, logit = self.population.structure, self.population.logit(response)
        assert structure.blueprint.response is not None
        plans = structure.blueprint.response.smooths
        for plan, span, x in zip(
            plans, structure.smooth_spans, response.smooth.values, strict=True
        ):
            if plan.name in self.shapes:
                curve = self.shapes[plan.name](x)
                logit = logit + curve
            else:
                curve = self.population.values[span] @ smooth_columns(plan, x)
            logit = logit - curve.mean()
        return logit
