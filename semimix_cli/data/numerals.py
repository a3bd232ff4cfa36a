"""Numbers from text, with either decimal mark. 1.234 and 1,234 are never guessed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Floats
from semimix_cli.data import arrow
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import as_number
from semimix_cli.words import fold, quoted

NOT_A_NUMBER = "is not a number. Correct it, or list it under `missing` if it means no value."

_SPACERS = "' \u00a0\u202f\u2019"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and that of thousands
_PATTERNS = {
    name: rf"(?i)^[+\-−]?((\d+|[1-9]\d{{0,2}}([{group}{_SPACERS}]\d{{3}})+)([{mark}]\d*)?"
    rf"|[{mark}]\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
    for name, (mark, group) in _MARKS.items()
}
_AMBIGUOUS = r"^[+\-−]?[1-9]\d{0,2}[.,]\d{3}$"
_WORD = "(?i)[a-df-z]"
_ROWS_SAMPLED = 1000


def read_numbers(table: Table, column: str, infinite: bool = False) -> Floats:
    """The column's values, NaN where missing. A word among them is a problem."""
    values, words = parse_numbers(table, column)
    table.refuse(column, words, NOT_A_NUMBER)
    return values if infinite else finite(table, column, values)


def finite(table: Table, column: str, values: Floats) -> Floats:
    # Beyond this size squares overflow, and the value can only be a code.
    huge = (values > 1e100) | (values < -1e100)
    if huge.any():
        table.refuse(column, huge, "is infinite or too large. Correct it, or leave it empty.")
        values[huge] = np.nan
    return values


def parse_numbers(table: Table, column: str) -> tuple[Floats, Flags]:
    """The values, NaN where there is none, and the rows that hold a word."""
    values = _plain_numbers(table, column)
    words = np.zeros(table.n_rows, bool)
    if values is None:
        codes, cells = table.distinct(column)
        distinct_values, distinct_words = _written_numbers(table, column, cells)
        values, words = distinct_values[codes], distinct_words[codes]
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


def _plain_numbers(table: Table, column: str) -> Floats | None:
    """The usual column, of numbers as a program writes them, without a look at each cell."""
    text = table.columns[column]
    first_cells = text[:_ROWS_SAMPLED]
    # A mark that is not settled, by the spec or the first rows, is left to the full reading.
    shown = {table.decimal} if table.decimal else _marks_shown(first_cells)
    if not shown and table.delimiter == "," and not arrow.matches(first_cells, _AMBIGUOUS).any():
        shown = {"point"}
    if (~arrow.is_among(first_cells, table.missing) & arrow.matches(first_cells, _WORD)).any():
        return None  # a cast that fails on every cell is slow
    values = np.empty(table.n_rows)

    def fill(rows: slice, chunk: arrow.Text) -> bool:
        plain = _with_points(chunk, shown)
        if plain is None:
            return False
        if _has_gaps(plain) or (numbers := _cast(plain)) is None:
            missing = arrow.to_flags(pc.is_in(chunk, arrow.from_strings(table.missing)))
            if (numbers := _cast(arrow.where(~missing, plain))) is None:
                return False
        values[rows] = numbers
        return True

    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow casts without the interpreter's lock
        return values if all(pool.map(lambda part: fill(*part), arrow.chunks(text))) else None


def _with_points(chunk: arrow.Text, marks: set[str]) -> arrow.Text | None:
    """The cells with a point as their mark, or None if one may hold a point for thousands."""
    if marks == {"point"}:
        return chunk
    offsets, content = arrow.string_buffers(chunk)
    if (content[offsets[0] : offsets[-1]] == ord(".")).any():
        return None
    if marks != {"comma"}:
        return chunk
    return arrow.with_bytes(chunk, np.where(content == ord(","), np.uint8(ord(".")), content))


def _has_gaps(chunk: arrow.Text) -> bool:
    offsets = arrow.string_buffers(chunk)[0]
    return bool((offsets[1:] == offsets[:-1]).any())


def _cast(text: arrow.Text) -> Floats | None:
    try:
        return arrow.to_numpy(text.cast(pa.float64()), np.float64, null=np.nan)
    except pa.ArrowInvalid:
        return None


def _readable(cells: arrow.Text) -> dict[str, Flags]:
    return {name: arrow.matches(cells, pattern) for name, pattern in _PATTERNS.items()}


def _marks_shown(cells: arrow.Text) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    readable = _readable(pc.utf8_trim_whitespace(cells))
    either = readable["point"] & readable["comma"]
    return {name for name, flags in readable.items() if (flags & ~either).any()}


def _written_numbers(table: Table, column: str, cells: arrow.Text) -> tuple[Floats, Flags]:
    """As `parse_numbers`, for the column's distinct cells."""
    codes = table.distinct(column)[0]
    present = ~arrow.is_among(cells, table.missing)
    readable = {name: flags & present for name, flags in _readable(cells).items()}
    is_number = readable["point"] | readable["comma"]
    ambiguous = arrow.matches(cells, _AMBIGUOUS) & present
    mark = table.decimal or _decimal_mark(table, column, readable, ambiguous)
    decimal, group = _MARKS[mark]
    table.refuse(
        column,
        (is_number & ~readable[mark])[codes],
        f"does not have the decimal {mark} of the other numbers. Write them all one way.",
    )
    grouped = ambiguous & arrow.matches(cells, f"[{group}]")
    is_stated = table.decimal and table.delimiter
    if grouped.any() and not is_stated:
        example = cells[int(grouped.argmax())].as_py()
        table.log.warn(
            "thousands_separator",
            f"Column {quoted(column)}: {quoted(example)} is read as {example.replace(group, '')}, "
            f"because other numbers have a decimal {mark}.",
        )
    plain = pc.replace_substring_regex(
        arrow.where(readable[mark], cells), f"^[+]|[{group}{_SPACERS}]", ""
    )
    plain = pc.replace_substring(pc.replace_substring(plain, decimal, "."), "−", "-")
    return arrow.to_numpy(plain.cast(pa.float64()), np.float64, null=np.nan), present & ~is_number


def _decimal_mark(table: Table, column: str, readable: dict[str, Flags], ambiguous: Flags) -> str:
    """The mark that the column shows, else the one that the rest of the table shows."""
    codes, cells = table.distinct(column)
    points, commas = (int(readable[name][codes].sum()) for name in _MARKS)
    if (readable["point"] != readable["comma"]).any() or not ambiguous.any():
        return "point" if points >= commas else "comma"
    shown = set().union(*(_marks_shown(text[:_ROWS_SAMPLED]) for text in table.columns.values()))
    # Between commas a point is the usual mark, so only the spec can make it group thousands.
    if table.delimiter == "," and not (ambiguous & arrow.matches(cells, ",")).any():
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
