"""Reading a table's cells as the levels of their items."""

from __future__ import annotations

from collections import Counter

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.labels import match_levels, read_levels
from semimix_cli.data.reading import Reading
from semimix_cli.data.spec_draft import SpecDraft, column_named, flow_list, ids_repeat, table_size
from semimix_cli.data.table import Table
from semimix_cli.data.visits import read_visits
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.terms.labels import MISSING, in_order
from semimix_cli.words import listed

_ADVICE = "Correct it, add it to the levels, or list it under items.missing."
_VISIT = ("visit_?time|ady|avisitn", ".*(time|day|week|month|year).*", ".*(visit|wave|cycle).*")
_MOST_ITEM_LEVELS = 11
_VISITS_FOR_A_SLOPE = 2.5  # rows a subject, on average


def read(section: ItemsSpec, reading: Reading) -> Items:
    scales = list(section.all_scales.values())
    scale_of = np.repeat(np.arange(len(scales)), [len(scale.columns) for scale in scales])

    def read_cells(table: Table, column: str, item: int | Integers) -> Integers:
        if isinstance(item, int):
            return read_levels(table, column, scales[scale_of[item]].levels, _ADVICE).codes
        levels = np.full(table.n_rows, MISSING, np.int8)
        for index, scale in enumerate(scales):
            in_scale, codes = scale_of[item] == index, match_levels(table, column, scale.levels)
            advice = f"is not one of {listed(scale.levels)}. {_ADVICE}"
            table.refuse(column, in_scale & (codes < MISSING), advice)
            np.copyto(levels, codes, where=in_scale & (codes >= 0))
        return levels

    return Items.of(section, read_visits(reading, section, read_cells)).turned(
        section.reversed_items
    )


def suggest(draft: SpecDraft) -> None:
    """The section that `init` drafts, from the names and the values of the columns."""
    visits, id_column = draft.visits or draft.subjects, draft.id_column
    if draft.visits:
        draft.add("data", draft.path(visits.path), table_size(visits, "subject and visit"))
        draft.used += filter(None, [column_named(visits, id_column)])
    if ids_repeat(visits, id_column) or not visits.columns:
        draft.column("time", time := draft.rest(visits).find(*_VISIT), "the visit")
        clock = [time.name] if time and time.kind == "numbers" else []
        is_long = (
            clock
            and (ids := column_named(visits, id_column))
            and visits.n_rows >= _VISITS_FOR_A_SLOPE * ids.n_distinct
        )
        draft.add("covariates", flow_list(clock), "what shifts the trait; a:b is an interaction")
        random = flow_list(["intercept", *(clock if is_long else [])])
        draft.add("random", random, "what differs from subject to subject; or none")
    item, answer = visits.find("paramcd|qstestcd|item"), visits.find("aval|qsstresn|answer")
    if item and answer:
        draft.column("item", item, "the item's name")
        draft.column("answer", answer, "the answer")
        draft.add("columns", flow_list(item.values), "TODO: keep the items that share the levels")
        draft.add("levels", flow_list(answer.values), "lowest to highest")
        return
    ordinal = [c for c in draft.unused(visits) if 2 <= len(c.values) <= _MOST_ITEM_LEVELS]
    if not draft.visits:  # numbered names tell items from covariates such as the arm
        ordinal = [column for column in ordinal if column.is_named(r".*\d")] or ordinal
    commonest = Counter(tuple(column.values) for column in ordinal).most_common(1)
    levels = set(commonest[0][0]) if commonest else set()
    items = [column for column in ordinal if set(column.values) <= levels]
    draft.used += items
    advice = "the items; `scales` takes groups with different levels"
    draft.add("columns", flow_list(c.name for c in items), advice if items else "TODO: the items")
    if items and items[0].kind == "numbers":
        draft.add("levels", flow_list(in_order(levels)), "lowest to highest")
    else:
        seen = f": {listed(in_order(levels))}" if levels else ""
        draft.add("levels", "[]", f"TODO: the answers in order{seen}")
