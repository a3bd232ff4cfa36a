"""Visits: their answers, times and covariates, checked and put in order."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, taken
from semimix_cli.data.clocks import visit_origins
from semimix_cli.data.cohort import Attendance
from semimix_cli.data.covariates import Variable, is_missing, read_covariate
from semimix_cli.data.dates import in_unit, read_dates
from semimix_cli.data.labels import read_labels, rows_matching
from semimix_cli.data.layouts import (
    DERIVATION,
    CellReader,
    VisitRows,
    answer_columns,
    cells_differ,
    is_given,
    one_row_per_visit,
)
from semimix_cli.data.log import Selection
from semimix_cli.data.observed import FollowUp
from semimix_cli.data.reading import Reading
from semimix_cli.data.request import Request
from semimix_cli.data.subjects import Subjects
from semimix_cli.data.table import Table
from semimix_cli.data.times import TOLERANCE
from semimix_cli.errors import InputError
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.terms.design import Coding
from semimix_cli.terms.labels import MISSING, Labels, as_number, in_reading_order
from semimix_cli.terms.term import columns_in
from semimix_cli.words import listed, quoted, suggestion


def read_visits(reading: Reading, items: VisitsSection, read: CellReader) -> Attendance:
    """The visits in use. Their covariates are also left with the reading."""
    request, subjects, kept = reading.request, reading.subjects, reading.selection.kept
    rows = _visit_rows(request, items, subjects, read)
    table, subject, time_name = rows.table, rows.subject, items.time_name
    answered = np.logical_or.reduce(is_given(rows.answers))
    selection = Selection(table.log, "visits", np.ones(table.n_rows, bool))
    covariates = _read_covariates(request, items, subjects, rows, answered)
    if request.is_new:
        # A visit without answers still says where to predict them, if it is fully described.
        described = [~is_missing(variable) for variable in covariates.values()]
        selection.kept = answered | np.all(described, axis=0)
    else:
        selection.drop(~answered, f"no {items.noun}", warn=False)
    selection.drop(~kept.take(subject), "the subject is left out", warn=False)
    for name, variable in covariates.items():
        selection.drop(is_missing(variable), f"missing {name}")
    time: Floats | None = None
    labels: tuple[str, ...] = ()
    if time_name and time_name in table.columns:
        if time_name in covariates:
            variable = covariates[time_name]
        else:
            variable = _read_column(request, subjects, rows, time_name, None)
        selection.drop(is_missing(variable), f"missing {time_name}")
        options = request.spec.categorical.get(time_name)
        is_ordered = bool(items.wide or (options and options.levels))
        time, labels = _as_times(variable, is_ordered)
        if (follow_up := reading.follow_up) and request.outcomes and items.after_event != "keep":
            _check_after_event(
                items, rows, None if labels else time, follow_up, answered, selection
            )
    order = _in_order(table, time_name, subject, time, selection.kept)
    answers = taken(rows.answers, order)
    own = reading.visit_columns[items.name] = {n: v[order] for n, v in covariates.items()}
    return Attendance(subject[order], own, answers, taken(time, order), labels)


def _visit_rows(
    request: Request, items: VisitsSection, subjects: Subjects, read: CellReader
) -> VisitRows:
    table, subject = subjects.visits[items.name]
    selection = Selection(table.log, "rows", np.ones(table.n_rows, bool))
    reason = f"not selected by {items.name}.where ({', '.join(items.where)})"
    selection.drop(~rows_matching(table, items.where, f"{items.name}.where"), reason, warn=False)
    if items.item and DERIVATION in table.columns and DERIVATION not in items.where:
        is_derived = read_labels(table, DERIVATION).codes != MISSING
        selection.drop(is_derived, f"derived, not observed ({DERIVATION} is filled in)")
    selection.drop(subject < 0, "the subject is not selected by where", warn=False)
    if not selection.kept.any():
        table.log.stop_if_problems()
        raise InputError(f"{table.name}: the filters leave no row of {items.noun}. Widen `where`.")
    if not selection.kept.all():
        table, subject = table.take(np.flatnonzero(selection.kept)), subject[selection.kept]
    expected = answer_columns(items)
    absent = [column for column in expected if column not in table.columns]
    if absent and (request.has_own_table(items) or absent != expected):
        table.log.warn("items_absent", f"No column {listed(absent)}: read as unanswered.")
    return one_row_per_visit(table, subject, items, read)


def _read_column(
    request: Request, subjects: Subjects, rows: VisitRows, name: str, coding: Coding | None
) -> Variable:
    """A column of the visits. Their dates become times since the start of follow-up."""
    spec, follow_up = request.spec, request.spec.follow_up
    if not (follow_up and any(name == section.date for section in spec.visits)):
        return read_covariate(rows.table, name, spec, coding)
    span = [
        c for c in (follow_up.start_date, follow_up.end_date) if c and c in subjects.table.columns
    ]
    start = read_dates(subjects.table, span, spec.date_order)[0]
    [dates] = read_dates(rows.table, [name], spec.date_order)
    return in_unit(dates - start[rows.subject], follow_up.time_unit)


def _read_covariates(
    request: Request, items: VisitsSection, subjects: Subjects, rows: VisitRows, answered: Flags
) -> dict[str, Variable]:
    covariates: dict[str, Variable] = {}
    for name in columns_in(items.terms):
        of_visits = name in rows.table.columns
        of_subjects = request.has_own_table(items) and name != items.time_name
        of_subjects = of_subjects and name in subjects.table.columns
        if of_visits and of_subjects:
            others = subjects.table.at(name, rows.subject)
            rows.table.refuse(
                name,
                cells_differ(rows.table, name, others) & answered,
                f"differs from the subject's value in {subjects.table.name}, so "
                f"{items.name}.covariates could mean either column. Rename one of them.",
            )
        if of_subjects:
            variable = read_covariate(subjects.table, name, request.spec, request.coding)
            covariates[name] = variable[rows.subject]
        elif of_visits:
            covariates[name] = _read_column(request, subjects, rows, name, request.coding)
        else:
            covariates[name] = np.full(rows.table.n_rows, np.nan)
            if answered.any() or not request.is_new:
                tables = {table.name: table for table in (subjects.table, rows.table)}
                titles = (title for table in tables.values() for title in table.header)
                rows.table.log.problems.append(
                    f"{' and '.join(tables)}: there is no column {quoted(name)}, which "
                    f"{items.name}.covariates names. {suggestion(name, titles)}"
                )
    return covariates


def _as_times(variable: Variable, is_ordered: bool) -> tuple[Floats, tuple[str, ...]]:
    """Numbers as they are; words as positions among the visit names, which are returned too."""
    if not isinstance(variable, Labels):
        return variable, ()
    numbers = list(map(as_number, variable.names))
    if None not in numbers:
        return np.array([*numbers, np.nan])[variable.codes], ()
    names = (
        variable.names if is_ordered or variable.is_ordered else in_reading_order(variable.names)
    )
    return variable.recoded(names).astype(float), tuple(names)


def _check_after_event(
    items: VisitsSection,
    rows: VisitRows,
    time: Floats | None,
    follow_up: FollowUp,
    answered: Flags,
    selection: Selection,
) -> None:
    table, column = rows.table, str(items.time_name)
    if time is None:
        if items.after_event == "drop":
            table.refuse_column(column, "`after_event: drop` needs visit times, not names.")
        table.log.warn(
            "visits_undated",
            f"Column {quoted(column)} names the visits, so none is checked against the subject's "
            "event. Give times, or confirm with `after_event: keep`.",
        )
        return
    event_time = np.where(
        (follow_up.event > 0) & (follow_up.time >= 0), follow_up.last_seen, np.inf
    )
    origins = visit_origins(items, follow_up)
    latest = (event_time * (1 + TOLERANCE) - origins) / items.time_factor
    late = (time > latest[rows.subject]) & selection.kept
    if items.after_event == "drop":
        selection.drop(late, "dated after the subject's event")
        return
    table.refuse(
        column,
        late & answered,
        lambda row: (
            f"is after the subject's event at {event_time[rows.subject[row]]:g}. Correct it, or "
            f"set {items.name}.after_event to drop or keep; if visits are timed in another unit, "
            f"set {items.name}.time_factor; if from another zero, {items.name}.time_origin."
        ),
    )


def _in_order(
    table: Table, column: str | None, subject: Integers, time: Floats | None, kept: Flags
) -> Integers | slice:
    """The kept rows by subject and time. Two rows for one visit are a problem."""
    rows: Integers | slice = slice(None) if kept.all() else np.flatnonzero(kept)
    step = np.diff(subject[rows])
    rising = True if time is None else np.diff(time[rows]) > 0
    if ((step > 0) | ((step == 0) & rising)).all():
        return rows
    rows = np.flatnonzero(kept)
    if time is None or column is None:
        return rows[np.argsort(subject[rows], kind="stable")]
    rows = rows[np.lexsort((time[rows], subject[rows]))]
    earlier, later = rows[:-1], rows[1:]
    repeated = np.zeros(len(kept), bool)
    repeated[later] = (subject[earlier] == subject[later]) & (time[earlier] == time[later])
    table.refuse(
        column,
        repeated,
        lambda row: (
            f"repeats the subject and visit on {table.line(earlier[later == row][0])}. Keep one "
            "row, or correct its time."
        ),
    )
    return rows
