"""Profile curves and confidence regions drawn in plain characters."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.output.profiles import HEADROOM, ProfileCurve, ProfileRegion
from semimix_cli.output.table import Cell, Column, Rounded, Span, Table, decimals_for, shown

_HEIGHT = 17  # odd, so that the cut-off is the middle line
_MARGIN = 14  # for the labels on the left
_BOUNDARY_NOTE = "* is an end of the parameter's range, not a crossing of the cut-off."


def _decimals(values: Sequence[float]) -> int:
    return decimals_for((values[-1] - values[0]) / 5)


def _place(value: float, values: Sequence[float], size: int) -> int:
    return round((value - values[0]) / (values[-1] - values[0]) * (size - 1))


def _axis(values: Sequence[float], marks: Sequence[float | None], width: int) -> list[str]:
    """A rule with ticks, and their numbers. The earlier marks win where there is no room."""
    rule, numbers = ["-"] * width, [" "] * width
    for mark in (*marks, values[0], values[-1]):
        if mark is None or not values[0] <= mark <= values[-1]:
            continue
        text, column = shown(Rounded(mark, _decimals(values))), _place(mark, values, width)
        start = max(min(column - len(text) // 2, width - len(text)), 0)
        if not "".join(numbers[max(start - 1, 0) : start + len(text) + 1]).strip():
            rule[column], numbers[start : start + len(text)] = "+", text
    return ["+" + "".join(rule), " " + "".join(numbers).rstrip()]


def _picture(
    title: str, cells: np.ndarray, labels: Mapping[int, str], axis: list[str], notes: list[str]
) -> Table:
    """The lines of `cells` and the keys of `labels` count from the bottom."""
    size = max(map(len, labels.values()))
    rows = [
        [labels.get(line, "").rjust(size), "|" + "".join(cells[line]).rstrip()]
        for line in reversed(range(len(cells)))
    ]
    return Table(title, [Column(""), Column("")], rows + [["", text] for text in axis], notes)


def _trace(cells: np.ndarray, heights: Floats, symbol: str) -> None:
    for column, line in enumerate(np.rint(heights * (_HEIGHT - 1))):
        if line < _HEIGHT:
            cells[int(line), column] = symbol


def _curve_picture(curve: ProfileCurve, width: int) -> Table:
    cells, middle = np.full((_HEIGHT, width), " "), _HEIGHT // 2
    cells[middle] = "-"
    for end, kind in zip(curve.lr_ci, curve.lr_limits, strict=True):
        if end is not None and kind == "crossing":
            cells[:middle, _place(end, curve.value, width)] = ":"
    across, top = np.linspace(curve.value[0], curve.value[-1], width), HEADROOM * curve.cutoff
    for heights, symbol in ((curve.quadratic, "."), (curve.statistic, "o")):
        # The root is nearly straight between points.
        roots = np.interp(across, curve.value, np.sqrt(np.array(heights, dtype=float)))
        _trace(cells, roots**2 / top, symbol)
    labels = {0: "0.00", middle: f"{curve.cutoff:.2f}", _HEIGHT - 1: f"{top:.2f}"}
    key = ["o profile", "- cut-off", ": limits"]
    if curve.wald_ci:
        key.insert(1, ". quadratic (Wald)")
    return _picture(
        f"Likelihood-ratio statistic against {curve.parameter}",
        cells,
        labels,
        _axis(curve.value, [*curve.lr_ci, curve.estimate], width),
        ["   ".join(key)],
    )


def curve_tables(curve: ProfileCurve, columns: int) -> Iterator[Table]:
    yield _curve_picture(curve, columns - _MARGIN)
    decimals, level = _decimals(curve.value), f"{curve.level * 100:g}%"
    row: list[Cell] = [
        curve.parameter,
        f"{curve.infinite}inf" if curve.infinite else Rounded(curve.estimate, decimals),
        Span(*curve.lr_ci, decimals, curve.lr_limits, null=0.0),
        curve.wald_ci and Span(*curve.wald_ci, decimals),
    ]
    titles = ("Parameter", "Estimate", f"{level} LR interval", f"{level} Wald interval")
    notes = [_BOUNDARY_NOTE] if "boundary" in curve.lr_limits else []
    yield Table("Interval", list(map(Column, titles)), [row], notes).without_empty_columns()


def _region_picture(region: ProfileRegion, width: int) -> Table:
    height = _HEIGHT + 4
    across, up, statistic = region.refined(width, height)
    inside, in_ellipse = statistic <= region.cutoff, region.wald(across, up) <= region.cutoff
    cells = np.select([inside & in_ellipse, inside, in_ellipse], ["#", "o", "."], " ")
    first, second = region.estimates
    if first is not None and second is not None:
        cells[_place(second, region.grid[1], height), _place(first, region.grid[0], width)] = "+"
    decimals = _decimals(region.grid[1])
    labels = {line: shown(Rounded(up[line], decimals)) for line in range(0, height, 5)}
    key = "o in the likelihood-ratio region   + estimate"
    if region.covariance:
        key = "# in both   o likelihood-ratio region only   . Wald ellipse only   + estimate"
    return _picture(
        f"Joint {region.level * 100:g}% region: {region.parameters[1]} (up) against "
        f"{region.parameters[0]} (across)",
        cells,
        labels,
        _axis(region.grid[0], [*region.extents[0], first], width),
        [key],
    )


def region_tables(region: ProfileRegion, columns: int) -> Iterator[Table]:
    yield _region_picture(region, columns - _MARGIN)
    rows: list[list[Cell]] = []
    for index, name in enumerate(region.parameters):
        decimals = _decimals(region.grid[index])
        extent = Span(*region.extents[index], decimals, region.extent_limits[index], null=0.0)
        rows.append([name, Rounded(region.estimates[index], decimals), extent])
    notes = [f"The cut-off is {region.cutoff:.2f}, so each extent is wider than an interval."]
    if any("boundary" in kinds for kinds in region.extent_limits):
        notes.append(_BOUNDARY_NOTE)
    yield Table("Region", list(map(Column, ("Parameter", "Estimate", "Extent"))), rows, notes)
