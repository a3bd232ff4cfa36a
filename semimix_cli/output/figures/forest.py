"""Effects and their intervals, a row each."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING

lazy from matplotlib.ticker import LogLocator, MaxNLocator

from semimix_cli.output.figures.base import COLOURS, GREY, Figure
from semimix_cli.output.figures.panels import WIDTH, label, long_form
from semimix_cli.output.result import FitResult, Parameter, Ratio
from semimix_cli.output.table import Rounded, Span, decimals_for, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_ROWS_A_FIGURE = 36
_MOST_FIGURES = 4  # of one kind


@dataclass(frozen=True)
class _Row:
    """An open end is infinite, or zero for a ratio."""

    name: str
    estimate: float
    lower: float | None
    upper: float | None
    method: str | None

    def text(self, null: float) -> str:
        if self.lower is None or self.upper is None:
            return shown(self.estimate)
        half = (self.upper - self.lower) / 2
        decimals = 2 if half > 0.05 else decimals_for(half)
        span = Span(self.lower, self.upper, decimals, null=null)
        return f"{shown(Rounded(self.estimate, decimals))} {shown(span)}"


def _row(
    name: str, found: Ratio | Parameter, coefficient: Parameter | None, floor: float
) -> _Row | None:
    infinite = coefficient and coefficient.infinite
    estimate = {"+": math.inf, "-": floor}[infinite] if infinite else found.estimate
    if estimate is None:
        return None
    failed = coefficient and "failed" in (coefficient.lr_limits or ())
    method, ends = ("LR", found.lr_ci) if found.lr_ci and not failed else ("Wald", found.wald_ci)
    if ends is None:
        return _Row(name, estimate, None, None, None)
    lower, upper = ends
    return _Row(
        name,
        estimate,
        floor if lower is None else lower,
        math.inf if upper is None else upper,
        method,
    )


def forest_figures(
    result: FitResult, shifted: Mapping[str, str], words: Mapping[str, str]
) -> Iterator[Figure]:
    """Each kind of ratio on a log axis, and then the effects on each thing that is `shifted`."""
    kinds: dict[str, list[_Row | None]] = {}
    for name, ratio in result.ratios.items():
        kinds.setdefault(ratio.kind, []).append(_row(name, ratio, result.parameters.get(name), 0.0))
    for name, subject in shifted.items():
        if name not in result.ratios:
            found = result.parameters[name]
            kinds.setdefault(f"{label(subject)} shift", []).append(
                _row(name, found, found, -math.inf)
            )
    for kind, listed in kinds.items():
        rows = [row for row in listed if row]
        most = min(len(rows), _MOST_FIGURES * _ROWS_A_FIGURE)
        count = math.ceil(most / _ROWS_A_FIGURE)
        for page in range(count):
            start, stop = page * most // count, (page + 1) * most // count
            part = (
                f" Rows {start + 1} to {stop} of {len(rows)}, on their own scale."
                if count > 1
                else ""
            )
            yield _forest(
                kind, f"-{page + 1}" if page else "", rows[start:stop], result.level, part, words
            )


def _forest(
    kind: str, suffix: str, rows: list[_Row], level: float, part: str, words: Mapping[str, str]
) -> Figure:
    is_ratio = kind.endswith("ratio")

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        _draw_rows(
            axes, [replace(row, name=words.get(row.name, row.name)) for row in rows], is_ratio
        )
        axes.set_xlabel(kind.capitalize() + (" (log scale)" if is_ratio else ""))

    methods = {row.method for row in rows}
    marks = (" (filled marks)", " (open marks)") if {"LR", "Wald"} <= methods else ("", "")
    keys = {"LR": f"likelihood-ratio intervals{marks[0]}", "Wald": f"Wald intervals{marks[1]}"}
    intervals = " and ".join(text for method, text in keys.items() if method in methods)
    caption = f"With {100 * level:g}% {intervals}. " if intervals else ""
    if any(row.upper == math.inf or row.lower == (0 if is_ratio else -math.inf) for row in rows):
        caption += "An arrow marks an open end. "
    return Figure(
        re.sub(r"\W+", "-", f"forest {kind}") + suffix,
        f"{kind.capitalize()}s",
        f"{caption}The effect of a numeric covariate is for one of its units.{part}",
        draw,
        long_form(("name", "estimate", "lower", "upper", "interval"), list(map(astuple, rows))),
        (WIDTH, 0.8 + 0.23 * len(rows)),
    )


def _draw_rows(axes: Axes, rows: list[_Row], is_ratio: bool) -> None:
    def place(value: float) -> float:
        return (math.log(value) if value > 0 else -math.inf) if is_ratio else value

    values = [
        place(x) for row in rows for x in (row.estimate, row.lower, row.upper) if x is not None
    ]
    finite = [0.0, *filter(math.isfinite, values)]
    margin = (0.06 if len(finite) > len(values) else 0.2) * (max(finite) - min(finite)) or 1.0
    left, right = min(finite) - margin, max(finite) + margin
    axes.axvline(0, color=GREY, linewidth=0.9)
    for height, row in enumerate(rows):
        if row.lower is not None and row.upper is not None:
            ends = max(place(row.lower), left), min(place(row.upper), right)
            axes.plot(ends, [height] * 2, color=COLOURS[0])
            for end, edge, arrow in zip(ends, (left, right), "<>", strict=True):
                if end == edge:
                    axes.plot(edge, height, arrow, color=COLOURS[0], markersize=5, clip_on=False)
        face = COLOURS[0] if row.method == "LR" else "white"
        axes.plot(place(row.estimate), height, "s", color=COLOURS[0], mfc=face, markersize=5)
    axes.set(xlim=(left, right), ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), [label(row.name, 48) for row in rows])
    numbers = axes.secondary_yaxis("right")
    numbers.set_yticks(range(len(rows)), [row.text(null=float(is_ratio)) for row in rows])
    for side in (axes, numbers):
        side.tick_params(axis="y", length=0, pad=8)
        side.spines[["left", "right"]].set_visible(False)
    axes.grid(axis="y", visible=False)
    if is_ratio:
        ticks = _ratio_ticks(left, right)
        axes.set_xticks(list(map(math.log, ticks)), [f"{tick:g}" for tick in ticks])


def _ratio_ticks(left: float, right: float) -> list[float]:
    low, high = math.exp(max(left, -600)), math.exp(min(right, 600))
    subs = (1.0, 2.0, 5.0) if high < 300 * low else (1.0,)
    locator = (
        MaxNLocator(7, steps=[1, 2, 5, 10]) if high < 6 * low else LogLocator(subs=subs, numticks=8)
    )
    return [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]
