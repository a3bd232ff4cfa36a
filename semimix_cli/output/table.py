"""A table described once, for the terminal, CSV and HTML to render each in its own way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from semimix_cli.records import LimitKind

USUAL_DECIMALS = 3
MOST_DECIMALS = 6  # beyond this a number is easier to read with an exponent
BOUNDARY_MARK = "*"
FAILED_MARK = "?"


@dataclass(frozen=True)
class Rounded:
    """A number that people see to so many decimals. CSV keeps all of it."""

    value: float | None
    decimals: int


@dataclass(frozen=True)
class PValue:
    value: float | None


@dataclass(frozen=True)
class Span:
    """An interval. An end that is `None` is open, unless `limits` says that it failed."""

    lower: float | None
    upper: float | None
    decimals: int = USUAL_DECIMALS
    limits: tuple[LimitKind, LimitKind] | None = None
    null: float | None = None  # a value that rounding must not seem to bring inside


Cell = None | str | int | float | Rounded | PValue | Span


@dataclass(frozen=True)
class Column:
    title: str
    key: str | None = None  # the CSV header, where it differs from the title
    spare: bool = False  # may be left out of a narrow terminal


@dataclass(frozen=True)
class Table:
    """All text is plain text. A table with no columns is a title with its notes."""

    title: str
    columns: Sequence[Column] = ()
    rows: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()

    def without_empty_columns(self) -> Table:
        kept = [i for i in range(len(self.columns)) if any(shown(row[i]) for row in self.rows)]
        rows = [[row[i] for i in kept] for row in self.rows]
        return Table(self.title, [self.columns[i] for i in kept], rows, self.notes)


def facts(title: str, values: dict[str, str | None]) -> Table:
    """A list of labelled sentences; those that are `None` are left out."""
    rows = [[label, value] for label, value in values.items() if value is not None]
    return Table(title, [Column("", "fact"), Column("", "value")], rows)


def decimals_for(uncertainty: float | None) -> int:
    """Enough decimals to show two digits of a standard error or of half an interval."""
    if not uncertainty or not math.isfinite(uncertainty):
        return USUAL_DECIMALS
    magnitude = math.floor(math.log10(abs(uncertainty)))
    return max(USUAL_DECIMALS, 1 - magnitude) if magnitude < 2 else 1


def shown(cell: Cell) -> str:
    """The cell as people read it."""
    match cell:
        case None | Rounded(None) | PValue(None):
            return ""
        case str():
            return cell
        case Rounded(value, decimals):
            return _number(value, decimals)
        case PValue(value):
            return "<0.001" if value is not None and value < 0.001 else _number(value, 3)
        case Span():
            return f"({_end(cell, -1)}, {_end(cell, 1)})"
        case float():
            return _number(cell, decimals_for(cell))
    return f"{cell:,}"


def _end(span: Span, side: int) -> str:
    value = (span.lower, span.upper)[side > 0]
    kind = span.limits[side > 0] if span.limits else "crossing"
    if kind == "failed":
        return FAILED_MARK
    text = _number(side * math.inf if value is None else value, span.decimals)
    if kind == "boundary":
        return text + BOUNDARY_MARK
    if value is None or span.null is None or not text or float(text) != span.null:
        return text
    return f"{'<' if side > 0 else '>'}{span.null:g}" if side * (value - span.null) <= 0 else text


def _number(value: float | None, decimals: int) -> str:
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return "+inf" if value > 0 else "-inf"
    if abs(value) >= 1e9 or (decimals > MOST_DECIMALS and 0 < abs(value) < 1e-4):
        return f"{value:.2e}"
    return f"{value:.{decimals}f}"
