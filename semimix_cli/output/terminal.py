"""Tables as text. No name or number is ever cut: what is too wide continues in a second block."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.text import Text

from semimix_cli.output.table import Cell, Span, Table, shown

GAP = "  "
NOTE_WIDTH = 80
# Control characters, line separators, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Line(NamedTuple):
    text: str
    style: str = ""


def harmless(text: str) -> str:
    """The text with control characters spelled out, so that a label cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def print_tables(tables: Iterable[Table], stream: TextIO) -> None:
    """Fit the tables to a terminal and style them; give anything else plain, whole lines."""
    width = shutil.get_terminal_size().columns if stream.isatty() else None
    lines = [line for table in tables for line in (*lay_out(table, width), Line(""))][:-1]
    if width is None:
        stream.write("".join(f"{line.text}\n" for line in lines))
        return

    page = Text("\n").join(Text(line.text, line.style) for line in lines)
    Console(file=stream).print(page, soft_wrap=True)


def lay_out(table: Table, width: int | None) -> Iterator[Line]:
    notes = list(table.notes)
    for text in wrap(table.title, width):
        yield Line(text, "bold")
    if table.rows and not any(column.title for column in table.columns):
        yield from _facts(table, width)
    elif table.rows:
        columns = [
            _padded(column.title, cells)
            for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True)
        ]
        needed = [
            cells for cells, column in zip(columns, table.columns, strict=True) if not column.spare
        ]
        if not _fits(columns, width) and _fits(needed, width):
            columns = needed
            hidden = ", ".join(column.title for column in table.columns if column.spare)
            notes.append(f"Shown on a wider screen, or with --csv: {hidden}.")
        for number, block in enumerate(_blocks(columns, width)):
            header, *rows = (GAP.join(cells).rstrip() for cells in zip(*block, strict=True))
            if number:
                yield Line("")
            yield Line(header)
            yield Line(GAP.join("-" * _width(cells[0]) for cells in block), "dim")
            yield from map(Line, rows)
    for note in notes:
        for text in wrap(note, min(width or NOTE_WIDTH, NOTE_WIDTH)):
            yield Line(text, "dim")


def wrap(text: str, width: int | None) -> list[str]:
    """Harmless lines, broken only at spaces."""
    if width is None:
        return [harmless(text)] if text else []
    return textwrap.wrap(
        harmless(text), max(width, 20), break_long_words=False, break_on_hyphens=False
    )


def _facts(table: Table, width: int | None) -> Iterator[Line]:
    labels = _padded("", [row[0] for row in table.rows])[1:]
    for label, row in zip(labels, table.rows, strict=True):
        indent = _width(label + GAP)
        sentence = GAP.join(map(shown, row[1:]))
        for number, text in enumerate(wrap(sentence, width and width - indent)):
            yield Line((" " * indent if number else label + GAP) + text)


def _padded(title: str, cells: Sequence[Cell]) -> list[str]:
    """The title and the cells at one width: words to the left, numbers by their decimal point."""
    texts = [harmless(shown(cell)) for cell in cells]
    words = all(cell is None or isinstance(cell, str) for cell in cells)
    if not words and not any(isinstance(cell, Span) for cell in cells):
        tails = [len(text) - text.index(".") if "." in text else None for text in texts]
        longest = max(tail or 0 for tail in tails)
        texts = [
            text + " " * (longest - (tail or longest))
            for text, tail in zip(texts, tails, strict=True)
        ]
    texts.insert(0, harmless(title))
    width = max(map(_width, texts))
    fills = [" " * (width - _width(text)) for text in texts]
    return [text + fill if words else fill + text for text, fill in zip(texts, fills, strict=True)]


def _blocks(columns: list[list[str]], width: int | None) -> Iterator[list[list[str]]]:
    """Runs of columns that fit the width, each led by the first column."""
    block = columns[:2]
    for column in columns[2:]:
        if not _fits([*block, column], width):
            yield block
            block = columns[:1]
        block.append(column)
    yield block


def _fits(columns: list[list[str]], width: int | None) -> bool:
    return width is None or _width(GAP.join(cells[0] for cells in columns)) <= width


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return cell_len(text)
