"""Text tables. Their cells stay text until the spec says what each column is."""

import csv
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from semimix_cli.arrays import Integers
from semimix_cli.data.header import Row, Wanted, filled, find_header
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.words import counted, quoted

_DELIMITERS = ",;\t|"
_RAGGED_SHOWN = 3
_MOST_THREADS = 4


def read_delimited(content: bytes, name: str, wanted: Wanted) -> Table:
    """`content` is UTF-8. The delimiter is the one under which the header is clearest."""
    found = {}
    for mark in _DELIMITERS:
        found[mark] = find_header(filled(_rows(content, mark)), wanted)
        if wanted.is_complete(found[mark][0]):
            break
    delimiter = max(found, key=lambda mark: (found[mark][0], len(found[mark][1][1])))
    header = header_line, titles = found[delimiter][1]
    if not titles:
        raise InputError(f"{name} is empty. It needs a header and rows of data.")
    positions = wanted.positions(titles, f"{name}, line {header_line}")

    stream = io.BytesIO(content)
    stream.seek(sum(len(line.encode()) for line in islice(_lines(content), header_line)))
    frame = _frame(stream, delimiter, len(titles), positions)
    n_lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1
    tail = content[-999:]
    n_lines -= tail.count(b"\n", len(tail.rstrip(b"\r\n")))
    lines: Integers = np.arange(header_line + 1, n_lines + 1)
    # A row that is not one plain line must be checked, and found again for any message.
    has_odd_quotes = b'"' in content and (b' "' in content or "\n" in "".join(titles))
    if frame is None or len(frame) != len(lines) or has_odd_quotes or _has_empty_rows(frame):
        stream, lines = _one_line_a_row(content, delimiter, header, name)
        frame = _frame(stream, delimiter, len(titles), positions)
    columns = {
        c: pd.Series(dtype=str) if frame is None else frame[str(at)] for c, at in positions.items()
    }
    return Table(name, columns, lines, titles, delimiter)


def _frame(
    stream: io.BytesIO, delimiter: str, width: int, positions: dict[str, int]
) -> pd.DataFrame | None:
    """None unless there are rows, each with a cell for every title."""
    names, used = list(map(str, range(width))), list(set(map(str, positions.values())))
    threads = pa.cpu_count()  # follows OMP_NUM_THREADS, which the command sets to 1 for its sums
    pa.set_cpu_count(max(threads, min(_MOST_THREADS, os.process_cpu_count() or 1)))
    try:
        return arrow_csv.read_csv(
            stream,
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(include_columns=used, default_column_type=pa.large_string()),
        ).to_pandas()
    except pa.ArrowInvalid:
        return None
    finally:
        pa.set_cpu_count(threads)


def _has_empty_rows(frame: pd.DataFrame) -> bool:
    for title in frame:
        frame = frame[frame[title].str.strip() == ""]
    return len(frame) > 0


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _rows(content: bytes, delimiter: str) -> Iterator[Row]:
    """For the search of the header, which tries wrong delimiters too."""
    reader, line = csv.reader(_lines(content), delimiter=delimiter, skipinitialspace=True), 1
    with suppress(csv.Error):
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1


def _closed_rows(content: bytes, delimiter: str, first_line: int, name: str) -> Iterator[Row]:
    lines, start = list(islice(_lines(content), first_line - 1, None)), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                # A quote that is never closed would swallow the rows after it.
                list(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            yield first_line + start, cells
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f'{name}, line {first_line + start}: a quote (") is opened and not closed. '
            "Close it or remove it."
        ) from None


def _one_line_a_row(
    content: bytes, delimiter: str, header: Row, name: str
) -> tuple[io.BytesIO, Integers]:
    """The filled rows below the header, each as wide as it, and the lines that they were on."""
    (header_line, titles), text, lines, ragged = header, io.StringIO(), [], []
    named_width = max(position for position, title in enumerate(titles) if title.strip()) + 1
    writer, width = csv.writer(text, delimiter=delimiter), len(titles)
    for line, cells in islice(filled(_closed_rows(content, delimiter, header_line, name)), 1, None):
        if len(cells) < named_width or "".join(cells[width:]).strip():
            ragged.append(
                f"{name}, line {line}: {counted(len(cells), 'cells')}, starting "
                f"{quoted(cells[0])}, under a header of {width}. Complete or remove the line, and "
                "put quotes around a value that holds the separator."
            )
            if len(ragged) == _RAGGED_SHOWN:
                break
        lines.append(line)
        writer.writerow(cells[:width] + [""] * (width - len(cells)))
    if ragged:
        raise InputError(*ragged)
    return io.BytesIO(text.getvalue().encode()), np.array(lines, np.int64)
