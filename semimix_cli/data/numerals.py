"""Numbers as stored, or from text with either decimal mark. 1.234 and 1,234 are never guessed."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from semimix_cli.arrays import Flags, Floats
from semimix_cli.data.cells import is_among, matches, spelt
from semimix_cli.data.dates import in_unit
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import as_number
from semimix_cli.words import fold, quoted

NOT_A_NUMBER = "is not a number. Correct it, or list it under `missing` if it means no value."

_SPACERS = "' \u00a0\u202f\u2019"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and that of thousands
_PATTERNS = {
    name: rf"(?i)^[+\-−]?(([0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACERS}][0-9]{{3}})+)"
    rf"([{mark}][0-9]*)?|[{mark}][0-9]+)(e[+-]?[0-9]+)?$|^[+-]?inf(inity)?$"
    for name, (mark, group) in _MARKS.items()
}
_AMBIGUOUS = r"^[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_WORD = "(?i).*[a-df-z]"
_ROWS_SAMPLED = 1000


def read_numbers(table: Table, column: str, infinite: bool = False) -> Floats:
    """The column's values, NaN where missing. A word among them is a problem."""
    values, words = parse_numbers(table, column)
    table.refuse(column, words, NOT_A_NUMBER)
    refuse_relabelled(table, column)
    return values if infinite else finite(table, column, values)


def refuse_relabelled(table: Table, column: str) -> None:
    """R saves a factor of numbers as the codes 1, 2, ..., with the numbers as their labels."""
    labels = table.value_labels.get(column, {})
    if others := [c for c, label in labels.items() if as_number(label) not in (None, as_number(c))]:
        codes, cells = table.distinct(column)
        advice = "is a code whose value label is another number. Save the column as plain numbers."
        table.refuse(column, cells.isin(others).to_numpy()[codes], advice)


def finite(table: Table, column: str, values: Floats) -> Floats:
    # Beyond this size squares overflow, and the value can only be a code.
    huge = (values > 1e100) | (values < -1e100)
    if huge.any():
        table.refuse(column, huge, "is infinite or too large. Correct it, or leave it empty.")
        values[huge] = np.nan
    return values


def parse_numbers(table: Table, column: str) -> tuple[Floats, Flags]:
    """The values, NaN where there is none, and the rows that hold a word."""
    values, words = _stored_or_written(table, column)
    for code in table.missing:
        number = as_number(fold(code))
        if number is None or not (coded := values == number).any():
            continue
        values[coded] = np.nan
        if (values < number).any() and (values > number).any():
            table.log.warn(
                "missing_code",
                f"Column {quoted(column)}: {code} is read as missing, though it lies among the "
                "other values. If it is a code for answers alone, move it to items.missing.",
            )
    return values, words


def _stored_or_written(table: Table, column: str) -> tuple[Floats, Flags]:
    cells, nowhere = table.columns[column], np.zeros(table.n_rows, bool)
    if cells.dtype.kind == "m":
        return in_unit(cells.to_numpy() / np.timedelta64(1, "D"), table.time_unit), nowhere
    if cells.dtype.kind in "if":
        return cells.to_numpy(float, copy=True), nowhere
    if not isinstance(cells.dtype, pd.StringDtype):
        is_stored = np.array(
            [isinstance(c, Real | Decimal) and not isinstance(c, bool) for c in cells]
        )
        text = replace(table, columns=table.columns | {column: spelt(cells.mask(is_stored))})
        values, words = _stored_or_written(text, column)
        values[is_stored] = cells[is_stored].to_numpy(float)
        return values, words
    if _has_plain_numbers(table, cells[:_ROWS_SAMPLED]):
        with suppress(ValueError):
            return _as_floats(cells), nowhere
        blanks = [word for word in table.missing if as_number(word) is None]
        with suppress(ValueError):
            return _as_floats(cells.mask(cells.isin(blanks))), nowhere
    codes, distinct = table.distinct(column)
    values, words = _written_numbers(table, column, distinct)
    return values[codes], words[codes]


def _as_floats(cells: pd.Series) -> Floats:
    return np.array(pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False))


def _has_plain_numbers(table: Table, first_cells: pd.Series) -> bool:
    """Whether a point is known to be the decimal mark, so that no cell needs a look of its own."""
    shown = {table.decimal} if table.decimal else _marks_shown(first_cells)
    if not shown and table.delimiter in (",", None) and not matches(first_cells, _AMBIGUOUS).any():
        shown = {"point"}
    has_words = (~is_among(first_cells, table.missing) & matches(first_cells, _WORD)).any()
    return shown == {"point"} and not has_words


def _readable(cells: pd.Series) -> dict[str, Flags]:
    return {name: matches(cells, pattern) for name, pattern in _PATTERNS.items()}


def _marks_shown(cells: pd.Series) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    readable = _readable(cells.str.strip())
    either = readable["point"] & readable["comma"]
    return {name for name, flags in readable.items() if (flags & ~either).any()}


def _written_numbers(table: Table, column: str, cells: pd.Series) -> tuple[Floats, Flags]:
    """As `parse_numbers`, for the column's distinct cells."""
    codes = table.distinct(column)[0]
    present = ~is_among(cells, table.missing)
    readable = {name: flags & present for name, flags in _readable(cells).items()}
    is_number = readable["point"] | readable["comma"]
    ambiguous = matches(cells, _AMBIGUOUS) & present
    mark = table.decimal or _decimal_mark(table, column, readable, ambiguous)
    decimal, group = _MARKS[mark]
    table.refuse(
        column,
        (is_number & ~readable[mark])[codes],
        f"does not have the decimal {mark} of the other numbers. Write them all one way.",
    )
    grouped = ambiguous & matches(cells, f".*[{group}]")
    if grouped.any() and not table.decimal:
        example = cells[int(grouped.argmax())]
        table.log.warn(
            "thousands_separator",
            f"Column {quoted(column)}: {quoted(example)} is read as {example.replace(group, '')}, "
            f"because other numbers have a decimal {mark}.",
        )
    plain = cells.where(readable[mark]).str.replace(f"^[+]|[{group}{_SPACERS}]", "", regex=True)
    return _as_floats(plain.str.replace(decimal, ".").str.replace("−", "-")), present & ~is_number


def _decimal_mark(table: Table, column: str, readable: dict[str, Flags], ambiguous: Flags) -> str:
    """The mark that the column shows, else the one that the rest of the table shows."""
    codes, cells = table.distinct(column)
    points, commas = (int(readable[name][codes].sum()) for name in _MARKS)
    if (readable["point"] != readable["comma"]).any() or not ambiguous.any():
        return "point" if points >= commas else "comma"
    texts = (text for text in table.columns.values() if isinstance(text.dtype, pd.StringDtype))
    shown = set().union(*(_marks_shown(text[:_ROWS_SAMPLED]) for text in texts))
    # Between commas a point is the usual mark, so only the spec can make it group thousands.
    if table.delimiter in (",", None) and not (ambiguous & matches(cells, ".*,")).any():
        shown = set() if shown == {"comma"} else {"point"}
    if len(shown) == 1:
        return shown.pop()
    table.refuse(
        column,
        ambiguous[codes],
        "is ambiguous: its mark may stand for decimals or for thousands. Add `decimal: point` "
        "or `decimal: comma` to the spec.",
    )
    return "point"
