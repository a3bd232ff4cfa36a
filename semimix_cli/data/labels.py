"""Reading a table's columns as labels, worked out on their distinct values."""

from collections.abc import Sequence

import numpy as np

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import MISSING, UNKNOWN, Labels, in_order, positions_in
from semimix_cli.words import fold, listed, quoted, tidy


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
