"""What each column of a file holds, when no spec says what to look for."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from semimix_cli import limits
from semimix_cli.data.dates import as_days
from semimix_cli.data.events import plain_coding
from semimix_cli.data.files import read_frame, read_table
from semimix_cli.data.header import Wanted
from semimix_cli.data.labels import read_labels
from semimix_cli.data.numerals import parse_numbers
from semimix_cli.data.provenance import FRAME
from semimix_cli.data.request import TableGiven
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import UNKNOWN, in_order
from semimix_cli.words import listed


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["numbers", "words", "dates", "empty"]
    values: list[str]  # in order; empty when there are too many to be categories
    n_distinct: int
    is_yes_or_no: bool
    description: str

    def is_named(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, re.sub(r"[\W_]+", "_", self.name.casefold())))


@dataclass(frozen=True)
class Survey:
    path: Path
    n_rows: int
    columns: list[Column]

    def find(self, *patterns: str, kind: str | None = None) -> Column | None:
        """The first column with such a name, trying the patterns in turn."""
        columns = [column for column in self.columns if kind in (None, column.kind)]
        return next((c for pattern in patterns for c in columns if c.is_named(pattern)), None)


def survey_file(given: TableGiven) -> Survey:
    if isinstance(given, Path):
        path, table = given, read_table("file", str(given), Path(), Wanted())[0]
    else:
        path, table = Path(FRAME), read_frame("data", given, Wanted())[0]
    return Survey(path, table.n_rows, [_survey_column(table, name) for name in table.columns])


def _survey_column(table: Table, name: str) -> Column:
    numbers, words = parse_numbers(table, name)
    codes, cells = table.distinct(name)
    few = len(cells) <= limits.CATEGORIES
    values = in_order(read_labels(table, name).names) if few else []
    is_yes_or_no = few and bool(values) and not (plain_coding(table, name) == UNKNOWN).any()
    n_missing = int((np.isnan(numbers) & ~words).sum())
    kind: Literal["numbers", "words", "dates", "empty"]
    if n_missing == table.n_rows:
        kind, description = "empty", "empty"
    elif not words.any():
        kind, description = "numbers", f"{np.nanmin(numbers):g} to {np.nanmax(numbers):g}"
    else:
        example = cells[int(codes[words.argmax()])]
        is_date = not np.isnan(
            [as_days(pd.Series([example], dtype=str), order)[0] for order in ("dmy", "mdy")]
        ).all()
        kind = "dates" if is_date else "words"
        description = f"{kind} such as {listed([example])}"
        if kind == "words" and values:
            description = listed(values, most=5)
    description += f"; {n_missing} missing" if 0 < n_missing < table.n_rows else ""
    return Column(name, kind, values, len(cells), is_yes_or_no, description)
