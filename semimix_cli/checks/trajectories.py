"""A mean over the visits, as the model has it and as it was observed.

The model's mean is over the random effects, at the covariates of the visits that took place.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from semimix_cli.arrays import (
    Floats,
    Integers,
    covariance_root,
    representatives,
    row_sums_by,
    sums_by,
)
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import Groups, by_factor, ratio
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.completion import VisitGroups, group_visits
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Visits
from semimix_cli.inference.variance import sandwich_or_observed
from semimix_cli.latent.population import Population
from semimix_cli.output.figures.base import COLOURS, Figure
from semimix_cli.output.figures.panels import label, long_form
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import columns_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_VISITS = 60  # of a group in one window, over which the model's mean is taken
_STEP = 1e-4  # in standard errors


@dataclass(frozen=True, eq=False)
class Trajectory:
    visits: Visits
    totals: Floats  # of the values at each visit
    counts: Floats
    # The model's mean in each class at some visits, roughly if so asked: (K, n).
    means: Callable[[Population, bool, Integers], Floats]
    key: str  # for the figures' files
    name: str
    label: str  # of the vertical axis

    def mean(
        self,
        model: tuple[Population, bool],
        dataset: Dataset,
        visits: Integers,
        latent_class: int | None,
    ) -> Floats:
        means = self.means(*model, visits)
        if latent_class is not None:
            return means[latent_class]
        shares = np.exp(model[0].log_priors(dataset))[:, self.visits.subject[visits]]
        return np.einsum("kn,kn->n", shares, means)


def _rows(
    examined: Examined,
    dataset: Dataset,
    trajectory: Trajectory,
    groups: Groups,
    windows: VisitGroups,
) -> Iterator[tuple[Any, ...]]:
    """For each group and window: the observed mean, and the model's with its interval."""
    population, fit = examined.population, examined.fit
    totals, counts = trajectory.totals, trajectory.counts
    moves = covariance_root(sandwich_or_observed(fit)).T * _STEP

    # The band needs only differences, for which rough means will do.
    models = [(population, False)] + [
        (replace(population, values=fit.values + move), True) for move in (0, *moves)
    ]

    times = np.arange(len(windows.names)) if windows.times is None else windows.times
    for index, (name, members) in enumerate(zip(groups.names, groups.members, strict=True)):
        weights = members * dataset.weights[trajectory.visits.subject]
        cells = [
            representatives(np.flatnonzero(windows.codes == code), weights * counts, _MOST_VISITS)
            for code in range(len(times))
        ]
        visits, sizes = (np.concatenate(column) for column in zip(*cells, strict=True))
        latent_class, codes = index if groups.n_classes else None, windows.codes[visits]
        sums = [trajectory.mean(model, dataset, visits, latent_class) * sizes for model in models]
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


def _figure(
    key: str, title: str, rows: list[tuple[Any, ...]], names: dict[str, str], level: float
) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for colour, (name, own) in zip(cycle(COLOURS), groupby(rows, lambda row: row[0])):
            time, seen, mean, lower, upper = np.array([row[1:] for row in own]).T
            axes.fill_between(time, lower, upper, color=colour, alpha=0.15, linewidth=0)
            axes.plot(time, mean, color=colour, label=label(name))
            axes.plot(time, seen, "o", color=colour, markersize=3.5)
        axes.set(**names)
        axes.legend()

    caption = (
        f"Lines are the model's mean had nobody left the study, with a {100 * level:g}% "
        "band. Points are the observed means, of those who stayed; they part from the lines when "
        "leaving depends on the values."
    )
    data = long_form(("group", "visit", "observed", "fitted", "lower", "upper"), rows)
    return Figure(key, title, caption, draw, data, (6.4, 3.6))


def trajectory_figures(
    examined: Examined, dataset: Dataset, coding: Coding, classes: Floats, trajectory: Trajectory
) -> Iterator[Figure]:
    """By the first covariate with a few levels, or of everybody; and by class."""
    visits, spec = trajectory.visits, examined.spec
    if len((windows := group_visits(visits)).names) < 2:
        return
    clock = visits.section(spec).time_name or "visit"
    columns, design = [c for c in columns_in(spec.terms) if c != clock], visits.columns
    by = {"": Groups(["All"], np.ones((1, len(visits.subject))))}
    if factor := by_factor(columns, coding, design):
        by = {f" by {label(factor[0])}": factor[1]}
    if len(classes) > 1:
        titles = examined.population.blueprint.classes.titles
        by[" by class"] = Groups(titles, classes[:, visits.subject], len(classes))
    names = {"xlabel": label(f"Visit ({clock})"), "ylabel": label(trajectory.label)}
    of = f" of {label(trajectory.name)}" if trajectory.name else ""
    for words, groups in by.items():
        key = trajectory.key + ("-by-class" if groups.n_classes else "")
        rows = list(_rows(examined, dataset, trajectory, groups, windows))
        yield _figure(key, f"Mean trajectory{of}{words}", rows, names, examined.level)
