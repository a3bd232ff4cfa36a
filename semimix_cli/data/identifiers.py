"""Ids are text: 007 and 7 are two subjects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data import arrow
from semimix_cli.data.table import Table
from semimix_cli.words import ALWAYS_MISSING

_BYTES_PRINTED = 64
_MIXER = 0x9E3779B97F4A7C15  # any large odd number


@dataclass(frozen=True)
class Identifiers:
    codes: Integers  # for each row, its position in `names`
    names: arrow.Text  # chunked and distinct, in order of appearance

    @property
    def repeat(self) -> bool:
        return len(self.names) < len(self.codes)

    def texts(self) -> list[str]:
        return list(arrow.take(self.names, self.codes).to_pylist())

    def first_rows(self) -> Integers:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def missing(self, words: Sequence[str] = ALWAYS_MISSING) -> Flags:
        """For each row. The spec's own codes for missing, such as 99, may well be subjects."""
        short = arrow.lengths(self.names) <= max(len(word.encode()) for word in words)
        cells = self.names.filter(arrow.from_flags(short))
        short[short.copy()] = arrow.is_among(cells, words)
        return short.take(self.codes)

    def positions_in(self, known: arrow.Text) -> Integers:
        """For each row, the position of its id among these distinct ids, or -1."""
        if self.names.equals(known):
            return self.codes
        return _index(self.names, known)[self.codes]


def _index(names: arrow.Text, known: arrow.Text) -> Integers:
    found = arrow.to_numpy(pc.index_in(names, known), np.int32, null=-1)
    # Spelling counts only where it tells two subjects apart.
    if (found < 0).any() and len(pc.unique(plain := _plain(known))) == len(known):
        return arrow.to_numpy(pc.index_in(_plain(names), plain), np.int32, null=-1)
    return found


def _plain(ids: arrow.Text) -> arrow.Text:
    """Without letter case, or the .0 of a whole number that was exported as a decimal."""
    return pc.replace_substring_regex(pc.utf8_lower(ids), r"^([0-9]+)\.0$", r"\1")


def read_identifiers(table: Table, column: str) -> Identifiers:
    """A hash table is the cost, so it is built only if an id recurs after its run of rows."""
    runs = arrow.trimmed(table.columns[column])
    starts = np.ones(table.n_rows, bool)
    starts[1:] = arrow.differ(runs[1:], runs[:-1])
    if not starts.all():
        runs = runs.filter(arrow.from_flags(starts))
    run_of_row = np.cumsum(starts, dtype=np.int32) - 1
    prints = _fingerprints(runs)
    prints.sort()
    if (prints[1:] != prints[:-1]).all():
        return Identifiers(run_of_row, pa.chunked_array(runs))
    codes, names = arrow.encode(runs)
    return Identifiers(codes[run_of_row], pa.chunked_array(names))


def _fingerprints(text: arrow.Text) -> Integers:
    """A number made from each cell alone, so cells whose numbers differ are different."""
    prints = np.empty(len(text), np.uint64)
    for rows, chunk in arrow.chunks(text):
        offsets, content = arrow.string_buffers(chunk)
        content = np.concatenate([np.zeros(8, np.uint8), content[offsets[0] : offsets[-1]]])
        # words[i] is the eight bytes that end at position i of the cells.
        words = np.ndarray(len(content) - 7, "<u8", content, strides=1)
        ends, sizes = (offsets[1:] - offsets[0]).astype(np.intp), np.diff(offsets)
        total = np.zeros(len(chunk), np.uint64)
        for back in range(0, min(int(sizes.max()), _BYTES_PRINTED), 8):
            word = words[np.maximum(ends - back, 0)]
            if sizes.min() < back + 8:  # drop the bytes of the cell before
                word >>= (8 * np.clip(back + 8 - sizes, 0, 8)).astype(np.uint64)
            total += (word ^ (word >> 29)) * np.uint64(pow(_MIXER, back + 1, 2**64))
        prints[rows] = total
    return prints


def renumbered(codes: Integers) -> Integers:
    """Codes from 0 without gaps, in the same order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
