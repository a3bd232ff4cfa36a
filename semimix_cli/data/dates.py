"""Dates as days. The order of day and month is stated or evident, never guessed."""

import re
from contextlib import suppress
from datetime import date

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.table import Table
from semimix_cli.words import fold

_DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = ("january", "february", "march", "april", "may", "june", "july", "august", "september",
           "october", "november", "december")  # fmt: skip
_CLOCK = re.compile(r"[t :]\s*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?(?:z|\+00:?00)?$")
_PART = r"(\d{1,4}(?!\d)|[a-z]{3,9}(?![a-z]))"
_CALENDAR = re.compile(r"[-/., ]*".join([_PART] * 3) + r"|(\d{4})(\d\d)(\d\d)")
_CENTURY_TURNS = 69  # as POSIX: 68 is 2068 and 69 is 1969


def as_days(text: str, order: str) -> float:
    """The day's number, or NaN if the text is no date in this order."""
    text, fraction = text.casefold(), 0.0
    if clock := _CLOCK.search(text):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups()[:3])
        hours = hours % 12 + 12 * (clock[4] == "pm") if clock[4] else hours
        text, fraction = text[: clock.start()], (hours + minutes / 60 + seconds / 3600) / 24
    if not (calendar := _CALENDAR.fullmatch(text.strip())):
        return np.nan
    parts = [part for part in calendar.groups() if part]
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1].isalpha() and order == "mdy":
        order = "dmy"
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    named = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)]
    with suppress(ValueError):
        century = {4: 0, 2: 2000 if int(year) < _CENTURY_TURNS else 1900}.get(len(year))
        if century is not None and len(day) <= 2:
            month_number = named[0] if named else int(month)
            return date(century + int(year), month_number, int(day)).toordinal() + fraction
    return np.nan


def time_between(start: Floats, end: Floats, unit: str | None) -> Floats:
    # Rounded to the second, so that equal spans tie.
    return np.round((end - start) * 86_400) / (86_400 * _DAYS_IN[unit or "days"])


def read_dates(table: Table, columns: list[str], order: str | None) -> list[Floats]:
    """These columns as day numbers, NaN where missing. They share one order."""
    missing = set(map(fold, table.missing))
    readings: dict[str, list[Floats]] = {name: [] for name in ([order] if order else _ORDERS)}
    present = []
    for column in columns:
        codes, cells = table.distinct(column)
        words = cells.to_pylist()
        present.append(np.array([fold(word) not in missing for word in words])[codes])
        for name, reading in readings.items():
            reading.append(np.array([as_days(word, name) for word in words])[codes])
    failures = {
        name: np.count_nonzero(np.isnan(np.array(days)) & present)
        for name, days in readings.items()
    }
    best, *rivals = (name for name in readings if failures[name] == min(failures.values()))
    for position, column in enumerate(columns):
        days = np.where(present[position], readings[best][position], np.nan)
        table.refuse(
            column,
            present[position] & np.isnan(days),
            f"is not a date{f' in the order {order}' if order else ' like the others'}. "
            "Write it as 2024-01-31.",
        )
        differs = [np.abs(readings[name][position] - days) > 0 for name in rivals]
        table.refuse(
            column,
            np.any(differs, axis=0),
            f"can be read as {' or '.join([best, *rivals])}. Say which, as `date_order: {best}`.",
        )
        readings[best][position] = days
    return readings[best]
