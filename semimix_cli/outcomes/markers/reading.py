"""Reading a table's cells as the values of their markers."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.cells import matches
from semimix_cli.data.events import plain_coding
from semimix_cli.data.numerals import NOT_A_NUMBER, finite, parse_numbers, refuse_relabelled
from semimix_cli.data.reading import Reading
from semimix_cli.data.suspects import doubt_codes
from semimix_cli.data.table import Table
from semimix_cli.data.visits import read_visits
from semimix_cli.families import family_named
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.section import GAUSSIAN, Marker, MarkersSpec
from semimix_cli.terms.functions import DOMAINS

_A_LIMIT = (
    "is a limit of detection, which the model cannot take. Put a number in its place, such as half "
    "a lower limit: leaving such values out would bias the marker."
)


def _checked(
    table: Table, column: str, marker: Marker, values: Floats, words: Flags, own: Flags
) -> Floats:
    """The marker's values, on its `own` rows of the column."""
    family = None if marker.family == GAUSSIAN else family_named(marker.family)
    if family and family.takes_words and (words & own).any():
        codes = plain_coding(table, column)
        values, words = np.where(words & (codes >= 0), codes, values), words & (codes < 0)
    if (words & own).any():
        codes, cells = table.distinct(column)
        is_limit = matches(cells, r"^\s*[<>≤≥]")[codes]
        table.refuse(column, words & own & is_limit, _A_LIMIT)
        table.refuse(column, words & own & ~is_limit, NOT_A_NUMBER)
    values = np.where(own, values, np.nan)
    if family:
        advice = f"is not {family.values}, as a {marker.family} marker's values are. Correct it."
        table.refuse(column, ~(np.isnan(values) | family.allows(values)), advice)
    if marker.transform in DOMAINS:
        is_outside, lack = DOMAINS[marker.transform]
        table.refuse(column, is_outside(values), f"{lack}. Correct it, or use another transform.")
    return values


def read(section: MarkersSpec, reading: Reading) -> Markers:
    markers, spec = section.each, reading.request.spec

    def read_cells(table: Table, column: str, item: int | Integers) -> Floats:
        numbers, words = parse_numbers(table, column)
        refuse_relabelled(table, column)
        numbers, cells = finite(table, column, numbers), np.full(table.n_rows, np.nan)
        for index, marker in enumerate(markers):
            if (own := np.broadcast_to(item == index, table.n_rows)).any():
                values = _checked(table, column, marker, numbers, words, own)
                if not {marker.name, column} & set(spec.numeric):
                    doubt_codes(table, column, values)
                np.copyto(cells, values, where=own)
        return cells

    visits = read_visits(reading, section, read_cells)
    return Markers.of(visits, visits.cells.astype(float, copy=False))
