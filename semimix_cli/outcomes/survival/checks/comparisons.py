"""Figures of observed against fitted survival, within groups of subjects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats, representatives
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import BY_PROBABILITY, Groups, by_factor, by_rank
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.climb import Plan
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import find_fit
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.build import bind
from semimix_cli.outcomes.survival.at_risk import reaching
from semimix_cli.outcomes.survival.checks.curves import (
    SurvivalComparison,
    at_risk,
    averaged_curves,
    drawn_times,
    product_limit,
    start_time,
)
from semimix_cli.outcomes.survival.checks.figures import (
    EVERYONE,
    survival_figures,
    time_name,
    time_ticks,
)
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.figures.panels import label
from semimix_cli.parallel.runner import Runner
from semimix_cli.terms.design import Coding, Design
from semimix_cli.terms.term import columns_in

_MOST_AVERAGED = 8000  # rows times classes, over which a fitted curve is averaged
_MOST_WITH_EFFECTS = 100  # rows, each of which has many states
_NO_MEMBER = 1e-6  # a class probability
_BUILT_IN = "That probability uses their own outcome, so some agreement is built in."


def comparisons(plan: SurvivalPlan, examined: Examined, coding: Coding) -> Iterator[Figure]:
    """By class, or else by fitted risk; and by the first covariate with a few levels."""
    population, dataset, posteriors = examined.population, examined.dataset, examined.posteriors
    survival, notes = dataset.of(Survival), []
    if survival.censoring != "right" and survival.entry is not None:
        return  # Turnbull's estimate does not allow for late entry
    if survival.strata is not None:
        notes.append("Strata are pooled.")
    if dataset.sampling_weights is not None:
        notes.append("The curves use the sampling weights.")

    def figures(groups: Groups, key: str, by: str, note: str) -> Iterator[Figure]:
        found = compare_survival(examined, groups)
        if survival.entry is not None:
            note += (
                " A subject is at risk only after entry. The curves are conditional on survival to "
                f"{found.time[0]:g}, by when each group has several at risk."
            )
        text = " ".join([note, *notes]).strip()
        return survival_figures(found, key, by, time_name(examined.spec), text)

    everyone, n_classes = np.ones((1, dataset.n_rows)), population.n_classes
    factor = by_factor(columns_in(examined.spec.subject_terms), coding, survival.design)
    if n_classes > 1:
        names = [*population.blueprint.classes.titles, EVERYONE]
        groups = Groups(names, np.vstack([posteriors, everyone]), n_classes)
        yield from figures(groups, "by-class", " by class", f"{BY_PROBABILITY} {_BUILT_IN}")
    elif not survival.design.names:
        yield from figures(Groups([EVERYONE], everyone), "overall", "", "")
    elif factor is None or len(factor[1].names) <= len(survival.design.names):
        groups = by_rank(_first_log_risk(Hazards(population), survival), "risk")
        note = "The groups are made by the fitted linear predictor"
        note += " of the first cause." if survival.causes else "."
        yield from figures(groups, "by-risk", " by fitted risk", note)
    if factor is not None:
        is_alone = len(factor[1].names) > len(survival.design.names)
        note = "" if is_alone else "These curves are not adjusted for the other covariates."
        yield from figures(factor[1], "by-covariate", f" by {label(factor[0])}", note)


def _first_log_risk(hazards: Hazards, survival: Survival) -> Floats:
    return hazards.log_risks(HazardColumns.at(hazards.plan, survival, np.zeros(1)))[0, 0]


def compare_survival(examined: Examined, groups: Groups) -> SurvivalComparison:
    hazards = Hazards(examined.population)
    dataset = examined.dataset
    posteriors = examined.posteriors
    survival, plan = dataset.of(Survival), hazards.plan
    times = drawn_times(survival, start_time(survival, groups.members))
    is_exact, counted = survival.censoring == "right", dataset.weights
    if survival.entry is not None:
        counted = counted * (survival.time > times[0])
    observed, expected = np.zeros((2, 1 + plan.n_causes, len(groups.names), len(times)))
    order = np.argsort(_first_log_risk(hazards, survival), kind="stable")
    most = (
        _MOST_AVERAGED // len(posteriors)
        if examined.fit.likelihood.is_exact
        else _MOST_WITH_EFFECTS
    )
    for index, members in enumerate(groups.members):
        weights = members * counted
        rows, sizes = representatives(order, weights, most)
        is_class = index < groups.n_classes
        mix = sizes * (np.eye(len(posteriors))[:, [index]] if is_class else posteriors[:, rows])
        if not len(rows):
            observed[:, index] = expected[:, index] = np.nan
            continue
        expected[:, index] = averaged_curves(hazards, dataset.take(rows), mix, times)
        if is_exact:
            observed[:, index] = product_limit(survival, weights, times)
            # A class is followed for as long as half a subject's worth of it is.
            ended = reaching(survival.time, members, times) < 0.5
            observed[:, index, ended] = expected[:, index, ended] = np.nan
        else:
            own = np.flatnonzero(members > _NO_MEMBER)
            group = replace(dataset.take(own), frequency=None, sampling_weights=weights[own])
            observed[0, index] = _turnbull(plan, group, times)
    ticks, counts = time_ticks(times), None
    if is_exact:
        copies = groups.members * dataset.copies
        counts = np.array([at_risk(survival, row, ticks, after=True) for row in copies])
    return SurvivalComparison(
        groups.names,
        plan.causes,
        "Kaplan-Meier" if is_exact else "Turnbull",
        times,
        observed,
        expected,
        "steps-post" if hazards.baseline.shape == "step" else "default",
        ticks,
        counts,
    )


def _turnbull(plan: SurvivalPlan, dataset: Dataset, times: Floats) -> Floats:
    """The nonparametric estimate is the fit with no covariate. NaN where there is none."""
    survival = dataset.of(Survival)
    if not survival.event.any():
        return np.where(times <= survival.time.max(), 1.0, np.nan)
    plain = replace(survival, design=Design.empty(dataset.n_rows), strata=None)
    alone = {"class_effect": "none", "association": "classes", "plateau": None}
    plan = plan.model_copy(
        update=alone | {key: [] for key in ("covariates", "strata", "pieces", "series")}
    )
    try:
        model = bind(Blueprint(n_classes=1, outcomes=[plan]), dataset.having(plain))
    except InputError:  # all of the group's intervals share a point
        return np.full(len(times), np.nan)
    fit = find_fit(model, Plan(), Runner())
    cumulative = fit.best.evaluation.estimate().at(0, times)
    known = fit.identification.is_usable
    return np.where(known, np.exp(-LINKS[plan.link].cumulative_hazard(cumulative)), np.nan)
