"""Figures of what was observed against what a fit expects, within groups of subjects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.completion import group_visits
from semimix_cli.data.dataset import Dataset, Design
from semimix_cli.engine.climb import Plan
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import find_fit
from semimix_cli.models.blueprint import Blueprint, SurvivalPlan
from semimix_cli.models.build import bind
from semimix_cli.models.links import LINKS
from semimix_cli.models.residuals import survival as curves
from semimix_cli.models.residuals.answers import scale_profile, visits_by_trait
from semimix_cli.models.residuals.groups import Groups, by_rank, representatives
from semimix_cli.output.figures.answers import answer_figures
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.figures.panels import label
from semimix_cli.output.figures.survival import EVERYONE, survival_figures, time_ticks
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitted import Fitted, time_name

MOST_SCALES = 8
_MOST_LEVELS = 6  # of a covariate whose levels each get a curve
_MOST_AVERAGED = 8000  # rows times classes, over which a fitted curve is averaged
_WEIGHTED = "Each subject counts towards a class by their probability of belonging to it."
_BUILT_IN = "That probability uses their own outcome, so some agreement is built in."


def class_names(blueprint: Blueprint) -> list[str]:
    numbered = [f"Class {number}" for number in range(1, blueprint.n_classes + 1)]
    return [name.capitalize() for name in blueprint.class_names] or numbered


def answer_comparisons(fitted: Fitted, posteriors: Floats) -> Iterator[Figure]:
    population, dataset = fitted.population, fitted.model.dataset
    if (items := dataset.items) is None or fitted.spec.items is None:
        return
    if population.n_classes > 1:
        names = class_names(population.structure.blueprint)
        groups, note = Groups(names, posteriors[:, items.subject]), _WEIGHTED
    else:
        groups = visits_by_trait(population, items.design)
        note = (
            "The groups are made by the covariates' fitted effect." if len(groups.names) > 1 else ""
        )
    visits, clock = group_visits(items), fitted.spec.items.time_name or "visit"
    if reverse := fitted.spec.items.reversed_items:
        note += f" The levels of {', '.join(reverse)} are reversed, as they were fitted."
    for index in range(min(len(items.scales), MOST_SCALES)):
        profile = scale_profile(population, dataset, posteriors, index, groups, visits)
        yield from answer_figures(profile, index + 1, f"Visit ({clock})", note)


def survival_comparisons(fitted: Fitted, posteriors: Floats) -> Iterator[Figure]:
    """By class, or else by fitted risk; and by the first covariate with a few levels."""
    population, dataset = fitted.population, fitted.model.dataset
    if (survival := dataset.survival) is None:
        return
    notes = []
    if survival.strata is not None:
        notes.append("Strata are pooled.")
    if dataset.sampling_weights is not None:
        notes.append("The curves use the sampling weights.")

    def figures(groups: Groups, key: str, by: str, note: str) -> Iterator[Figure]:
        found = compare_survival(fitted, groups, posteriors)
        if survival.entry is not None:
            note += (
                " A subject is at risk only after entry. The curves are conditional on survival to "
                f"{found.time[0]:g}, by when each group has several at risk."
            )
        text = " ".join([note, *notes]).strip()
        return survival_figures(found, key, by, time_name(fitted.spec), text)

    everyone, n_classes = np.ones((1, dataset.n_rows)), population.n_classes
    factor = _by_factor(fitted, survival.design)
    if n_classes > 1:
        names = [*class_names(population.structure.blueprint), EVERYONE]
        groups = Groups(names, np.vstack([posteriors, everyone]), n_classes)
        yield from figures(groups, "by-class", " by class", f"{_WEIGHTED} {_BUILT_IN}")
    elif not survival.design.names:
        yield from figures(Groups([EVERYONE], everyone), "overall", "", "")
    elif factor is None or len(factor[1].names) <= len(survival.design.names):
        groups = by_rank(population.log_risk(0, survival.design)[0], "risk")
        note = "The groups are made by the fitted linear predictor"
        note += " of the first cause." if survival.causes else "."
        yield from figures(groups, "by-risk", " by fitted risk", note)
    if factor is not None:
        note = "These curves are not adjusted for the other covariates."
        note *= len(factor[1].names) <= len(survival.design.names)
        yield from figures(factor[1], "by-covariate", f" by {label(factor[0])}", note)


def _by_factor(fitted: Fitted, design: Design) -> tuple[str, Groups] | None:
    categories = fitted.result.data.coding.categories
    for name, values in zip(design.names, design.values, strict=True):
        for column, levels in categories.items():
            names = [f"{column}.{level}" for level in levels[1:]]
            if name in names and len(levels) <= _MOST_LEVELS and set(names) <= set(design.names):
                indicators = design.values[list(map(design.names.index, names))]
                codes = (np.arange(1, len(levels)) @ indicators).astype(int)
                return column, Groups.of_codes(levels, codes)
        is_column = name in fitted.spec.subject_terms and ":" not in name
        if is_column and ((values == 0) | (values == 1)).all():
            return name, Groups.of_codes([f"{name} = 0", f"{name} = 1"], values.astype(int))
    return None


def compare_survival(
    fitted: Fitted, groups: Groups, posteriors: Floats
) -> curves.SurvivalComparison:
    population, dataset = fitted.population, fitted.model.dataset
    survival, plan = dataset.survival, population.survival
    assert survival is not None
    times = curves.drawn_times(survival, curves.start_time(survival, groups.members))
    is_exact, counted = survival.censoring == "right", dataset.weights
    if survival.entry is not None:
        counted = counted * (survival.time > times[0])
    observed, expected = np.zeros((2, 1 + plan.n_causes, len(groups.names), len(times)))
    order = np.argsort(population.log_risk(0, survival.design)[0], kind="stable")
    most = _MOST_AVERAGED // population.n_classes
    for index, members in enumerate(groups.members):
        weights = members * counted
        rows, sizes = representatives(order, weights, most)
        is_class = index < groups.n_classes
        mix = sizes * (np.eye(len(posteriors))[:, [index]] if is_class else posteriors[:, rows])
        if not len(rows):
            observed[:, index] = expected[:, index] = np.nan
            continue
        expected[:, index] = curves.fitted_curves(population, dataset.take(rows), mix, times)
        if is_exact:
            observed[:, index] = curves.product_limit(survival, weights, times)
            # A class is followed for as long as half a subject's worth of it is.
            ended = curves.still_followed(survival, members, times) < 0.5
            observed[:, index, ended] = expected[:, index, ended] = np.nan
        else:
            observed[0, index] = _turnbull(plan, dataset.take(np.flatnonzero(members)), times)
    ticks, at_risk = time_ticks(times), None
    if is_exact:
        copies = groups.members * dataset.copies
        at_risk = np.array([curves.at_risk(survival, row, ticks, after=True) for row in copies])
    return curves.SurvivalComparison(
        groups.names,
        plan.causes,
        "Kaplan-Meier" if is_exact else "Turnbull",
        times,
        observed,
        expected,
        "default" if population.baseline is None else "steps-post",
        ticks,
        at_risk,
    )


def _turnbull(plan: SurvivalPlan, dataset: Dataset, times: Floats) -> Floats:
    """The nonparametric estimate is the fit with no covariate. NaN where there is none."""
    assert dataset.survival is not None
    if not dataset.survival.event.any():
        return np.where(times <= dataset.survival.time.max(), 1.0, np.nan)
    plain = replace(dataset.survival, design=Design.empty(dataset.n_rows), strata=None)
    plan = plan.model_copy(update={"covariates": [], "strata": []})
    try:
        model = bind(Blueprint(n_classes=1, survival=plan), replace(dataset, survival=plain))
    except InputError:  # all of the group's intervals share a point
        return np.full(len(times), np.nan)
    fit = find_fit(model, Plan(), Runner())
    cumulative = fit.best.evaluation.estimate().at(0, times)
    known = fit.identification.is_usable
    return np.where(known, np.exp(-LINKS[plan.link].cumulative_hazard(cumulative)), np.nan)
