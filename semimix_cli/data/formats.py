"""Workbooks, Parquet, SAS, SPSS and Stata files, each turned into columns of text."""

import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from semimix_cli.data import arrow
from semimix_cli.data.header import Row, Wanted, filled, find_header, gather
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.words import fold, listed, quoted, suggestion

WORKBOOKS = (".xlsx", ".xlsm")


def read_format(content: bytes, suffix: str, name: str, wanted: Wanted, sheet: str | None) -> Table:
    reader = partial(_read_workbook, sheet=sheet) if suffix in WORKBOOKS else _READERS[suffix]
    try:
        return reader(content, name, wanted)
    except InputError:
        raise
    except ImportError:
        raise InputError(
            f"Reading {name} needs the formats extra: in a checkout of semimix, run "
            "pip install '.[formats]'. Or save it as CSV."
        ) from None
    except Exception as error:  # each library has its own many ways to fail on a damaged file
        raise InputError(
            f"{name} cannot be read as a {suffix} file ({quoted(error)}). Export it again."
        ) from None


def _as_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    # An id stored as 7.0 must match the 7 of another file.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _read_workbook(content: bytes, name: str, wanted: Wanted, sheet: str | None) -> Table:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        titles = [page.title for page in book.worksheets]
        chosen = [title for title in titles if sheet is None or fold(title) == fold(sheet)]
        if sheet and not chosen:
            raise InputError(f"{name} has no sheet {quoted(sheet)}. {suggestion(sheet, titles)}")
        sheets = {title: _sheet_rows(book[title]) for title in chosen}
    headers = {title: find_header(rows, wanted) for title, rows in sheets.items() if rows}
    if not headers:
        raise InputError(f"{name} is empty. It needs a header and rows of data.")
    complete = [title for title, (found, _) in headers.items() if wanted.is_complete(found)]
    if len(complete) > 1:
        raise InputError(f"{name}: sheets {listed(complete)} all fit. Name one with `sheet`.")
    title = max(headers, key=lambda title: headers[title][0])
    header = headers[title][1]
    name = f"{name}, sheet {quoted(title)}"
    positions = wanted.positions(header[1], f"{name}, row {header[0]}")
    return Table(name, *gather(sheets[title], header, positions, name), header[1])


def _sheet_rows(page: Any) -> list[Row]:
    page.reset_dimensions()  # some programs state a range that leaves rows out
    cells = (list(map(_as_text, row)) for row in page.iter_rows(values_only=True))
    rows = list(filled(enumerate(cells, start=1)))
    width = max((len(cells) for _, cells in rows), default=0)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def _read_parquet(content: bytes, name: str, wanted: Wanted) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    titles = file.schema_arrow.names
    positions = wanted.positions(titles, name)
    stored = file.read(columns=list({titles[position] for position in positions.values()}))
    columns = {column: _parquet_text(stored[titles[at]]) for column, at in positions.items()}
    return Table(name, columns, np.arange(1, stored.num_rows + 1), titles)


def _parquet_text(values: Any) -> arrow.Text:
    if pa.types.is_floating(values.type):
        try:
            return _parquet_text(values.cast(pa.int64()))  # Arrow writes a long id as 1e+11
        except pa.ArrowInvalid:
            pass
    return values.cast(pa.string()).fill_null(arrow.from_strings([""])[0])


def _read_statistical(function: str, content: bytes, name: str, wanted: Wanted) -> Table:
    import pyreadstat

    stored, about = getattr(pyreadstat, function)(io.BytesIO(content), output_format="dict")
    titles = list(stored)
    columns, value_labels = {}, {}
    for column, position in wanted.positions(titles, name).items():
        columns[column] = arrow.from_strings(list(map(_as_text, stored[titles[position]])))
        if labels := about.variable_value_labels.get(titles[position]):
            value_labels[column] = {_as_text(code): label for code, label in labels.items()}
    lines = np.arange(1, len(stored[titles[0]]) + 1)
    return Table(name, columns, lines, titles, value_labels=value_labels)


_READERS: dict[str, Callable[[bytes, str, Wanted], Table]] = {
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".sas7bdat": partial(_read_statistical, "read_sas7bdat"),
    ".xpt": partial(_read_statistical, "read_xport"),
    ".sav": partial(_read_statistical, "read_sav"),
    ".zsav": partial(_read_statistical, "read_sav"),
    ".dta": partial(_read_statistical, "read_dta"),
}
SUFFIXES = (*WORKBOOKS, *_READERS)
