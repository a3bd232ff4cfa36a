"""Reading a table's columns as labels, worked out on their distinct values."""

from collections.abc import Sequence

import numpy as np

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.cells import is_among, matches
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import MISSING, UNKNOWN, Labels, in_order, positions_in
from semimix_cli.words import SPREADSHEET_ERROR, fold, listed, quoted, tidy


def refuse_errors(table: Table, column: str) -> None:
    codes, cells = table.distinct(column)
    if (is_error := matches(cells, SPREADSHEET_ERROR)).any():
        advice = "is a spreadsheet's error. Correct it, or list it under `missing`."
        table.refuse(column, (is_error & ~is_among(cells, table.missing))[codes], advice)


def read_labels(table: Table, column: str, worded: bool = False) -> Labels:
    """The column's own labels. `worded` puts a file's value labels in place of its codes."""
    codes, cells = table.distinct(column)
    missing = set(map(fold, table.missing))
    wording = table.value_labels.get(column, {}) if worded else {}
    spellings: dict[str, list[tuple[int, str]]] = {}
    order = {cell: rank for rank, cell in enumerate(wording or table.orders.get(column, ()))}
    refuse_errors(table, column)
    for position, cell in sorted(enumerate(cells.tolist()), key=lambda pair: order.get(pair[1], 0)):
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
    return Labels(lookup[codes], names, bool(order))


def match_levels(table: Table, column: str, levels: Sequence[str]) -> Integers:
    """Each row's position in `levels`, else MISSING or UNKNOWN. A value label matches too."""
    codes, cells = table.distinct(column)
    words, missing = cells.tolist(), set(map(fold, table.missing))
    lookup = np.array(positions_in(levels, words), np.min_scalar_type(-len(levels) - 2))
    lookup[(lookup == UNKNOWN) & np.array([fold(word) in missing for word in words], bool)] = (
        MISSING
    )
    if wording := table.value_labels.get(column):
        by_label = np.array(
            positions_in(levels, (wording.get(word, word) for word in words)), lookup.dtype
        )
        lookup = _codes_or_labels(
            table, column, lookup, np.where(lookup == MISSING, lookup, by_label), levels
        )
    return lookup.take(codes)


def _codes_or_labels(
    table: Table, column: str, by_code: Integers, by_label: Integers, levels: Sequence[str]
) -> Integers:
    """Whichever alone covers the column; or both, where they never disagree."""
    complete = [lookup for lookup in (by_code, by_label) if not (lookup == UNKNOWN).any()]
    if len(complete) == 1:
        return complete[0]
    either = np.where(by_code == UNKNOWN, by_label, by_code)
    matched = either[either >= 0]
    if ((by_label >= 0) & (by_label != either)).any() or len(set(matched)) < len(matched):
        pairs = (f"{code} = {label}" for code, label in table.value_labels[column].items())
        table.refuse_column(
            column,
            f"{listed(levels)} could be its codes or its value labels ({listed(pairs, 4)}), and "
            "the two disagree. List every value, or save the column without labels.",
        )
    return either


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
        held = in_order(set(table.distinct(column)[1][:1000].tolist()))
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
