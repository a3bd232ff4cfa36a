"""Every layout of answers, brought to one row per visit."""

from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data import arrow
from semimix_cli.data.labels import MISSING, as_number, match_levels, read_labels, read_levels
from semimix_cli.data.table import Table
from semimix_cli.spec.schema import ItemsSpec
from semimix_cli.spec.words import fold, listed, quoted

_ADVICE = "Correct it, add it to the levels, or list it under items.missing."


@dataclass(frozen=True)
class VisitRows:
    table: Table  # with the visits' id, time and covariates
    subject: Integers
    answers: Integers  # (n_items, n_visits), the level from 0 or MISSING


def answer_columns(items: ItemsSpec) -> list[str]:
    if items.wide:
        patterns = items.wide.values()
        return [name.replace("{item}", item) for name in patterns for item in items.all_items]
    return [items.item, items.answer] if items.item and items.answer else items.all_items


def one_row_per_visit(
    table: Table, subject: Integers, items: ItemsSpec, carried: list[str]
) -> VisitRows:
    """`carried` are the columns that describe a visit."""
    if items.wide:
        return _stacked(table, subject, items, items.wide, carried)
    if items.item in table.columns and items.answer in table.columns:
        return _pivoted(table, subject, items, carried)
    return VisitRows(table, subject, _answers(table, items, "{item}"))


def _answers(table: Table, items: ItemsSpec, pattern: str) -> Integers:
    table = replace(table, missing=(*table.missing, *items.missing))
    answers = np.full((len(items.all_items), table.n_rows), MISSING, np.int8)
    levels = [scale.levels for scale in items.all_scales.values() for _ in scale.columns]
    for position, item in enumerate(items.all_items):
        column = pattern.replace("{item}", item)
        if column in table.columns:  # new data need not have every item
            answers[position] = read_levels(table, column, levels[position], _ADVICE).codes
    return answers


def _stacked(
    table: Table, subject: Integers, items: ItemsSpec, wide: dict[str, str], carried: list[str]
) -> VisitRows:
    answers = np.stack([_answers(table, items, pattern) for pattern in wide.values()], axis=2)
    rows, visit = np.divmod(np.arange(table.n_rows * len(wide)), len(wide))
    stacked = table.take(rows, carried)
    mark = "," if table.decimal == "comma" else "."
    labels = [label if as_number(label) is None else label.replace(".", mark) for label in wide]
    times = {str(items.time_name): arrow.take(arrow.from_strings(labels), visit)}
    stacked = replace(stacked, columns=stacked.columns | times)
    return VisitRows(stacked, subject[rows], answers.reshape(len(answers), -1))


def _pivoted(table: Table, subject: Integers, items: ItemsSpec, carried: list[str]) -> VisitRows:
    item_column, answer_column = str(items.item), str(items.answer)
    item = match_levels(table, item_column, items.all_items)
    if (item < 0).any():
        reason = f"{item_column} is not one of the items"
        table.log.leave_out(int(np.count_nonzero(item < 0)), "rows", reason, warn=False)
        if (item < 0).all():
            held = listed(table.distinct(item_column)[1][:1000].to_pylist())
            table.refuse_column(item_column, f"none of the spec's items is among {held}.")
            table.log.stop_if_problems()
        rows = np.flatnonzero(item >= 0)
        table, subject, item = table.take(rows), subject[rows], item[rows]
    level = np.full(table.n_rows, MISSING, np.int8)
    first_item, of_answers = 0, replace(table, missing=(*table.missing, *items.missing))
    for scale in items.all_scales.values():
        in_scale = (item >= first_item) & (item < first_item + len(scale.columns))
        codes = match_levels(of_answers, answer_column, scale.levels)
        advice = f"is not one of {listed(scale.levels)}. {_ADVICE}"
        table.refuse(answer_column, in_scale & (codes < MISSING), advice)
        np.copyto(level, codes, where=in_scale & (codes >= 0))
        first_item += len(scale.columns)
    key = subject.astype(np.int64)
    if items.time_name in table.columns:
        times = read_labels(table, items.time_name)
        key = key * (len(times.names) + 1) + times.codes + 1
    _, first_rows, visit = np.unique(key, return_index=True, return_inverse=True)
    answered = np.flatnonzero(level != MISSING)
    cell = item[answered].astype(np.int64) * len(first_rows) + visit[answered]
    owner = np.full(len(items.all_items) * len(first_rows), -1)
    owner[cell[::-1]] = answered[::-1]
    first_answer = np.arange(table.n_rows)
    first_answer[answered] = owner[cell]
    table.refuse(
        item_column,
        first_answer != np.arange(table.n_rows),
        lambda row: (
            f"is answered twice by one subject at one visit; see {table.line(first_answer[row])}. "
            "Keep one row, for instance with items.where, or name the visit with items.time."
        ),
    )
    answers = np.where(owner >= 0, level[owner], MISSING).reshape(-1, len(first_rows))
    first_rows[visit[answered[::-1]]] = answered[::-1]
    for column in carried:
        if column in table.columns and column != items.time_name:
            check_constant(table, column, first_rows[visit], "visit", level != MISSING)
    return VisitRows(table.take(first_rows, carried), subject[first_rows], answers)


def check_constant(
    table: Table, column: str, first_row: Integers, group: str, among: Flags | bool = True
) -> None:
    """Each row must hold what the first row of its subject or visit holds."""
    differs = cells_differ(table, column, arrow.take(table.columns[column], first_row)) & among
    table.refuse(
        column,
        differs,
        lambda row: (
            f"differs from {quoted(table.cell(column, first_row[row]))} on "
            f"{table.line(first_row[row])}, in the same {group}. Give all its rows one value."
        ),
    )


def cells_differ(table: Table, column: str, others: arrow.Text) -> Flags:
    """Where the column and the other cells differ by more than spelling."""
    differs = arrow.differ(table.columns[column], others)
    rows = np.flatnonzero(differs)
    meanings = dict.fromkeys(map(fold, table.missing), 0)

    def meaning(text: arrow.Text) -> Integers:
        codes, cells = arrow.encode(arrow.take(text, rows))
        found = [meanings.setdefault(fold(cell), len(meanings)) for cell in cells.to_pylist()]
        return np.array(found)[codes]

    if len(rows):
        differs[rows] = meaning(table.columns[column]) != meaning(others)
    return differs
