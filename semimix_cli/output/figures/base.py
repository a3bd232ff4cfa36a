"""A figure described once, and rendered to the same bytes on every run."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

lazy from matplotlib.rcsetup import cycler

from semimix_cli.errors import InputError
from semimix_cli.output.files import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

    from semimix_cli.output.listing import Columns

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"

# By format, the metadata that would differ between runs.
FORMATS: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "png": dict.fromkeys(("Software",)),
    "pdf": dict.fromkeys(("CreationDate", "Creator", "Producer")),
}

_STYLE: dict[str, Any] = {
    # A user's label may hold dollar signs. Log axes therefore need a plain tick formatter.
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#EBEBEB",
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Figure:
    name: str  # for its files
    title: str
    caption: str
    draw: Callable[[Canvas], None]
    data: Columns  # what is drawn
    size: tuple[float, float] = (6.4, 4.0)  # in inches


def figure_bytes(figure: Figure, form: str, *, titled: bool = True) -> bytes:
    """The figure in one of `FORMATS`, whatever the user's own matplotlib settings are."""
    import matplotlib.figure
    import matplotlib.style

    style = _STYLE | {"axes.prop_cycle": cycler(color=COLOURS), "svg.hashsalt": figure.name}
    buffer = io.BytesIO()
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        if form == "svg":  # its text is set by the reader's fonts, not by ours
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        canvas = matplotlib.figure.Figure(figsize=figure.size, layout="constrained")
        figure.draw(canvas)
        if titled:
            canvas.suptitle(figure.title)
        canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
        canvas.set_layout_engine(None)  # or saving would lay it out twice more
        canvas.savefig(buffer, format=form, metadata=FORMATS[form])
    return buffer.getvalue()


def svg_text(figure: Figure) -> str:
    """The `svg` element alone and without the title, to stand inside a page."""
    text = figure_bytes(figure, "svg", titled=False).decode()
    return text[text.index("<svg") :]


def format_of(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise InputError(f"Cannot draw {path}: end its name with .svg, .png or .pdf.")
    return form


def save_figure(figure: Figure, path: Path, *, titled: bool = True) -> None:
    content = figure_bytes(figure, format_of(path), titled=titled)
    with whole_file(path) as stream:
        stream.buffer.write(content)
