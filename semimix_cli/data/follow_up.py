"""The survival columns of a table: times, events, strata, clusters and weights."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dates import read_dates, time_between
from semimix_cli.data.events import may_be_reversed, read_declared_events, read_plain_events
from semimix_cli.data.identifiers import Identifiers
from semimix_cli.data.labels import MISSING, Labels, in_order, read_labels
from semimix_cli.data.log import Selection
from semimix_cli.data.numerals import finite, read_numbers
from semimix_cli.data.suspects import refuse_packed_dates, warn_of_codes, warn_of_words
from semimix_cli.data.table import Table
from semimix_cli.data.times import merge_close_times
from semimix_cli.spec import limits
from semimix_cli.spec.schema import SurvivalSpec
from semimix_cli.spec.words import counted, listed, quoted


@dataclass(frozen=True)
class FollowUp:
    """A value for every row of the table, NaN or MISSING on those that are left out."""

    time: Floats
    event: Integers
    right: Floats | None = None
    entry: Floats | None = None


def follow_up_columns(survival: SurvivalSpec) -> list[str]:
    keys = ("time", "start_date", "end_date", "event", "left", "right", "entry")
    return [name for key in keys if (name := getattr(survival, key))]


def read_follow_up(
    table: Table, survival: SurvivalSpec, date_order: str | None, selection: Selection
) -> FollowUp:
    if survival.left and survival.right:
        return _read_intervals(table, survival.left, survival.right, selection)
    if survival.start_date and survival.end_date:
        dates = _read_span(table, survival.start_date, survival.end_date, date_order, selection)
        time = time_between(*dates, survival.time_unit)
    else:
        time = _read_times(table, str(survival.time))
        refuse_packed_dates(table, str(survival.time), time)
        selection.drop(np.isnan(time), f"missing {survival.time}")
    event = _read_event(table, survival)
    selection.drop(event == MISSING, f"missing {survival.event}")
    if survival.entry is None:
        _merge(table, [time])
        return FollowUp(time, event)
    return FollowUp(time, event, entry=_read_entry(table, survival.entry, time, selection))


def read_entries(
    table: Table, survival: SurvivalSpec, selection: Selection, with_ends: bool
) -> FollowUp:
    """For new subjects, who have had no event. A row's end is NaN where it is not given."""
    time = np.full(table.n_rows, np.nan)
    if with_ends and survival.time in table.columns:
        time = _read_times(table, survival.time)
    entry = _read_entry(table, str(survival.entry), time, selection)
    return FollowUp(time, np.zeros(table.n_rows, np.int8), entry=entry)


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
) -> FollowUp:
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
            f"An empty {quoted(left_column)} is read as 0 (left-censored) on "
            f"{counted(count, 'rows')}.",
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
    return FollowUp(left, np.isfinite(right).astype(np.int8), right=right)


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


def read_weights(table: Table, column: str, whole: bool, selection: Selection) -> Floats:
    weights = read_numbers(table, column)
    table.refuse(column, weights < 0, "is a negative weight. Correct it.")
    if whole:
        too_many = f"is over the limit of {limits.FREQUENCY:,} for a frequency. Correct it."
        table.refuse(column, weights > limits.FREQUENCY, too_many)
        advice = "is not a whole number of rows. Correct it, or use sampling_weights."
        table.refuse(column, (weights > 0) & (weights > np.floor(weights)), advice)
    selection.drop(np.isnan(weights), f"missing {column}")
    selection.drop(weights == 0, f"zero weight in {column}")
    return weights


def read_strata(
    table: Table, columns: list[str], known: list[str] | None, selection: Selection
) -> Labels:
    """The combinations of these columns. `known` are those of a fit, when there is one."""
    parts = [read_labels(table, column) for column in columns]
    complete = np.ones(table.n_rows, bool)
    for column, part in zip(columns, parts, strict=True):
        warn_of_words(table, column, part)
        selection.drop(part.codes == MISSING, f"missing {column}")
        complete &= part.codes != MISSING
    strata = parts[0]
    for part in parts[1:]:
        pairs = strata.codes[complete].astype(np.int64) * len(part.names) + part.codes[complete]
        distinct, inverse = np.unique(pairs, return_inverse=True)
        codes = np.full(table.n_rows, MISSING)
        codes[complete] = inverse
        split = (divmod(int(pair), len(part.names)) for pair in distinct)
        strata = Labels(codes, [f"{strata.names[old]} / {part.names[new]}" for old, new in split])
    if len(set(strata.names)) < len(strata.names):
        table.refuse_column(columns[0], "two strata would have one name. Remove ' / ' from labels.")
    if known is not None:
        table.refuse(
            columns[0],
            strata.recoded(known) < MISSING,
            lambda row: (
                f"puts the row in stratum {quoted(strata.names[strata.codes[row]])}, which the "
                f"fit never saw. Use one of {listed(in_order(known))}."
            ),
        )
    return strata


def check_episodes(table: Table, column: str, ids: Identifiers, follow_up: FollowUp) -> None:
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
            f"has follow-up that overlaps that on {table.line(earlier[later == row][0])}. Correct "
            "the times; if the rows are at risk side by side, use `cluster` in place of `id`."
        ),
    )
