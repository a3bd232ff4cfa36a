"""Tables as CSV: numbers in full, and no cell that a spreadsheet would run.

As `null` does in the JSON, an empty cell stands for an infinite or undefined number.
"""

import csv
import math
import re
from collections.abc import Mapping
from typing import Any, TextIO

from semimix_cli.output.table import PValue, Rounded, Span, Table

# Lists or numpy arrays of one length, by header: the form for a table with a row per subject.
Columns = Mapping[str, Any]

CHUNK_ROWS = 50_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(table: Table | Columns, stream: TextIO) -> None:
    named = _columns_of(table) if isinstance(table, Table) else list(table.items())
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(defused(header) for header, _ in named)
    n_rows = max((len(values) for _, values in named), default=0)
    for start in range(0, n_rows, CHUNK_ROWS):
        chunk = [_cells(values[start : start + CHUNK_ROWS]) for _, values in named]
        writer.writerows(zip(*chunk, strict=True))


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


def _cells(values: Any) -> list[Any]:
    if isinstance(values, list | tuple):
        return list(map(defused, values))
    if values.dtype.kind not in "iuf":
        return list(map(defused, values.tolist()))

    import numpy as np
    import pyarrow

    # Arrow gives the shortest exact digits, as `repr` does, several times faster.
    numbers = pyarrow.array(values, mask=~np.isfinite(values))
    return numbers.cast(pyarrow.string()).to_numpy(zero_copy_only=False).tolist()


def defused(cell: Any) -> Any:
    if isinstance(cell, str):
        # With lines that end in \n alone, `csv` would leave a \r unquoted, to start a new row.
        cell = cell.replace("\r", "\n")
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    if isinstance(cell, Rounded | PValue):
        cell = cell.value
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    return cell
