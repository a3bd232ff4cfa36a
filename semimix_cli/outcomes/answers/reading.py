"""Reading a table's cells as the levels of their items."""

from collections import Counter

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.labels import match_levels, read_levels
from semimix_cli.data.reading import Reading
from semimix_cli.data.spec_draft import (
    ITEM_NAMES,
    MOST_ITEM_LEVELS,
    VALUE_NAMES,
    SpecDraft,
    flow_list,
    ids_repeat,
)
from semimix_cli.data.survey import Column
from semimix_cli.data.table import Table
from semimix_cli.data.visits import read_visits
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.terms.labels import MISSING
from semimix_cli.words import listed

_NO_ITEM = "(.*_)?(sex|gender|(fe)?male|race|arm|rx|trt|treat|group|dose|site|cent(er|re)).*"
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


def _sharing_levels(values: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """The most names that share a few levels, and those levels."""
    ordinal = {name: own for name, own in values.items() if 2 <= len(own) <= MOST_ITEM_LEVELS}
    commonest = Counter(map(tuple, ordinal.values())).most_common(1)
    levels = list(commonest[0][0]) if commonest else []
    return [name for name, own in ordinal.items() if set(own) <= set(levels)], levels


def _items(draft: SpecDraft) -> tuple[list[Column], list[str]]:
    """Numbered names tell items from covariates, and so does a change from visit to visit."""
    rest = draft.varying().only(lambda column: not column.is_named(_NO_ITEM))
    numbered = rest.only(lambda c: c.is_named(r".*\d") and len(c.values) <= MOST_ITEM_LEVELS)
    is_repeated = ids_repeat(draft.visits or draft.subjects, draft.id_column)
    columns = numbered.columns if len(numbered.columns) > 1 or not is_repeated else rest.columns
    names, levels = _sharing_levels({column.name: column.values for column in columns})
    return [column for column in columns if column.name in names], levels


def _items_in_rows(draft: SpecDraft) -> tuple[list[str], list[str]] | None:
    """Of a table with a row for each answer, where totals may stand among the items."""
    visits = draft.visits or draft.subjects
    item, answer = visits.find(ITEM_NAMES), visits.find(*VALUE_NAMES)
    if not (item and answer):
        return None
    if not (item.values and answer.values):
        return [], []
    pairs = np.unique([item.codes, answer.codes], axis=1)
    answered = pairs[:, (pairs >= 0).all(axis=0)]
    return _sharing_levels(
        {
            name: [answer.values[code] for code in answered[1, answered[0] == index]]
            for index, name in enumerate(item.values)
        }
    )


def likelihood(draft: SpecDraft) -> int:
    """How strongly the table of visits suggests this section, from 0 to 2."""
    if in_rows := _items_in_rows(draft):
        return 2 * bool(in_rows[0])
    items = _items(draft)[0]
    is_clear = draft.visits or all(column.is_named(r".*\d") for column in items)
    return 2 if len(items) > 1 and is_clear else 0


def suggest(draft: SpecDraft) -> None:
    """The section that `init` drafts, from the names and the values of the columns."""
    draft.add_visits("the trait")
    if in_rows := _items_in_rows(draft):
        draft.add("columns", flow_list(in_rows[0]), "TODO: keep the items of one trait")
        draft.add("levels", flow_list(in_rows[1]), "lowest to highest")
        return
    items, levels = _items(draft)
    draft.used += items
    advice = "the items; `scales` takes groups with different levels"
    draft.add("columns", flow_list(c.name for c in items), advice if items else "TODO: the items")
    if items and items[0].kind == "numbers":
        draft.add("levels", flow_list(levels), "lowest to highest")
    else:
        seen = f": {listed(levels)}" if levels else ""
        draft.add("levels", "[]", f"TODO: the answers in order{seen}")
