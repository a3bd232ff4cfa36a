"""Which values of a column mean an event. A coding is declared or plain, never guessed."""

import re

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.labels import match_levels
from semimix_cli.data.suspects import looks_missing, looks_misspelt
from semimix_cli.data.table import Table
from semimix_cli.terms.labels import MISSING, UNKNOWN, as_number, in_order
from semimix_cli.words import fold, listed, quoted, tidy

_NO = ("0", "false", "no")
_YES = ("1", "true", "yes")
# In columns named so, 1 often means that there was no event.
_REVERSED_NAME = re.compile(
    r"cnsr|(?<!li)cens|alive|living|surviv(ed|or)|event.?free|free$|ltfu"
    r"|(?<![a-z])no[nt]?.?(event|dea[dt])"
)


def plain_coding(table: Table, column: str) -> Integers:
    """1 for yes and 0 for no, or MISSING, or UNKNOWN."""
    codes = match_levels(table, column, _NO + _YES)
    return np.minimum(codes, codes >= len(_NO))


def may_be_reversed(column: str) -> bool:
    return bool(_REVERSED_NAME.search(column.casefold()))


def values_held(table: Table, column: str, flags: np.ndarray) -> list[str]:
    """The distinct values on the flagged rows, one spelling of each."""
    codes, cells = table.distinct(column)
    held = cells.take(np.flatnonzero(np.bincount(codes[flags]))[:1000])
    return in_order({fold(cell): tidy(cell) for cell in held}.values())


def read_plain_events(table: Table, column: str, key: str) -> Integers:
    codes = plain_coding(table, column)
    if (codes == UNKNOWN).any():
        table.refuse(
            column,
            codes == UNKNOWN,
            f"is not 0/1, true/false or yes/no; the column holds "
            f"{listed(values_held(table, column, codes != MISSING))}. List the values that mean "
            f"an event under {key}.",
        )
    return codes


def read_declared_events(
    table: Table, column: str, events: list[str], others: list[str] | None, others_key: str
) -> Integers:
    """Each row's position in `events` from 1, or 0 for no event, or MISSING."""
    codes = match_levels(table, column, events + (others or []))
    unknown = codes == UNKNOWN
    if others is not None:
        advice = f"is not one of {listed(events + others)}. Correct it, or list it"
        table.refuse(column, unknown, f"{advice} under {others_key} or as an event.")
    elif unknown.any():
        _check_the_rest(table, column, events, unknown, others_key)
    for position, value in enumerate(events):
        if not (codes == position).any():
            table.log.warn("event_unused", f"No row has {quoted(value)} in {quoted(column)}.")
    return np.where(
        codes == MISSING, MISSING, np.where(unknown | (codes >= len(events)), 0, codes + 1)
    )


def _check_the_rest(
    table: Table, column: str, events: list[str], unknown: np.ndarray, others_key: str
) -> None:
    """Undeclared values mean no event only if they are numbers, or one unmistakable word."""
    rest = values_held(table, column, unknown)
    if None not in map(as_number, rest):
        if len(rest) > 1:
            table.log.warn(
                "event_coding",
                f"Column {quoted(column)}: {listed(rest)} are all read as no event. List them "
                f"under {others_key} to confirm it.",
            )
        return
    is_doubtful = looks_missing(rest[0]) or any(looks_misspelt(rest[0], event) for event in events)
    if len(rest) == 1 and not is_doubtful:
        return
    codes = table.distinct(column)[0]
    counts = np.where(unknown, np.bincount(codes)[codes], table.n_rows + 1)
    table.refuse(
        column,
        codes == codes[counts.argmin()],
        f"is not among the events {listed(events)}; besides them the column holds {listed(rest)}. "
        f"Correct any misspelling, and list the values that mean no event under {others_key}.",
    )
