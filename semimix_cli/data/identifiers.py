"""Ids are text: 007 and 7 are two subjects."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data import arrow
from semimix_cli.data.table import Table
from semimix_cli.spec.words import ALWAYS_MISSING


@dataclass(frozen=True)
class Identifiers:
    codes: Integers  # for each row, its position in `names`
    names: arrow.Text  # distinct, in order of appearance

    @property
    def repeat(self) -> bool:
        return len(self.names) < len(self.codes)

    def first_rows(self) -> Integers:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def missing(self) -> Flags:
        """For each row. The spec's own codes for missing, such as 99, may well be ids."""
        short = np.flatnonzero(arrow.to_numpy(pc.binary_length(self.names), np.int32) <= 3)
        flags = np.zeros(len(self.names), bool)
        words = arrow.from_strings(ALWAYS_MISSING)
        flags[short] = arrow.to_flags(pc.is_in(arrow.take(self.names, short), words))
        return flags[self.codes]

    def positions_in(self, known: arrow.Text) -> Integers:
        """For each row, the position of its id among these distinct ids, or -1."""
        if self.names.equals(known):
            return self.codes
        return _index(self.names, known)[self.codes]


def _index(names: arrow.Text, known: arrow.Text) -> Integers:
    found = arrow.to_numpy(pc.index_in(names, known), np.int32, null=-1)
    if (found < 0).any() and len(pc.unique(lower := pc.utf8_lower(known))) == len(known):
        return arrow.to_numpy(pc.index_in(pc.utf8_lower(names), lower), np.int32, null=-1)
    return found


def read_identifiers(table: Table, column: str) -> Identifiers:
    """Hashing is the cost, so runs of one id are hashed once, and ids in order not at all."""
    text = table.columns[column]
    starts = np.ones(table.n_rows, bool)
    starts[1:] = arrow.differ(text[1:], text[:-1])
    runs = text if starts.all() else text.filter(arrow.from_flags(starts))
    runs = pc.utf8_trim_whitespace(runs)
    runs = runs.combine_chunks() if isinstance(runs, pa.ChunkedArray) else runs
    run_of_row = np.cumsum(starts, dtype=np.int32) - 1
    longer = np.diff(arrow.to_numpy(pc.binary_length(runs), np.int32))
    later = arrow.to_flags(pc.greater(runs[1:], runs[:-1]))
    if later.all() or ((longer > 0) | ((longer == 0) & later)).all():
        return Identifiers(run_of_row, runs)
    codes, names = arrow.encode(runs)
    return Identifiers(codes[run_of_row], names)


def renumbered(codes: Integers) -> Integers:
    """Codes from 0 without gaps, in the same order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
