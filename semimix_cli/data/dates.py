"""Dates as days. The order of day and month is stated or evident, never guessed."""

import numpy as np
import pandas as pd

from semimix_cli.arrays import Floats
from semimix_cli.data.table import Table
from semimix_cli.words import fold

_DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_FORMATS = {
    "dmy": ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y"),
    "mdy": ("%m-%d-%Y", "%m-%d-%y", "%d-%b-%y"),
    "ymd": ("%y-%m-%d", "%y-%b-%d"),
}
_IN_ANY_ORDER = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%Y-%b-%d", "%b-%d-%Y", "%b-%d-%y")
_CLOCK, _ZONE = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?", r"z|utc|[+-]\d\d(?::?\d\d)?"
_PARTS = rf"^(.*?)(?:[t :]\s*({_CLOCK})\s*({_ZONE})?)?$"
_SERIALS = (25_569, 73_050)  # Excel's numbers for the days from 1970 to 2099
_EPOCH, _DAY = pd.Timestamp("1899-12-30"), pd.Timedelta(days=1)  # Excel's


def _days(moments: pd.Series) -> Floats:
    return ((moments - _EPOCH) / _DAY).to_numpy(float, copy=True, na_value=np.nan)


def _elapsed(local: Floats, universal: Floats) -> Floats:
    """Local midnights are dates, which summer time must not move. Other times are instants."""
    return universal if (local % 1 > 0).any() else local


def as_days(cells: pd.Series, order: str) -> Floats:
    """Each day's number, or NaN if the text is no date in this order."""
    day, clock, zone = (part for _, part in cells.str.lower().str.extract(_PARTS).items())
    day = day.str.replace(r"([a-z]{3})[a-z]*", r"-\1-", regex=True)
    day = day.str.replace("[-/., ]+", "-", regex=True).str.strip("-")
    serials = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(float)
    days = np.where((_SERIALS[0] <= serials) & (serials <= _SERIALS[1]), serials, np.nan)
    for form in (*_IN_ANY_ORDER, *_FORMATS[order]):
        if len(left := np.flatnonzero(np.isnan(days) & (("-" in form) | (day.str.len() == 8)))):
            days[left] = _days(pd.to_datetime(day.iloc[left], format=form, errors="coerce"))
    if clock.isna().all():
        return days
    clock = f"{_EPOCH:%F} " + clock.fillna("0:00")
    local, universal = (
        days
        + _days(
            pd.to_datetime(text, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
        )
        for text in (clock, clock + " " + zone.fillna("").str.upper())
    )
    return _elapsed(local, universal)


def _read(table: Table, column: str, order: str) -> Floats:
    moments = table.columns[column]
    if moments.dtype.kind != "M":
        codes, cells = table.distinct(column)
        return as_days(cells, order)[codes]
    local = _days(moments.dt.tz_localize(None))
    return local if moments.dt.tz is None else _elapsed(local, _days(moments.dt.tz_convert(None)))


def in_unit(days: Floats, unit: str | None) -> Floats:
    # Rounded to the second, so that equal spans tie.
    return np.round(days * 86_400) / (86_400 * _DAYS_IN[unit or "days"])


def read_dates(table: Table, columns: list[str], order: str | None) -> list[Floats]:
    """These columns as day numbers, NaN where missing. They share one order."""
    missing = set(map(fold, table.missing))
    readings = {
        name: [_read(table, c, name) for c in columns] for name in ([order] if order else _FORMATS)
    }
    present = []
    for column in columns:
        codes, cells = table.distinct(column)
        present.append(np.array([fold(word) not in missing for word in cells.tolist()])[codes])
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
