"""The unadjusted Kaplan-Meier curves of a trial's arms, as a paper shows them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import Groups, by_factor
from semimix_cli.chi_square import normal_limit
from semimix_cli.inference.probability_limits import survival_limits
from semimix_cli.inference.variance import is_design_based
from semimix_cli.outcomes.survival.checks.curves import at_risk, product_limit
from semimix_cli.outcomes.survival.checks.figures import draw_at_risk, time_name, time_ticks
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.figures.panels import WIDTH, add_legend, colour, label, long_form
from semimix_cli.output.report.page import Block
from semimix_cli.output.table import Cell, Column, Table
from semimix_cli.terms.design import Coding

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_MARKS = 300  # of censoring, on one curve
_MOST_STEPS = 1000  # that are drawn of one curve
_MOST_ARMS = 6


class _Curve:
    def __init__(self, survival: Survival, weights: Floats, z: float) -> None:
        own = weights > 0
        self.time = np.unique(np.append(0.0, survival.time[own]))
        self.survival = product_limit(survival, weights, self.time)[0]
        failed = own & (survival.event > 0)
        events = sums_by(
            np.searchsorted(self.time, survival.time[failed]), weights[failed], len(self.time)
        )
        exposed = at_risk(survival, weights, self.time)
        greenwood = np.cumsum(events / np.maximum(exposed * (exposed - events), 1e-300))
        self.lower, self.upper = survival_limits(
            self.survival, z * self.survival * np.sqrt(greenwood)
        )
        censored = np.unique(np.searchsorted(self.time, survival.time[own & ~failed]))
        self.marks = censored[:: 1 + len(censored) // _MOST_MARKS]
        steps = np.linspace(0, len(self.time) - 1, _MOST_STEPS).round().astype(int)
        self.steps = np.union1d(steps, self.marks)

    @property
    def median(self) -> Cell:
        """Where the curve lies on a half for a time, the middle of that time."""
        reached, passed = (self.time[self.survival < 0.5 + room] for room in (1e-9, -1e-9))
        return (
            float(reached[0] + np.append(passed, reached)[0]) / 2 if len(reached) else "not reached"
        )


def _arms(examined: Examined, coding: Coding) -> tuple[str, Groups] | None:
    spec, survival = examined.spec, examined.dataset.of(Survival)
    columns = [asked.by for asked in spec.estimands.values() if asked.by and asked.mean is None]
    for column in columns:
        if spec.sampling.strata == [column] and len(survival.strata_names) <= _MOST_ARMS:
            return column, Groups.of_codes(list(survival.strata_names), survival.stratum_numbers)
    return by_factor(columns, coding, survival.design)


def kaplan_meier(examined: Examined, coding: Coding) -> Iterator[Block]:
    """By the first column that an estimand compares. The bands need independent subjects."""
    is_timed = examined.dataset.of(Survival).censoring == "right"
    if not is_timed or (found := _arms(examined, coding)) is None:
        return
    (column, arms), dataset, z = found, examined.dataset, normal_limit(examined.level)
    survival, has_bands = dataset.of(Survival), not is_design_based(dataset)
    curves = [_Curve(survival, members * dataset.weights, z) for members in arms.members]
    ticks = time_ticks(np.array([0, survival.time.max()]))
    counts = np.array(
        [at_risk(survival, row * dataset.copies, ticks, after=True) for row in arms.members]
    )

    def draw(canvas: Canvas) -> None:
        axes, table = canvas.subplots(2, sharex=True, height_ratios=[3.0, 0.19 * len(curves)])
        for index, curve in enumerate(curves):
            own, time, steps = colour(index), curve.time[curve.steps], curve.steps
            axes.step(time, curve.survival[steps], where="post", color=own)
            axes.plot(
                curve.time[curve.marks],
                curve.survival[curve.marks],
                "|",
                color=own,
                markersize=5,
                markeredgewidth=0.7,
            )
            if has_bands:
                axes.fill_between(
                    time,
                    curve.lower[steps],
                    curve.upper[steps],
                    step="post",
                    color=own,
                    alpha=0.15,
                    linewidth=0,
                )
        up = "Free of every event" if survival.causes else "Survival"
        axes.set(xlabel=label(time_name(examined.spec)), ylabel=up, ylim=(0, 1.02), xticks=ticks)
        axes.tick_params(labelbottom=True)
        draw_at_risk(table, arms.names, ticks, counts)
        add_legend(canvas, {name: {"color": colour(k)} for k, name in enumerate(arms.names)}, {})

    points = [
        (
            name,
            curve.time[step],
            curve.survival[step],
            *((curve.lower[step], curve.upper[step]) if has_bands else (None, None)),
        )
        for name, curve in zip(arms.names, curves, strict=True)
        for step in curve.steps
    ]
    bands = (
        f" Bands are pointwise {100 * examined.level:g}% intervals, from Greenwood's variance."
        if has_bands
        else ""
    )
    yield Figure(
        "kaplan-meier",
        f"Kaplan-Meier estimate by {label(column)}",
        f"Not adjusted for any covariate. A mark is a time of censoring.{bands}",
        draw,
        long_form(("group", "time", "survival", "lower", "upper"), points),
        (WIDTH, 4.2 + 0.19 * len(curves)),
    )
    reverse = replace(survival, event=(survival.event == 0).astype(np.int64), causes=())
    rows: list[list[Cell]] = [
        [
            name,
            round(members @ dataset.copies),
            round(members @ (dataset.copies * (survival.event > 0))),
            curve.median,
            _Curve(reverse, members * dataset.weights, z).median,
        ]
        for name, members, curve in zip(arms.names, arms.members, curves, strict=True)
    ]
    titles = (column, "Subjects", "Events", "Median", "Median follow-up")
    yield Table(
        "Unadjusted medians",
        list(map(Column, titles)),
        rows,
        ["Follow-up is by the reverse Kaplan-Meier method."],
    )
