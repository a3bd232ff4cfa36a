"""Tables as CSV: numbers in full, and no cell that a spreadsheet would run.

As `null` does in the JSON, an empty cell stands for an infinite or undefined number.
"""

import math
import re
from collections.abc import Mapping
from typing import Any, TextIO

from semimix_cli.output.table import PValue, Rounded, Span, Table

# Lists or numpy arrays of one length, by header: the form for a table with a row per subject.
Columns = Mapping[str, Any]

CHUNK_ROWS = 50_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NEEDS_QUOTES = re.compile(r'[",\n]')
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(table: Table | Columns, stream: TextIO) -> None:
    named = _columns_of(table) if isinstance(table, Table) else list(table.items())
    stream.write(",".join(_field(header) for header, _ in named) + "\n")
    n_rows = max((len(values) for _, values in named), default=0)
    for start in range(0, n_rows, CHUNK_ROWS):
        chunk = [_fields(values[start : start + CHUNK_ROWS]) for _, values in named]
        # A row of one empty cell would be a blank line, which readers skip.
        stream.writelines((",".join(row) or '""') + "\n" for row in zip(*chunk, strict=True))


def _columns_of(table: Table) -> list[tuple[str, Any]]:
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
    text = "" if (safe := defused(cell)) is None else str(safe)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fields(values: Any) -> list[str]:
    if isinstance(values, list | tuple) or values.dtype.kind not in "iuf":
        cells = values if isinstance(values, list | tuple) else values.tolist()
        texts = {cell: _field(cell) for cell in set(cells)}  # in a long table they repeat
        return list(map(texts.__getitem__, cells))

    import numpy as np

    from semimix_cli.data import arrow

    # Arrow gives the shortest exact digits, as `repr` does, several times faster.
    digits: list[str] = arrow.from_numpy(values).cast("string").to_pylist()
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        digits[row] = ""
    return digits


def defused(cell: Any) -> Any:
    if isinstance(cell, str):
        # Left unquoted, a \r would start a new row.
        cell = cell.replace("\r", "\n")
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    if isinstance(cell, Rounded | PValue):
        cell = cell.value
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    return cell
