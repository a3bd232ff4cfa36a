"""The table of subjects: filtered, one row for each, and joined to the rows of answers."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.identifiers import Identifiers, read_identifiers
from semimix_cli.data.labels import rows_matching
from semimix_cli.data.layouts import check_constant
from semimix_cli.data.request import Request
from semimix_cli.data.table import Table
from semimix_cli.words import quoted


@dataclass(frozen=True)
class Subjects:
    table: Table
    ids: Identifiers | None  # of the table's rows
    n_read: int
    # By outcome: its table of visits, and for each row a row of `table`, or -1 if there is none.
    visits: dict[str, tuple[Table, Integers]]


def find_subjects(request: Request, tables: dict[str, Table]) -> Subjects:
    spec, table = request.spec, tables["data"]
    everyone = ids = _read_ids(table, spec.id)
    n_read = len(ids.names) if ids else table.n_rows
    kept: Integers | slice = slice(None)
    if spec.where:
        kept = np.flatnonzero(rows_matching(table, spec.where, "where"))
        n_dropped, table = table.n_rows - len(kept), table.take(kept)
        ids = _read_ids(table, spec.id)
        n_gone = n_read - (len(ids.names) if ids else table.n_rows)
        reason = f"not selected by where ({', '.join(spec.where)})"
        table.log.leave_out(n_gone, "subjects", reason, warn=request.is_new)
        if n_dropped > n_gone:
            table.log.leave_out(n_dropped, "rows", reason, warn=False)
    visits: dict[str, tuple[Table, Integers]]
    visits = {section.name: (table, np.arange(table.n_rows)) for section in spec.visits}
    if ids is None or everyone is None or spec.id is None:
        return Subjects(table, None, n_read, visits)
    table.refuse(spec.id, ids.missing(), "is not an id. Fill it in, or remove the row.")
    if ids.repeat and not all(request.has_own_table(s) or s.wide for s in spec.visits):
        first_rows, visits = ids.first_rows(), dict.fromkeys(visits, (table, ids.codes))
        first_row, has_id = first_rows[ids.codes], ~ids.missing()
        for column in request.subject_columns:
            check_constant(table, column, first_row, "subject", has_id)
        table = table.take(first_rows, [spec.id, *request.subject_columns])
        ids = Identifiers(np.arange(table.n_rows), ids.names)
    elif ids.repeat and not _may_repeat(request):
        _refuse_repeats(request, table, spec.id, ids)
    for section in filter(request.has_own_table, spec.visits):
        own = tables[f"{section.name}.data"]
        row_of = np.full(len(everyone.names) + 1, -1)
        row_of[everyone.codes[kept]] = np.arange(table.n_rows)
        visits[section.name] = own, row_of.take(_join(own, spec.id, everyone, table.name))
    return Subjects(table, ids, n_read, visits)


def _read_ids(table: Table, column: str | None) -> Identifiers | None:
    return read_identifiers(table, column) if column and column in table.columns else None


def _may_repeat(request: Request) -> bool:
    spec = request.spec
    if request.is_new and not request.outcomes:
        return not spec.visits
    return spec.takes_episodes


def _refuse_repeats(request: Request, table: Table, column: str, ids: Identifiers) -> None:
    first_row = ids.first_rows()[ids.codes]
    advice = "Keep one row for each subject, for instance with `where`."
    if request.spec.follow_up and not request.spec.visits:
        advice += (
            " Only one-class cox without causes takes (start, stop] rows, through survival.entry;"
            " for dependent rows use survival.cluster in place of `id`."
        )
    table.refuse(
        column,
        (first_row != np.arange(table.n_rows)) & ~ids.missing(),
        lambda row: f"repeats the id on {table.line(first_row[row])}. {advice}",
    )


def _join(visits: Table, column: str, everyone: Identifiers, subjects_name: str) -> Integers:
    positions = read_identifiers(visits, column).positions_in(everyone.names)
    visits.refuse(
        column,
        positions < 0,
        f"is not a subject in {subjects_name}, such as {quoted(everyone.names[0])}. Ids are "
        "compared as text. Correct it, add the subject, or remove the row.",
    )
    return positions
