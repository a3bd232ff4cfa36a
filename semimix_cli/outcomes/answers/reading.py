"""Reading a table's cells as the levels of their items."""

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.labels import match_levels, read_levels
from semimix_cli.data.reading import Reading
from semimix_cli.data.table import Table
from semimix_cli.data.visits import read_visits
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.terms.labels import MISSING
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
