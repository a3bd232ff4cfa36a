"""The mean answer over the visits, as the model has it and as it was observed.

The model's mean is over the random effects, at the covariates of the visits that took place.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from semimix_cli.arrays import Floats, Integers, row_sums_by, sums_by
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import Groups, by_factor, ratio, representatives
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.completion import VisitGroups
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.variance import sandwich_or_observed
from semimix_cli.latent.kind import Latent
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.levels import scale_probabilities
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.output.figures.base import COLOURS, Figure
from semimix_cli.output.figures.panels import label, long_form
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import columns_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_VISITS = 60  # of a group in one window, over which the model's mean is taken
_STEP = 1e-4  # in standard errors


def _model_means(
    population: Population,
    latent: Latent,
    dataset: Dataset,
    scale: int,
    visits: Integers,
    latent_class: int | None,
) -> Floats:
    """Of the level's number over the scale's items, at each of these visits."""
    items, blueprint = dataset.of(Items), population.blueprint
    states = latent.states(len(visits))
    if latent_class is None:
        shares = np.exp(population.log_priors(dataset))[:, items.subject[visits]]
    else:
        shares = np.eye(states.n_classes)[:, [latent_class]]
    design = blueprint.of(ItemsPlan).columns_of(items).take(visits)
    chances = scale_probabilities(population, scale, design, states).mean(axis=1)
    means = np.tensordot(np.arange(1.0, len(chances) + 1), chances, 1)
    return np.asarray((means * states.repeat(shares) * np.exp(states.log_weights)).sum(axis=0))


def _rows(
    examined: Examined, dataset: Dataset, scale: int, groups: Groups, windows: VisitGroups
) -> Iterator[tuple[Any, ...]]:
    """For each group and window: the observed mean, and the model's with its interval."""
    items, population, fit = dataset.of(Items), examined.population, examined.fit
    answers = items.scales[scale].answers
    totals, counts = (answers + 1).sum(axis=0), (answers >= 0).sum(axis=0)
    variances, axes = np.linalg.eigh(sandwich_or_observed(fit))
    moves = (axes * np.sqrt(np.maximum(variances, 0))).T * _STEP
    latent = population.blueprint.latent
    # The band needs only differences, for which fewer nodes will do.
    models = [(population, latent.for_predictions())] + [
        (replace(population, values=fit.values + move), latent.for_residuals())
        for move in (0, *moves)
    ]

    times = np.arange(len(windows.names)) if windows.times is None else windows.times
    for index, (name, members) in enumerate(zip(groups.names, groups.members, strict=True)):
        weights = members * dataset.weights[items.subject]
        cells = [
            representatives(np.flatnonzero(windows.codes == code), weights * counts, _MOST_VISITS)
            for code in range(len(times))
        ]
        visits, sizes = (np.concatenate(column) for column in zip(*cells, strict=True))
        latent_class, codes = index if groups.n_classes else None, windows.codes[visits]
        sums = [
            _model_means(*model, dataset, scale, visits, latent_class) * sizes for model in models
        ]
        mean, rough, *others = ratio(
            row_sums_by(codes, np.array(sums), len(times)), sums_by(codes, sizes, len(times))
        )
        half = (
            normal_limit(examined.level, fit.few_clusters)
            * np.linalg.norm(np.array(others) - rough, axis=0)
            / _STEP
        )
        seen = ratio(
            *(sums_by(windows.codes, weights * each, len(times)) for each in (totals, counts))
        )
        yield from zip(
            [name] * len(times), times, seen, mean, mean - half, mean + half, strict=True
        )


def _figure(key: str, title: str, rows: list[tuple[Any, ...]], clock: str, level: float) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for colour, (name, own) in zip(cycle(COLOURS), groupby(rows, lambda row: row[0])):
            time, seen, mean, lower, upper = np.array([row[1:] for row in own]).T
            axes.fill_between(time, lower, upper, color=colour, alpha=0.15, linewidth=0)
            axes.plot(time, mean, color=colour, label=label(name))
            axes.plot(time, seen, "o", color=colour, markersize=3.5)
        axes.set(xlabel=label(f"Visit ({clock})"), ylabel="Mean level (1 is the lowest)")
        axes.legend()

    caption = (
        f"Lines are the model's mean answer had nobody left the study, with a {100 * level:g}% "
        "band. Points are the observed means, of those who stayed; they part from the lines when "
        "leaving depends on the trait."
    )
    data = long_form(("group", "visit", "observed", "fitted", "lower", "upper"), rows)
    return Figure(key, title, caption, draw, data, (6.4, 3.6))


def trajectory_figures(
    examined: Examined,
    dataset: Dataset,
    coding: Coding,
    classes: Floats,
    scale: int,
    windows: VisitGroups,
) -> Iterator[Figure]:
    """By the first covariate with a few levels, or of everybody; and by class."""
    items, spec = dataset.of(Items), examined.spec
    clock, of = spec.of(ItemsSpec).time_name or "visit", items.scales[scale].name
    factor = by_factor([c for c in columns_in(spec.terms) if c != clock], coding, items.design)
    by = (
        {f" by {label(factor[0])}": factor[1]}
        if factor
        else {"": Groups(["All"], np.ones((1, len(items.subject))))}
    )
    if len(classes) > 1:
        titles = examined.population.blueprint.classes.titles
        by[" by class"] = Groups(titles, classes[:, items.subject], len(classes))
    for words, groups in by.items():
        key = f"trajectories-{scale + 1}" + ("-by-class" if groups.n_classes else "")
        rows = list(_rows(examined, dataset, scale, groups, windows))
        yield _figure(
            key, f"Mean trajectory{f' of {of}' if of else ''}{words}", rows, clock, examined.level
        )
