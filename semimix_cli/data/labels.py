"""Columns of labels, worked out on their distinct values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.table import Table
from semimix_cli.spec.words import fold, listed, quoted, tidy

MISSING = -1
UNKNOWN = -2


@dataclass(frozen=True)
class Labels:
    codes: Integers  # positions in `names`, or MISSING
    names: list[str]

    def __getitem__(self, rows: Integers | Flags | slice) -> Labels:
        return Labels(self.codes[rows], self.names)

    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def used(self) -> list[str]:
        return [name for name, count in zip(self.names, self.counts(), strict=True) if count]

    def recoded(self, names: Sequence[str]) -> Integers:
        """Each row's position in `names`, or MISSING, or UNKNOWN."""
        return np.array([*positions_in(names, self.names), MISSING], np.int32)[self.codes]


def positions_in(levels: Sequence[str], words: Iterable[str]) -> list[int]:
    """Each word's position in `levels`. Letter case counts only where it tells two apart."""
    exact = {tidy(level): position for position, level in enumerate(levels)}
    folded: dict[str, int] = {}
    for position, level in enumerate(levels):
        folded[fold(level)] = UNKNOWN if fold(level) in folded else position
    return [exact.get(tidy(word), folded.get(fold(word), UNKNOWN)) for word in words]


def as_number(label: str) -> float | None:
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def in_order(names: Iterable[str]) -> list[str]:
    """By value when all are numbers, else by case-folded code point."""
    ordered = sorted(names, key=lambda name: (name.casefold(), name))
    return ordered if None in map(as_number, ordered) else sorted(ordered, key=float)


def in_reading_order(names: Iterable[str]) -> list[str]:
    """With `Week 2` before `Week 10`."""

    def key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits.group().zfill(20), name.casefold())

    return sorted(names, key=key)


def read_labels(table: Table, column: str, worded: bool = False) -> Labels:
    """The column's own labels. `worded` puts a file's value labels in place of its codes."""
    codes, cells = table.distinct(column)
    missing = set(map(fold, table.missing))
    wording = table.value_labels.get(column, {}) if worded else {}
    spellings: dict[str, list[tuple[int, str]]] = {}
    for position, cell in enumerate(cells.to_pylist()):
        if fold(cell) not in missing:
            name = " ".join(wording.get(cell, cell).split())
            spellings.setdefault(fold(name), []).append((position, name))
    counts = np.bincount(codes)
    lookup = np.full(len(cells), MISSING, np.int32)
    names: list[str] = []
    merged: list[str] = []
    for alike in spellings.values():
        commonest = min(alike, key=lambda spelling: (-counts[spelling[0]], spelling[1]))[1]
        lookup[[position for position, _ in alike]] = len(names)
        names.append(tidy(commonest))
        merged += sorted({name for _, name in alike} - {commonest})
    if merged:
        table.log.warn(
            "spellings_merged",
            f"Column {quoted(column)}: {listed(merged)} counted with the commoner spelling. If "
            "they differ in meaning, rename them, or list the levels under `categorical`.",
        )
    return Labels(lookup[codes], names)


def match_levels(table: Table, column: str, levels: Sequence[str]) -> Integers:
    """Each row's position in `levels`, else MISSING or UNKNOWN. A value label matches too."""
    codes, cells = table.distinct(column)
    words, wording = cells.to_pylist(), table.value_labels.get(column, {})
    missing = set(map(fold, table.missing))
    by_code = positions_in(levels, words)
    by_label = positions_in(levels, (wording.get(word, word) for word in words))
    lookup = [
        code if code != UNKNOWN else MISSING if fold(word) in missing else label
        for word, code, label in zip(words, by_code, by_label, strict=True)
    ]
    return _looked_up(np.array(lookup, np.min_scalar_type(-len(levels) - 2)), codes)


def _looked_up(lookup: Integers, codes: Integers) -> Integers:
    # Consecutive levels, the usual case, need only a shift, which is far cheaper than indexing.
    if lookup.itemsize == codes.itemsize and len(lookup) and (np.diff(lookup) == 1).all():
        return codes.view(lookup.dtype) + lookup[0]
    return lookup.take(codes)


def read_levels(table: Table, column: str, levels: Sequence[str], advice: str) -> Labels:
    """The column as these levels. Any other value is a problem."""
    codes = match_levels(table, column, levels)
    unknown = codes == UNKNOWN
    if unknown.any():
        table.refuse(column, unknown, f"is not one of {listed(levels)}. {advice}")
        codes[unknown] = MISSING
    return Labels(codes, list(levels))


def rows_matching(table: Table, conditions: dict[str, list[str]], key: str) -> Flags:
    """The rows that a `where` filter keeps. An empty value matches a missing cell."""
    kept = np.ones(table.n_rows, bool)
    for column, values in conditions.items():
        if column not in table.columns:  # new data may come filtered
            continue
        codes = match_levels(table, column, values)
        kept &= (codes >= 0) | ((codes == MISSING) & ("" in values))
        held = in_order(set(table.distinct(column)[1][:1000].to_pylist()))
        for position, value in enumerate(values):
            if value and not (codes == position).any():
                table.log.warn(
                    "filter_unused", f"{key}: no row has {quoted(value)} in {quoted(column)}."
                )
        if not kept.any():
            table.refuse_column(
                column, f"{key} keeps no row with {listed(values)}. It holds {listed(held)}."
            )
            table.log.stop_if_problems()
    return kept
