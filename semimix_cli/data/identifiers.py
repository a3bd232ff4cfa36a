"""Ids are text: 007 and 7 are two subjects."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.cells import is_among, matches, spelt
from semimix_cli.data.table import Table
from semimix_cli.words import ALWAYS_MISSING, SPREADSHEET_ERROR, tidy


@dataclass(frozen=True)
class Identifiers:
    codes: Integers  # for each row, its position in `names`
    names: pd.Series  # distinct, in order of appearance

    @property
    def repeat(self) -> bool:
        return len(self.names) < len(self.codes)

    def texts(self) -> list[str]:
        return self.names.take(self.codes).tolist()

    def first_rows(self) -> Integers:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def missing(self, words: Sequence[str] = ALWAYS_MISSING) -> Flags:
        """For each row. The spec's own codes for missing, such as 99, may well be subjects."""
        flags = ~self.names.str.isdigit().to_numpy(bool)  # most ids need no closer look
        flags |= any(map(str.isdigit, words))
        if flags.any():
            others = self.names[flags]
            flags[flags] = is_among(others, words) | matches(others, SPREADSHEET_ERROR)
        return flags.take(self.codes)

    def positions_in(self, known: pd.Series) -> Integers:
        """For each row, the position of its id among these distinct ids, or -1."""
        if self.names.equals(known):
            return self.codes
        found = _index(self.names, known)
        # Spelling counts only where it tells two subjects apart.
        if (found < 0).any() and (plain := _plain(known)).is_unique:
            found = _index(_plain(self.names), plain)
        return found[self.codes]


def _index(names: pd.Series, known: pd.Series) -> Integers:
    codes = pd.concat([known, names]).factorize()[0][len(known) :]
    return np.where(codes < len(known), codes, -1)


def _plain(ids: pd.Series) -> pd.Series:
    """Without letter case, and with each number written one way."""
    return ids.str.lower().map(tidy)


def read_identifiers(table: Table, column: str) -> Identifiers:
    cells = table.columns[column]
    if cells.dtype.kind in "if":
        codes, names = table.distinct(column)
        return Identifiers(codes, names)
    cells = spelt(cells)
    with suppress(ValueError):  # rising whole numbers are distinct, which spares hashing them
        if (np.diff(pa.array(cells).cast(pa.uint32()).to_numpy().astype(np.int64)) > 0).all():
            return Identifiers(np.arange(len(cells)), cells)
    codes, distinct = cells.factorize()
    return Identifiers(codes, pd.Series(distinct))


def renumbered(codes: Integers) -> Integers:
    """Codes from 0 without gaps, in the same order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
