"""Answers by group, item and visit: observed against fitted."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.checks.groups import ratio
from semimix_cli.outcomes.answers.residuals import ScaleProfile
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.figures.panels import (
    WIDTH,
    add_legend,
    colour,
    label,
    long_form,
    marker,
    name_axes,
    panels,
    size_for,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MOST_PANELS = 30
_LEAST_ANSWERS = 5  # behind a point; a mean of fewer is noise, and may be one subject's answer


def _means(
    profile: ScaleProfile, observed: Floats, fitted: Floats
) -> tuple[Floats, Floats, Floats]:
    counts = observed.sum(axis=-1)
    enough = np.where(counts >= _LEAST_ANSWERS, 1.0, np.nan)
    return profile.means(observed) * enough, profile.means(fitted) * enough, counts


def _draw_groups(axes: Axes, across: Floats, observed: Floats, fitted: Floats, size: float) -> None:
    for index, (seen, expected) in enumerate(zip(observed, fitted, strict=True)):
        axes.plot(across, expected, color=colour(index), linewidth=1.3, alpha=0.75)
        axes.plot(across, seen, marker(index), color=colour(index), markersize=size)


def _name_ticks(axes: Axes, names: list[str], most: int, room: int) -> None:
    step = math.ceil(len(names) / most)
    texts = [label(name, 14) for name in names[::step]]
    slant = (
        {"rotation": 45, "ha": "right"} if len(texts) * (max(map(len, texts)) + 1) > room else {}
    )
    axes.set_xticks(range(0, len(names), step), texts, rotation_mode="anchor", **slant)  # type: ignore[arg-type]


def _add_keys(canvas: Canvas, profile: ScaleProfile) -> None:
    groups = {
        name: {"color": colour(k), "marker": marker(k), "markersize": 4}
        for k, name in enumerate(profile.groups)
    }
    add_legend(canvas, groups, {"Observed": {"marker": "o", "ls": "", "ms": 4}, "Fitted": {}})


def answer_figures(
    profile: ScaleProfile, number: int, time_name: str, note: str
) -> Iterator[Figure]:
    """`note` says what the groups are."""
    of = f": {label(profile.name)}" if profile.name else ""
    if len(profile.items) > 1:
        yield _by_item(profile, number, of, note)
    if len(profile.visits.names) > 1:
        yield _by_visit(profile, number, of, time_name, note)
    if len(profile.levels) > 2 or len(profile.items) == len(profile.visits.names) == 1:
        yield _by_level(profile, number, of, note)


def _level_axis(axes: Axes, profile: ScaleProfile) -> str:
    """Put the levels at their numbers, between which a mean lies, and give the axis's name."""
    axes.set_ylim(1 - 0.04 * len(profile.levels), 1.04 * len(profile.levels))
    if len(profile.levels) == 2:
        axes.set_yticks([1, 1.25, 1.5, 1.75, 2], ["0%", "25%", "50%", "75%", "100%"])
        return f"Share answering {label(profile.levels[1], 16)}"
    step = math.ceil(len(profile.levels) / 7)
    names = [label(level, 12) for level in profile.levels[::step]]
    axes.set_yticks(range(1, len(profile.levels) + 1, step), names)
    return "Mean answer"


def _by_item(profile: ScaleProfile, number: int, of: str, note: str) -> Figure:
    observed, fitted, counts = _means(profile, profile.observed.sum(1), profile.fitted.sum(1))

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        _draw_groups(axes, np.arange(len(profile.items), dtype=float), observed, fitted, 4.5)
        _name_ticks(axes, profile.items, 40, 75)
        axes.set(xlim=(-0.5, len(profile.items) - 0.5), ylabel=_level_axis(axes, profile))
        _add_keys(canvas, profile)

    rows = [
        (profile.groups[g], profile.items[j], counts[g, j], observed[g, j], fitted[g, j])
        for g, j in np.ndindex(counts.shape)
    ]
    return Figure(
        f"items-{number}",
        f"Mean answer to each item{of}",
        f"Marks are observed and lines fitted, with the levels equally spaced. {note}",
        draw,
        long_form(("group", "item", "answers", "observed", "fitted"), rows),
        (WIDTH, 3.2),
    )


def _by_visit(profile: ScaleProfile, number: int, of: str, time_name: str, note: str) -> Figure:
    observed, fitted, counts = _means(profile, profile.observed, profile.fitted)
    visits, items = profile.visits, profile.items[:_MOST_PANELS]
    across = np.arange(len(visits.names), dtype=float) if visits.times is None else visits.times
    size = 3.5 if len(items) * len(across) < 150 else 2.5 if len(across) < 10 else 1.5

    def draw(canvas: Canvas) -> None:
        every = panels(canvas, items, sharex=True, sharey=True)
        for item, axes in enumerate(every):
            _draw_groups(axes, across, observed[..., item], fitted[..., item], size)
            if visits.times is None:
                _name_ticks(axes, visits.names, 6 if len(items) > 1 else 20, 16)
        if visits.times is not None and len(across) <= 5 and len(items) <= 9:
            every[0].set_xticks(across)
        name_axes(canvas, label(time_name), _level_axis(every[0], profile))
        _add_keys(canvas, profile)

    rows = [
        (
            profile.groups[g],
            visits.names[v],
            profile.items[j],
            *(a[g, v, j] for a in (counts, observed, fitted)),
        )
        for g, v, j in np.ndindex(counts.shape)
    ]
    caption = (
        "Marks are observed and lines fitted, among those who answered at each visit; a point "
        f"with fewer than {_LEAST_ANSWERS} answers is left out. A slope that the lines do not "
        f"follow is a change over time that the model lacks. {note}"
    )
    if visits.times is not None and " to " in visits.names[0]:
        caption += f" Visit times are pooled in {len(across)} windows."
    if items != profile.items:
        caption += f" The first {len(items)} of {len(profile.items)} items are drawn."
    return Figure(
        f"visits-{number}",
        f"Mean answer by item and visit{of}",
        caption,
        draw,
        long_form(("group", "visit", "item", "answers", "observed", "fitted"), rows),
        size_for(len(items)),
    )


def _by_level(profile: ScaleProfile, number: int, of: str, note: str) -> Figure:
    totals = [counts.sum(axis=(1, 2)) for counts in (profile.observed, profile.fitted)]
    observed, fitted = (ratio(counts, counts.sum(axis=1, keepdims=True)) for counts in totals)
    across = np.arange(len(profile.levels))

    def draw(canvas: Canvas) -> None:
        for index, axes in enumerate(panels(canvas, profile.groups, sharey=True)):
            axes.bar(across, observed[index], color=colour(index), alpha=0.55)
            axes.plot(across, fitted[index], "_", color="black", markersize=12, mew=1.6)
            axes.grid(axis="x", visible=False)
            _name_ticks(axes, profile.levels, 11, 26)
        name_axes(canvas, "Level", "Share of answers")

    rows = [
        (profile.groups[g], profile.levels[level], observed[g, level], fitted[g, level])
        for g, level in np.ndindex(observed.shape)
    ]
    return Figure(
        f"levels-{number}",
        f"Answers by level{of}",
        f"Bars are observed and black dashes fitted, over all items and visits. {note}",
        draw,
        long_form(("group", "level", "observed", "fitted"), rows),
        size_for(len(profile.groups)),
    )


def correlation_figure(names: list[str], matrix: Floats) -> Figure:
    """`matrix` is filled below its diagonal."""
    pairs = list(zip(*np.tril_indices(len(names), -1), strict=True))
    reach = max(0.3, float(np.abs(np.nan_to_num(matrix)).max()))

    def draw(canvas: Canvas) -> None:
        axes, step = canvas.subplots(), math.ceil(len(names) / 40)
        cells = axes.pcolormesh(
            matrix[1:, :-1], cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=len(names) > 40
        )
        ticks, texts = np.arange(0, len(names) - 1, step) + 0.5, [label(n, 14) for n in names]
        axes.set_xticks(
            ticks, texts[:-1:step], rotation=90 if sum(map(len, texts)) > 24 else 0, fontsize=8
        )
        axes.set_yticks(ticks, texts[1::step], fontsize=8)
        axes.invert_yaxis()
        axes.grid(visible=False)
        for row, column in pairs if len(names) <= 10 else ():
            if np.isfinite(value := matrix[row, column]):
                ink = "white" if abs(value) > 0.6 * reach else "black"
                axes.text(
                    column + 0.5,
                    row - 0.5,
                    f"{value:z.2f}",
                    ha="center",
                    va="center",
                    fontsize=8,
                    color=ink,
                )
        canvas.colorbar(cells, label="Correlation", shrink=0.8)

    side = min(1.8 + 0.2 * len(names), 5.6)
    return Figure(
        "item-correlations",
        "Residual correlations between items",
        "Within a class and a visit. A good fit leaves every cell pale.",
        draw,
        long_form(
            ("item", "other", "correlation"), [(names[c], names[r], matrix[r, c]) for r, c in pairs]
        ),
        (side + 1.5, side),
    )
