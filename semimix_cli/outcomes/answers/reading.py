"""Reading a table's cells as the levels of their items."""

from collections import Counter

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.labels import match_levels, read_levels
from semimix_cli.data.reading import Reading
from semimix_cli.data.spec_draft import (
    MOST_ITEM_LEVELS,
    VALUE_NAMES,
    SpecDraft,
    flow_list,
)
from semimix_cli.data.survey import Column
from semimix_cli.data.table import Table
from semimix_cli.data.visits import read_visits
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.terms.labels import MISSING, in_order
from semimix_cli.words import listed

_ADVICE = "Correct it, add it to the levels, or list it under items.missing."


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


def _items(draft: SpecDraft) -> tuple[list[Column], set[str]]:
    """The most columns that share a few levels, and those levels."""
    rest = draft.unused(draft.visits or draft.subjects)
    ordinal = [column for column in rest if 2 <= len(column.values) <= MOST_ITEM_LEVELS]
    if not draft.visits:  # numbered names tell items from covariates such as the arm
        ordinal = [column for column in ordinal if column.is_named(r".*\d")] or ordinal
    commonest = Counter(tuple(column.values) for column in ordinal).most_common(1)
    levels = set(commonest[0][0]) if commonest else set()
    return [column for column in ordinal if set(column.values) <= levels], levels


def likelihood(draft: SpecDraft) -> int:
    """How strongly the table of visits suggests this section, from 0 to 2."""
    visits = draft.visits or draft.subjects
    if answer := visits.find(*VALUE_NAMES):
        return 2 * (0 < len(answer.values) <= MOST_ITEM_LEVELS)
    items = _items(draft)[0]
    is_clear = draft.visits or all(column.is_named(r".*\d") for column in items)
    return 2 if len(items) > 1 and is_clear else 0


def suggest(draft: SpecDraft) -> None:
    """The section that `init` drafts, from the names and the values of the columns."""
    if item_and_answer := draft.add_visits("the trait"):
        item, answer = item_and_answer
        draft.add("columns", flow_list(item.values), "TODO: keep the items that share the levels")
        draft.add("levels", flow_list(answer.values), "lowest to highest")
        return
    items, levels = _items(draft)
    draft.used += items
    advice = "the items; `scales` takes groups with different levels"
    draft.add("columns", flow_list(c.name for c in items), advice if items else "TODO: the items")
    if items and items[0].kind == "numbers":
        draft.add("levels", flow_list(in_order(levels)), "lowest to highest")
    else:
        seen = f": {listed(in_order(levels))}" if levels else ""
        draft.add("levels", "[]", f"TODO: the answers in order{seen}")
