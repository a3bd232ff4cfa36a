"""What figures of several panels share: their size, grid, labels and legend."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

lazy from matplotlib.lines import Line2D

from semimix_cli.output.figures.base import COLOURS, GREY
from semimix_cli.output.terminal import harmless

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

WIDTH = 7.4  # inches: the text of a printed page
_MARKERS = "osD^vP"


def label(text: str, most: int = 32) -> str:
    """A user's text, shortened in the middle if need be, since names often differ at the end."""
    text = harmless(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def columns_for(count: int) -> int:
    return 2 if count == 4 else min(count, 3) if count <= 9 else 4 if count <= 16 else 5


def size_for(count: int) -> tuple[float, float]:
    across = columns_for(count)
    height = {1: 2.9, 2: 2.3, 3: 1.9, 4: 1.5, 5: 1.25}[across]
    return WIDTH if across > 1 else 5.4, 0.8 + height * math.ceil(count / across)


def panels(canvas: Canvas, titles: Sequence[str], **shared: Any) -> list[Axes]:
    across = columns_for(len(titles))
    grid = canvas.subplots(math.ceil(len(titles) / across), across, squeeze=False, **shared)
    every = list(grid.flat)
    for index in range(len(titles), len(every)):
        every[index].remove()
        every[index - across].tick_params(labelbottom=True)
    for axes, title in zip(every, titles, strict=False):
        axes.set_title(label(title, 84 // across), fontsize=9.5, y=1.0)
        axes.tick_params(labelsize=8.5)
    return every[: len(titles)]


def name_axes(canvas: Canvas, across: str, up: str) -> None:
    if len(canvas.axes) == 1:
        canvas.axes[0].set(xlabel=across, ylabel=up)
    else:
        canvas.supxlabel(across, fontsize=9.5)
        canvas.supylabel(up, fontsize=9.5)


def add_legend(
    canvas: Canvas, groups: dict[str, dict[str, Any]], kinds: dict[str, dict[str, Any]]
) -> None:
    """Keys from the styles of lines: the groups, unless there is but one, and in grey the kinds."""
    styles = [*groups.items()] if len(groups) > 1 else []
    styles += [(name, {"color": GREY} | style) for name, style in kinds.items()]
    # The space keeps a name that begins with an underscore, which matplotlib would hide.
    handles = [Line2D([], [], label=f" {label(name, 24)}", **style) for name, style in styles]
    across = (
        len(handles) if sum(len(name) + 7 for name, _ in styles) < 14 * canvas.get_figwidth() else 4
    )
    canvas.legend(
        handles=handles,
        loc="outside upper right",
        ncols=across,
        fontsize=8.5,
        handletextpad=0.3,
        columnspacing=1.2,
    )


def long_form(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}
