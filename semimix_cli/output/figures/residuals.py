"""The pictures that go with the residual checks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.chi_square import normal_limit
from semimix_cli.models.residuals.calibration import Calibration
from semimix_cli.output.figures.base import COLOURS, GREY, Figure
from semimix_cli.output.figures.panels import label, long_form, name_axes, panels, size_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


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
            ticks, texts[:-1:step], rotation=90 * (sum(map(len, texts)) > 24), fontsize=8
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


def calibration_figure(found: Calibration, level: float) -> Figure:
    half = normal_limit(level) * np.sqrt(found.fitted * (1 - found.fitted) / found.sizes)
    lower, upper = np.clip([found.fitted - half, found.fitted + half], 0, 1)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.fill_between(found.fitted, lower, upper, color=GREY, alpha=0.15, linewidth=0)
        axes.plot(found.fitted, found.fitted, color=GREY, linewidth=0.9)
        axes.plot(found.fitted, found.observed, "o", color=COLOURS[0], markersize=5)
        axes.set(xlabel="Mean fitted probability", ylabel="Observed share")

    return Figure(
        "calibration",
        "Observed against fitted probability",
        f"Subjects are put in {len(found.sizes)} groups by their fitted probability. If the model "
        f"holds, about {100 * level:g}% of such points fall in the band around the diagonal.",
        draw,
        {
            "subjects": found.sizes,
            "fitted": found.fitted,
            "observed": found.observed,
            "lower": lower,
            "upper": upper,
        },
        (4.6, 3.6),
    )
