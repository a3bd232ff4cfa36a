"""The section that `init` drafts, from the names and the values of the columns."""

from collections import Counter

import numpy as np

from semimix_cli.data.spec_draft import (
    ITEM_NAMES,
    MOST_ITEM_LEVELS,
    VALUE_NAMES,
    SpecDraft,
    flow_list,
    ids_repeat,
)
from semimix_cli.data.survey import Column
from semimix_cli.words import listed

_NO_ITEM = "(.*_)?(sex|gender|(fe)?male|race|arm|rx|trt|treat|group|dose|site|cent(er|re)).*"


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


def plausibility(draft: SpecDraft) -> int:
    """How strongly the table of visits suggests this section, from 0 to 2."""
    if in_rows := _items_in_rows(draft):
        return 2 * bool(in_rows[0])
    items = _items(draft)[0]
    is_clear = draft.visits or all(column.is_named(r".*\d") for column in items)
    return 2 if len(items) > 1 and is_clear else 0


def suggest(draft: SpecDraft) -> None:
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
