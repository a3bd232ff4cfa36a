"""Fitted survival and cumulative incidence over their nonparametric estimates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
lazy from matplotlib.ticker import MaxNLocator

from semimix_cli.arrays import Floats
from semimix_cli.chi_square import normal_limit
from semimix_cli.outcomes.survival.checks.curves import SurvivalComparison
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.output.figures.base import GREY, Figure
from semimix_cli.output.figures.panels import (
    WIDTH,
    add_legend,
    colour,
    label,
    long_form,
    name_axes,
    panels,
    size_for,
)
from semimix_cli.spec.schema import Spec

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

EVERYONE = "All subjects"
_MOST_CAUSES = 9


def time_ticks(times: Floats) -> Floats:
    ticks = np.array(MaxNLocator(8, steps=[1, 2, 2.5, 5, 10]).tick_values(times[0], times[-1]))
    return ticks[(ticks >= times[0] - 0.05 * np.ptp(times)) & (ticks <= times[-1])]


def _colour(groups: list[str], index: int) -> str:
    return "#333333" if groups[index] == EVERYONE else colour(index)


def _draw_curves(axes: Axes, found: SurvivalComparison, outcome: int) -> None:
    for index, (seen, fitted) in enumerate(
        zip(found.observed[outcome], found.fitted[outcome], strict=True)
    ):
        own = _colour(found.groups, index)
        axes.step(found.time, seen, where="post", color=own, linewidth=1.0)
        axes.plot(
            found.time, fitted, color=own, linewidth=2.8, alpha=0.35, drawstyle=found.drawstyle
        )


def _add_keys(canvas: Canvas, found: SurvivalComparison, estimator: str) -> None:
    groups = {name: {"color": _colour(found.groups, k)} for k, name in enumerate(found.groups)}
    add_legend(canvas, groups, {estimator: {"lw": 1.0}, "Fitted": {"lw": 2.8, "alpha": 0.35}})


def draw_at_risk(axes: Axes, groups: list[str], ticks: Floats, at_risk: Floats) -> None:
    for index, counts in enumerate(at_risk):
        for time, count in zip(ticks, counts, strict=True):
            axes.text(
                time,
                index,
                f"{count:,.0f}",
                ha="center",
                va="center",
                fontsize=8.5,
                color=_colour(groups, index),
            )
    axes.set_yticks(range(len(groups)), [label(name, 22) for name in groups], fontsize=8.5)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_title("Number at risk", fontsize=9)
    axes.tick_params(length=0, labelbottom=False, pad=16)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)


def _data(found: SurvivalComparison, outcomes: dict[int, str]) -> dict[str, list[object]]:
    rows: list[tuple[object, ...]] = []
    for index, group in enumerate(found.groups):
        for outcome, name in outcomes.items():
            curves = (found.time, found.observed[outcome, index], found.fitted[outcome, index])
            rows += [(name, group, *point) for point in zip(*curves, strict=True)]
        if found.at_risk is not None and 0 in outcomes:
            counts = zip(found.ticks, found.at_risk[index], strict=True)
            rows += [("at risk", group, time, count, None) for time, count in counts]
    return long_form(("quantity", "group", "time", "observed", "fitted"), rows)


def survival_figures(
    found: SurvivalComparison, key: str, by: str, time_name: str, note: str
) -> Iterator[Figure]:
    """`by` ends the titles, and `note` the captions."""
    table_height = 0.0 if found.at_risk is None else 0.19 * len(found.groups)
    up = "Free of every event" if found.causes else "Survival"

    def draw_survival(canvas: Canvas) -> None:
        if found.at_risk is not None:
            axes, table = canvas.subplots(2, sharex=True, height_ratios=[3.0, table_height])
            draw_at_risk(table, found.groups, found.ticks, found.at_risk)
            axes.tick_params(labelbottom=True)
        else:
            axes = canvas.subplots()
        _draw_curves(axes, found, 0)
        axes.set(xlabel=label(time_name), ylabel=up, ylim=(-0.02, 1.02), xticks=found.ticks)
        _add_keys(canvas, found, found.estimator)

    yield Figure(
        f"survival-{key}",
        f"{'Event-free survival' if found.causes else 'Survival'}{by}",
        f"Thin steps are the {found.estimator} estimate and pale lines the fit, averaged over "
        f"the same subjects. They should stay close wherever many are followed. {note}",
        draw_survival,
        _data(found, {0: "survival"}),
        (WIDTH, 3.9 + (table_height and table_height + 0.3)),
    )
    causes = found.causes[:_MOST_CAUSES]

    def draw_incidence(canvas: Canvas) -> None:
        for outcome, axes in enumerate(panels(canvas, causes, sharex=True), 1):
            _draw_curves(axes, found, outcome)
        name_axes(canvas, label(time_name), "Cumulative incidence")
        _add_keys(canvas, found, "Aalen-Johansen")

    if causes:
        capped = f" The first {len(causes)} causes are drawn." if causes != found.causes else ""
        yield Figure(
            f"incidence-{key}",
            f"Cumulative incidence of each cause{by}",
            f"Thin steps are the Aalen-Johansen estimate and pale lines the fit.{capped}",
            draw_incidence,
            _data(found, {k: f"incidence of {cause}" for k, cause in enumerate(found.causes, 1)}),
            size_for(len(causes)),
        )


@dataclass(frozen=True, eq=False)
class Departure:
    """How far one effect lies from its fitted value in each period, with a standard error."""

    name: str
    time: Floats
    estimate: Floats
    error: Floats


def departure_figure(
    departures: list[Departure], n_terms: int, time_name: str, level: float
) -> Figure:
    z = normal_limit(level)

    def draw(canvas: Canvas) -> None:
        every = panels(canvas, [found.name for found in departures])
        for axes, found in zip(every, departures, strict=True):
            axes.axhline(0, color=GREY, linewidth=0.9)
            axes.errorbar(found.time, found.estimate, z * found.error, fmt="o", ms=3.5, lw=1.1)
        name_axes(canvas, label(time_name), "Departure from the fit")

    rows = [
        (found.name, time, estimate, estimate - z * error, estimate + z * error)
        for found in departures
        for time, estimate, error in zip(found.time, found.estimate, found.error, strict=True)
    ]
    capped = ""
    if n_terms > len(departures):
        capped = f" Of {n_terms} terms, the {len(departures)} with the smallest p are drawn."
    return Figure(
        "schoenfeld",
        "Effects over time",
        "Scaled Schoenfeld residuals, pooled in periods with equal numbers of events: roughly how "
        f"far each coefficient lies from its fitted value in that period, with a {100 * level:g}% "
        "interval. A constant effect scatters about zero." + capped,
        draw,
        long_form(("term", "time", "departure", "lower", "upper"), rows),
        size_for(len(departures)),
    )


def time_name(spec: Spec) -> str:
    survival = spec.of(SurvivalSpec)
    unit = survival.start_date and (survival.time_unit or "days")
    return f"Time ({name})" if (name := unit or survival.time or "time") != "time" else "Time"
