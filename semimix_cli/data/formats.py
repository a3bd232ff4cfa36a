"""Parquet, SAS, SPSS and Stata files, whose columns have types."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import pyreadstat
lazy from pyarrow import parquet

from semimix_cli.data.cells import spelling
from semimix_cli.data.header import Wanted
from semimix_cli.data.table import Table, table_of
from semimix_cli.data.workbooks import WORKBOOKS, read_workbook
from semimix_cli.errors import InputError
from semimix_cli.text import as_utf8
from semimix_cli.words import quoted

PARQUET = (".parquet", ".pq")
_CARD = 80  # bytes, of which a SAS transport file is made
_HEADER = b"HEADER RECORD*******"


def read_format(
    content: bytes | Path, suffix: str, name: str, wanted: Wanted, sheet: str | None
) -> Table:
    """Only a Parquet folder is given by its path."""
    try:
        if isinstance(content, Path) or suffix in PARQUET:
            return _read_parquet(content, name, wanted)
        if suffix in WORKBOOKS:
            return read_workbook(content, name, wanted, sheet)
        return _READERS[suffix](content, name, wanted)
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


def _read_parquet(content: bytes | Path, name: str, wanted: Wanted) -> Table:
    stored = parquet.ParquetDataset(
        content if isinstance(content, Path) else pa.BufferReader(content)
    )
    titles = stored.schema.names
    used = list(dict.fromkeys(titles[at] for at in wanted.positions(titles, name).values()))
    frame = stored.read(used).to_pandas(ignore_metadata=True, integer_object_nulls=True)
    for title in frame.select_dtypes("category"):
        if not frame[title].cat.ordered:  # the order of such a dictionary is an accident
            frame[title] = frame[title].astype(object)
    return replace(table_of(frame, name, wanted), header=titles)


def _read_statistical(
    function: str, content: bytes, name: str, wanted: Wanted, **options: Any
) -> Table:
    frame, about = getattr(pyreadstat, function)(io.BytesIO(content), **options)
    value_labels = {
        column: {spelling(code): label for code, label in sorted(labels.items(), key=_by_code)}
        for column, at in wanted.positions(list(frame), name).items()
        if (labels := about.variable_value_labels.get(frame.columns[at]))
    }
    return table_of(frame, name, wanted, value_labels=value_labels)


def _by_code(pair: tuple[Any, str]) -> tuple[bool, Any]:
    """Stata's missing values are letters among the numbers."""
    return isinstance(pair[0], str), pair[0]


def _read_stata(content: bytes, name: str, wanted: Wanted) -> Table:
    """A date's format may go on to say how it is shown, as %tdCCYY-NN-DD does."""
    _, about = pyreadstat.read_dta(io.BytesIO(content), metadataonly=True)
    formats = about.original_variable_types.values()
    days, moments = (
        [f for f in formats if re.match(start, f or "")] for start in ("%-?t?d", "%-?t[cC]")
    )
    return _read_statistical(
        "read_dta", content, name, wanted, extra_date_formats=days, extra_datetime_formats=moments
    )


def _read_transport(content: bytes, name: str, wanted: Wanted) -> Table:
    """The format records neither its number of rows nor its encoding."""
    if content.count(_HEADER + b"MEMB") > 1:
        raise InputError(f"{name} holds several tables. Export the one that you need on its own.")
    about = pyreadstat.read_xport(io.BytesIO(content), metadataonly=True, encoding="latin1")[1]
    size = len(content) - content.index(_HEADER + b"OBS") - _CARD
    left_over = size % sum(about.variable_storage_width.values())
    if len(content) % _CARD or content[len(content) - left_over :].strip(b" \0"):
        raise InputError(f"{name} ends in the middle of a row, so it is cut short. Copy it again.")
    table = _read_statistical("read_xport", content, name, wanted, encoding="latin1")
    for column, cells in table.columns.items():
        if isinstance(cells.dtype, pd.StringDtype):
            others = (cell for cell in cells.unique() if not cell.isascii())
            table.columns[column] = cells.replace(
                {c: as_utf8(c.encode("latin1"), name).decode() for c in others}
            )
    return table


_READERS: dict[str, Callable[[bytes, str, Wanted], Table]] = {
    ".sas7bdat": partial(_read_statistical, "read_sas7bdat"),
    ".xpt": _read_transport,
    ".sav": partial(_read_statistical, "read_sav"),
    ".zsav": partial(_read_statistical, "read_sav"),
    ".dta": _read_stata,
}
SUFFIXES = (*WORKBOOKS, *PARQUET, *_READERS)
