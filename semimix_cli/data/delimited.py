"""Text tables. Arrow reads one whose every line is a row; `csv` reads the rest, line by line."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from semimix_cli.data import arrow
from semimix_cli.data.header import Row, Wanted, filled, find_header, gather
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError

_DELIMITERS = ",;\t|"
_MOST_THREADS = 4
_BLOCK = 1 << 18
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(content: bytes, name: str, wanted: Wanted) -> Table:
    """`content` is UTF-8. The delimiter is the one under which the header is clearest."""
    found = {}
    for mark in _DELIMITERS:
        found[mark] = find_header(filled(_loose_rows(content, mark)), wanted)
        if wanted.is_complete(found[mark][0]):
            break
    delimiter = max(found, key=lambda mark: (found[mark][0], len(found[mark][1][1])))
    header = header_line, titles = found[delimiter][1]
    if not titles:
        raise InputError(f"{name} is empty. It needs a header and rows of data.")
    positions = wanted.positions(titles, f"{name}, line {header_line}")
    if columns := _read_regular(content, delimiter, header, positions):
        n_rows = len(next(iter(columns.values())))
        lines = np.arange(header_line + 1, header_line + 1 + n_rows)
        return Table(name, columns, lines, titles, delimiter)
    rows = filled(_checked_rows(content, delimiter, header_line, name))
    return Table(name, *gather(rows, header, positions, name), titles, delimiter)


def _lines(content: bytes) -> Iterator[str]:
    return (line.group().decode() for line in _LINE.finditer(content))


def _loose_rows(content: bytes, delimiter: str) -> Iterator[Row]:
    """Rows for the search of the header, which tries wrong delimiters too."""
    reader = csv.reader(_lines(content), delimiter=delimiter, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1


def _checked_rows(content: bytes, delimiter: str, first_line: int, name: str) -> Iterator[Row]:
    lines = list(islice(_lines(content), first_line - 1, None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                # A quote that is never closed would swallow the rows after it.
                several = lines[start : reader.line_num]
                list(csv.reader(several, reader.dialect, strict=True))
            yield first_line + start, cells
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f'{name}, line {first_line + start}: a quote (") is opened and not closed. '
            "Close it or remove it."
        ) from None


def _read_regular(
    content: bytes, delimiter: str, header: Row, positions: dict[str, int]
) -> dict[str, arrow.Text] | None:
    """The wanted columns, unless some line below the header is not one filled row."""
    header_line, titles = header
    start = next(islice(_LINE.finditer(content), header_line - 1, None)).end()
    stop = len(content) - len(content[-999:]) + len(content[-999:].rstrip(b"\r\n"))
    has_quotes = b'"' in content
    if stop <= start or any("\n" in title or "\r" in title for title in titles):
        return None
    used = [str(position) for position in set(positions.values())]
    # Arrow would follow OMP_NUM_THREADS, which is 1 for the sake of sums. Parsing has none.
    pa.set_cpu_count(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        cells = pyarrow.csv.read_csv(
            pa.py_buffer(content).slice(start, stop - start),
            pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(titles))))),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=used,
                column_types=dict.fromkeys(used, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and not _quotes_are_plain(content, start, stop, cells.num_rows):
        return None
    blank = np.ones(cells.num_rows, bool)
    for column in cells.columns:
        blank &= arrow.lengths(arrow.trimmed(column)) == 0
        if not blank.any():
            return {name: cells[str(position)] for name, position in positions.items()}
    return None


def _quotes_are_plain(content: bytes, start: int, stop: int, n_rows: int) -> bool:
    """No quoted value spans lines, and no quote follows a space: Arrow would keep that one."""
    body = np.frombuffer(content, np.uint8)[start:stop]
    line_end = ord("\n" if b"\n" in content else "\r")
    has_spaces, n_lines = b" " in content, 1
    for first in range(0, len(body), _BLOCK):
        block = body[first : first + _BLOCK + 1]
        n_lines += int(np.count_nonzero(block[:_BLOCK] == line_end))
        if has_spaces and ((block[:-1] == ord(" ")) & (block[1:] == ord('"'))).any():
            return False
    return n_lines == n_rows
