"""A report's sections, and the HTML page that holds them."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, cast

lazy import jinja2

from semimix_cli import __version__
from semimix_cli.output.figures.base import Figure, svg_text
from semimix_cli.output.report.files import GENERATOR
from semimix_cli.output.table import Table, shown
from semimix_cli.output.terminal import harmless
from semimix_cli.records import Notice


@dataclass(frozen=True)
class Text:
    """Plain text, shown as a `paragraph`, `heading`, `code`, `warning` or `failure`."""

    text: str
    style: str = "paragraph"


Block = Text | Table | Figure


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    sections: list[Section]
    status: str
    warnings: list[Notice]

    @property
    def figures(self) -> Iterator[Figure]:
        blocks = (block for section in self.sections for block in section.blocks)
        return (block for block in blocks if isinstance(block, Figure))


def _image(figure: Figure) -> str:
    """As an image, a drawing can run nothing, and its ids cannot meet another's."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg_text(figure).encode()).decode()


def _alignments(table: Table) -> list[str]:
    columns = ([row[index] for row in table.rows] for index in range(len(table.columns)))
    return [
        "words" if all(isinstance(c, str | None) for c in cells) else "number" for cells in columns
    ]


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        plain=lambda cell: harmless(shown(cell)),
        image=_image,
        alignments=_alignments,
        kind=lambda block: type(block).__name__,
    )
    return environment.get_template(name)


def html_tables(tables: Iterable[Table]) -> str:
    """For a notebook, which brings its own style."""
    return "".join(map(cast(Any, _template("table.html").module).table, tables))


def html_text(report: Report) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return _template("page.html").render(
        report=report,
        numbers={figure.name: number for number, figure in enumerate(report.figures, 1)},
        generator=GENERATOR,
        version=__version__,
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
