"""The survival columns of a table: times, dates and events."""

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dates import in_unit, read_dates
from semimix_cli.data.events import may_be_reversed, read_declared_events, read_plain_events
from semimix_cli.data.identifiers import Identifiers
from semimix_cli.data.log import Selection
from semimix_cli.data.numerals import finite, read_numbers
from semimix_cli.data.observed import FollowUp
from semimix_cli.data.reading import Reading
from semimix_cli.data.suspects import refuse_packed_dates, warn_of_codes
from semimix_cli.data.table import Table
from semimix_cli.data.times import merge_close_times
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.terms.labels import MISSING
from semimix_cli.words import counted, quoted


def read(survival: SurvivalSpec, reading: Reading) -> Survival:
    request, table, ids = reading.request, reading.subjects.table, reading.subjects.ids
    spec, selection = request.spec, reading.selection
    is_path = ids is not None and ids.repeat and spec.takes_episodes
    if request.outcomes:
        found = _read_follow_up(table, survival, spec.date_order, selection)
    elif survival.entry in table.columns and (is_path or survival.entry in request.subject_columns):
        # New subjects have had no event. A row's end is NaN where it is not given.
        time = np.full(table.n_rows, np.nan)
        if is_path and survival.time in table.columns:
            time = _read_times(table, survival.time)
        found = Survival.of(
            survival, time, entry=_read_entry(table, survival.entry, time, selection)
        )
    else:
        return Survival.of(survival, np.zeros(table.n_rows))
    if is_path and spec.id and ids:
        _check_episodes(table, spec.id, ids, found)
    return found


def _read_follow_up(
    table: Table, survival: SurvivalSpec, date_order: str | None, selection: Selection
) -> Survival:
    timed = [c for c in (survival.time, survival.left) if c and table.columns[c].dtype.kind != "m"]
    if survival.time_unit and timed:
        table.refuse_column(
            timed[0],
            "it holds no durations, so survival.time_unit does not apply. Remove that key.",
        )
    if survival.left and survival.right:
        left, right = _read_intervals(table, survival.left, survival.right, selection)
        event, entry = np.isfinite(right).astype(np.int64), None
        if survival.entry:
            entry = _entry_before_intervals(table, survival.entry, left, right, selection)
            left = np.maximum(left, entry)
        return Survival.of(survival, left, right=right, event=event, entry=entry)
    if survival.start_date and survival.end_date:
        dates = _read_span(table, survival.start_date, survival.end_date, date_order, selection)
        time = in_unit(dates[1] - dates[0], survival.time_unit)
    else:
        time = _read_times(table, str(survival.time))
        refuse_packed_dates(table, str(survival.time), time)
        selection.drop(np.isnan(time), f"missing {survival.time}")
    event = _read_event(table, survival).astype(np.int64)
    selection.drop(event == MISSING, f"missing {survival.event}")
    if survival.entry is None:
        _merge(table, [time])
        return Survival.of(survival, time, event=event)
    entry = _read_entry(table, survival.entry, time, selection)
    return Survival.of(survival, time, event=event, entry=entry)


def _read_entry(table: Table, column: str, time: Floats, selection: Selection) -> Floats:
    entry = _read_times(table, column)
    selection.drop(np.isnan(entry), f"missing {column}")
    _merge(table, [time, entry])
    table.refuse(
        column,
        entry >= time,
        lambda row: (
            f"is not before the end of follow-up, {time[row]:g}. The entry must come first: "
            "correct the row or remove it."
        ),
    )
    return entry


def _entry_before_intervals(
    table: Table, column: str, left: Floats, right: Floats, selection: Selection
) -> Floats:
    """Who is never seen again after entry says nothing of the event, but is no mistake."""
    entry = _read_times(table, column)
    selection.drop(np.isnan(entry), f"missing {column}")
    _merge(table, [left, right, entry])
    table.refuse(
        column,
        np.where(np.isfinite(right), entry >= right, entry > left),
        "is not before the end of follow-up. Subjects must enter free of the event: correct the "
        "row or remove it.",
    )
    return entry


def _read_times(table: Table, column: str, infinite: bool = False) -> Floats:
    return _not_negative(table, column, read_numbers(table, column, infinite))


def _not_negative(table: Table, column: str, times: Floats) -> Floats:
    advice = "is a negative time. Correct it, or list it under `missing` if it is a code."
    table.refuse(column, times < 0, advice)
    warn_of_codes(table, column, times)
    return times


def _merge(table: Table, columns: list[Floats]) -> None:
    if n_moved := merge_close_times(columns):
        table.log.warn(
            "times_merged",
            f"Tied {counted(n_moved, 'times')} with another that differs only by rounding error.",
        )


def _read_span(
    table: Table, start_column: str, end_column: str, order: str | None, selection: Selection
) -> tuple[Floats, Floats]:
    n_problems = len(table.log.problems)
    start, end = read_dates(table, [start_column, end_column], order)
    selection.drop(np.isnan(start), f"missing {start_column}")
    selection.drop(np.isnan(end), f"missing {end_column}")
    if len(table.log.problems) == n_problems:
        table.refuse(
            end_column,
            end < start,
            lambda row: (
                f"is before the start, {quoted(table.cell(start_column, row))}. Correct it."
            ),
        )
    return start, end


def _read_intervals(
    table: Table, left_column: str, right_column: str, selection: Selection
) -> tuple[Floats, Floats]:
    left = read_numbers(table, left_column, infinite=True)
    left[np.isneginf(left)] = np.nan  # as R writes a left-censored time
    left = _not_negative(table, left_column, finite(table, left_column, left))
    right = _read_times(table, right_column, infinite=True)
    no_left = np.isnan(left)
    right[np.isnan(right)] = np.inf
    selection.drop(no_left & np.isinf(right), f"missing {left_column} and {right_column}")
    if count := int(np.count_nonzero(no_left & np.isfinite(right))):
        table.log.warn(
            "left_censored",
            f"An empty {quoted(left_column)} is read as left-censored on {counted(count, 'rows')}.",
        )
    left[no_left] = 0.0
    _merge(table, [left, right])
    table.refuse(
        left_column,
        left > right,
        lambda row: (
            f"is after the right end, {right[row]:g}. Correct it; a right-censored row has an "
            f"empty {quoted(right_column)}."
        ),
    )
    return left, right


def _read_event(table: Table, survival: SurvivalSpec) -> Integers:
    column = str(survival.event)
    if events := survival.causes or survival.event_values:
        others_key = "survival.censored_values"
        codes = read_declared_events(table, column, events, survival.censored_values, others_key)
        return codes if survival.causes else np.minimum(codes, 1)
    if may_be_reversed(column):
        table.refuse_column(
            column,
            "by its name this may flag censoring, not the event. Say which value is the event, "
            "with survival.event_values: [0] or [1].",
        )
        return np.zeros(table.n_rows, np.int8)
    return read_plain_events(table, column, "survival.event_values")


def _check_episodes(table: Table, column: str, ids: Identifiers, follow_up: FollowUp) -> None:
    """A subject's (start, stop] rows must not overlap."""
    assert follow_up.entry is not None
    order = np.arange(table.n_rows)
    step = np.diff(ids.codes)
    if not ((step > 0) | ((step == 0) & (np.diff(follow_up.entry) > 0))).all():
        order = np.lexsort((follow_up.entry, ids.codes))
    earlier, later = order[:-1], order[1:]
    overlaps = np.zeros(table.n_rows, bool)
    overlaps[later] = (ids.codes[earlier] == ids.codes[later]) & (
        (follow_up.entry[later] < follow_up.time[earlier])
        | (follow_up.entry[later] == follow_up.entry[earlier])
    )
    table.refuse(
        column,
        overlaps,
        lambda row: (
            f"has follow-up that overlaps that on {table.line(int(earlier[later == row][0]))}. "
            "Correct the times; if the rows are at risk side by side, use `cluster` in place of "
            "`id`."
        ),
    )
