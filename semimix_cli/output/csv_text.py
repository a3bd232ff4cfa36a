"""Tables as CSV: numbers in full, and no cell that a spreadsheet or a terminal would run.

As `null` does in the JSON, an empty cell stands for an infinite or undefined number.
"""

import math
import re
from collections.abc import Callable
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.output.listing import Coded, Columns
from semimix_cli.output.table import PValue, Rounded, Span, Table
from semimix_cli.output.terminal import harmless
from semimix_cli.parallel.threaded import threaded, threads

CHUNK_ROWS = 50_000
_PROBED_ROWS = 2_000  # if these repeat, each distinct number is spelt only once
_THREADS = 2  # Arrow works without the interpreter's lock
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # control codes but the tab and line end
_NEEDS_QUOTES = re.compile(r'[",\n]')
_ORDINARY = re.compile(r"\w[\w .:/-]*")  # text that none of those three concern
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(table: Table | Columns, stream: TextIO) -> None:
    named = named_columns(table)
    stream.write(",".join(_field(header) for header, _ in named) + "\n")
    n_rows = max((len(values) for _, values in named), default=0)
    spellers = [_speller(values) for _, values in named]
    chunks = (slice(start, start + CHUNK_ROWS) for start in range(0, n_rows, CHUNK_ROWS))
    with threads(_THREADS):
        stream.writelines(threaded(lambda rows: _lines([each(rows) for each in spellers]), chunks))


def _speller(column: Any) -> Callable[[slice], pa.Array]:
    if isinstance(column, Coded):
        labels = _fields(column.labels)
        return lambda rows: labels.take(column.codes[rows])
    return lambda rows: _fields(column[rows])


def _lines(fields: list[pa.Array]) -> str:
    if len(fields) == 1:  # a row of one empty cell would be a blank line, which readers skip
        fields = [pc.replace_substring_regex(fields[0], "^$", '""')]
    lines = pc.binary_join_element_wise(*fields, ",")
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]) + "\n"


def named_columns(table: Table | Columns) -> list[tuple[str, Any]]:
    if not isinstance(table, Table):
        return list(table.items())
    named: list[tuple[str, Any]] = []
    for index, column in enumerate(table.columns):
        header, cells = column.key or column.title, [row[index] for row in table.rows]
        if any(isinstance(cell, Span) for cell in cells):
            for end in ("lower", "upper"):
                named.append((f"{header}_{end}", [getattr(cell, end, None) for cell in cells]))
        else:
            named.append((header, cells))
    return named


def _field(cell: Any) -> str:
    if isinstance(cell, str) and _ORDINARY.fullmatch(cell):
        return cell
    text = "" if (safe := defused(cell)) is None else str(safe)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fields(values: Any) -> pa.Array:
    if isinstance(values, list | tuple) or values.dtype.kind not in "iuf":
        cells = values if isinstance(values, list | tuple) else values.tolist()
        codes = {cell: code for code, cell in enumerate(set(cells))}  # in a long table they repeat
        rows = np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))
        return pa.array(
            [_field(cell).encode(errors="replace") for cell in codes], pa.string()
        ).take(rows)
    # Arrow gives the shortest exact digits, as `repr` does, several times faster.
    numbers = pa.array(values, mask=~np.isfinite(values))
    if 2 * len(pc.unique(numbers[:_PROBED_ROWS])) < _PROBED_ROWS:
        coded = numbers.dictionary_encode()
        return coded.dictionary.cast("string").take(coded.indices).fill_null("")
    return numbers.cast("string").fill_null("")


def defused(cell: Any) -> Any:
    if isinstance(cell, str):
        # Left unquoted, a \r would start a new row.
        cell = _STEERING.sub(lambda found: harmless(found[0]), cell.replace("\r", "\n"))
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    if isinstance(cell, Rounded | PValue):
        cell = cell.value
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    return cell
