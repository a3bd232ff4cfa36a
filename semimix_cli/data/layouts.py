"""Every layout of answers, brought to one row per visit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.cells import spelt
from semimix_cli.data.labels import match_levels, read_labels
from semimix_cli.data.table import Table
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.terms.labels import MISSING, as_number
from semimix_cli.words import fold, listed, quoted

# An outcome's numbers for the cells of a column, or its codes, or blanks. They are one item's, or
# else each row says which item's it is.
CellReader = Callable[[Table, str, int | Integers], NDArray[Any]]


DERIVATION = "DTYPE"  # filled in, in an ADaM table, on a row that was imputed or averaged


@dataclass(frozen=True)
class VisitRows:
    table: Table  # with the visits' id, time and covariates
    subject: Integers
    answers: NDArray[Any]  # (n_items, n_visits)


def is_given(cells: NDArray[Any]) -> Flags:
    return ~np.isnan(cells) if cells.dtype.kind == "f" else cells != MISSING


def answer_columns(items: VisitsSection) -> list[str]:
    if items.wide:
        patterns = items.wide.values()
        return [name.replace("{item}", item) for name in patterns for item in items.all_items]
    return [items.item, items.answer] if items.item and items.answer else items.all_items


def visit_columns(items: VisitsSection) -> list[str]:
    """All that a fit needs of the table of visits, but for the id and the covariates."""
    time = [items.time_name] if items.time_name and not items.wide else []
    return [*time, *answer_columns(items), *items.where]


def one_row_per_visit(
    table: Table, subject: Integers, items: VisitsSection, read: CellReader
) -> VisitRows:
    def read_cells(table: Table, column: str, item: int | Integers) -> NDArray[Any]:
        return read(table.with_missing(items.missing), column, item)

    if items.wide:
        return _stacked(table, subject, items, items.wide, read_cells)
    if items.item in table.columns and items.answer in table.columns:
        return _pivoted(table, subject, items, read_cells)
    return VisitRows(table, subject, _answers(table, items, "{item}", read_cells))


def _answers(table: Table, items: VisitsSection, pattern: str, read: CellReader) -> NDArray[Any]:
    columns = [pattern.replace("{item}", item) for item in items.all_items]
    absent = np.full(table.n_rows, items.blank, np.min_scalar_type(items.blank))  # in new data
    return np.array(
        [
            read(table, name, j) if name in table.columns else absent
            for j, name in enumerate(columns)
        ]
    )


def _stacked(
    table: Table, subject: Integers, items: VisitsSection, wide: dict[str, str], read: CellReader
) -> VisitRows:
    answers = np.stack([_answers(table, items, pattern, read) for pattern in wide.values()], axis=2)
    rows, visit = np.divmod(np.arange(table.n_rows * len(wide)), len(wide))
    stacked = table.take(rows, items.covariate_columns)
    mark = "," if table.decimal == "comma" else "."
    labels = [label if as_number(label) is None else label.replace(".", mark) for label in wide]
    times = {str(items.time_name): pd.Series(pd.array(labels, dtype="str").take(visit))}
    stacked = replace(stacked, columns=stacked.columns | times)
    return VisitRows(stacked, subject[rows], answers.reshape(len(answers), -1))


def _pivoted(table: Table, subject: Integers, items: VisitsSection, read: CellReader) -> VisitRows:
    item_column, answer_column = str(items.item), str(items.answer)
    item = match_levels(table, item_column, items.all_items)
    if (item < 0).any():
        reason = f"{item_column} is not one of the {items.name}"
        table.log.leave_out(int(np.count_nonzero(item < 0)), "rows", reason, warn=False)
        if (item < 0).all():
            held = listed(table.distinct(item_column)[1][:1000].tolist())
            table.refuse_column(item_column, f"none of the spec's {items.name} is among {held}.")
            table.log.stop_if_problems()
        rows = np.flatnonzero(item >= 0)
        table, subject, item = table.take(rows), subject[rows], item[rows]
    level = read(table, answer_column, item)
    key = subject.astype(np.int64)
    if items.time_name in table.columns:
        times = read_labels(table, items.time_name)
        key = key * (len(times.names) + 1) + times.codes + 1
    _, first_rows, visit = np.unique(key, return_index=True, return_inverse=True)
    answered = np.flatnonzero(is_given(level))
    cell = item[answered].astype(np.int64) * len(first_rows) + visit[answered]
    owner = np.full(len(items.all_items) * len(first_rows), -1)
    owner[cell[::-1]] = answered[::-1]
    first_answer = np.arange(table.n_rows)
    first_answer[answered] = owner[cell]
    table.refuse(
        item_column,
        first_answer != np.arange(table.n_rows),
        lambda row: (
            "is given twice by one subject at one visit; see "
            f"{table.line(int(first_answer[row]))}. "
            f"Keep one row, for instance with {items.name}.where, or name the visit with "
            f"{items.name}.time."
        ),
    )
    answers = np.where(owner >= 0, level[owner], items.blank).reshape(-1, len(first_rows))
    first_rows[visit[answered[::-1]]] = answered[::-1]
    carried = [*filter(None, [items.time_name]), *items.covariate_columns]
    for column in items.covariate_columns:
        if column in table.columns:
            check_constant(table, column, first_rows[visit], "visit", is_given(level))
    return VisitRows(table.take(first_rows, carried), subject[first_rows], answers)


def check_constant(
    table: Table, column: str, first_row: Integers, group: str, among: Flags | bool = True
) -> None:
    """Each row must hold what the first row of its subject or visit holds."""
    differs = cells_differ(table, column, table.at(column, first_row)) & among
    table.refuse(
        column,
        differs,
        lambda row: (
            f"differs from {quoted(table.cell(column, first_row[row]))} on "
            f"{table.line(first_row[row])}, in the same {group}. Give all its rows one value."
        ),
    )


def cells_differ(table: Table, column: str, others: pd.Series) -> Flags:
    """Where the column and the other cells differ by more than spelling."""
    own, meanings = table.columns[column], dict.fromkeys(map(fold, table.missing), 0)
    differs = (
        (own != others).to_numpy(bool, copy=True)
        if own.dtype == others.dtype
        else np.ones(len(own), bool)
    )

    def meaning(cells: pd.Series) -> Integers:
        codes, distinct = cells[differs].factorize(use_na_sentinel=False)
        found = [
            meanings.setdefault(fold(cell), len(meanings)) for cell in spelt(pd.Series(distinct))
        ]
        return np.array(found, np.intp)[codes]

    differs[differs.copy()] = meaning(own) != meaning(others)
    return differs
