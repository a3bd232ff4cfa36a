"""What each column of a file holds, when no spec says what to look for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from semimix_cli import limits
from semimix_cli.arrays import Integers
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
    codes: Integers = field(compare=False)  # each row's, into any `values`; -1 if missing

    def is_named(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, re.sub(r"[\W_]+", "_", self.name.casefold())))

    def varies_within(self, groups: Column) -> bool:
        pairs = np.unique(np.stack([groups.codes, self.codes])[:, self.codes >= 0], axis=1)
        return len(np.unique(pairs[0])) < pairs.shape[1]


@dataclass(frozen=True)
class Survey:
    path: Path
    n_rows: int
    columns: list[Column]

    def named(self, *patterns: str, kind: str | None = None) -> list[Column]:
        """The columns whose names match the first pattern that any does."""
        columns = [column for column in self.columns if kind in (None, column.kind)]
        matches = ([c for c in columns if c.is_named(pattern)] for pattern in patterns)
        return next(filter(None, matches), [])

    def find(self, *patterns: str, kind: str | None = None) -> Column | None:
        return next(iter(self.named(*patterns, kind=kind)), None)

    def only(self, is_kept: Callable[[Column], object]) -> Survey:
        return replace(self, columns=list(filter(is_kept, self.columns)))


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
    labels = read_labels(table, name) if few else None
    values = in_order(labels.names) if labels else []
    is_yes_or_no = few and bool(values) and not (plain_coding(table, name) == UNKNOWN).any()
    is_missing = np.isnan(numbers) & ~words
    n_missing = int(is_missing.sum())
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
    if labels and values:
        codes = np.array(list(map(values.index, labels.names)))[labels.codes]
    codes = np.where(is_missing, -1, codes)
    return Column(name, kind, values, len(cells), is_yes_or_no, description, codes)
