"""From a spec and its files to the arrays that a model is fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from semimix_cli.arrays import Rows, taken
from semimix_cli.data.categories import choose_categories
from semimix_cli.data.clocks import two_clocks, unit_warnings
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.covariates import Variable, read_covariate
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.identifiers import Identifiers, renumbered
from semimix_cli.data.loaded import Loaded
from semimix_cli.data.log import Log
from semimix_cli.data.observed import Visits
from semimix_cli.data.provenance import FRAME, Provenance, table_name
from semimix_cli.data.reading import Reading
from semimix_cli.data.request import Frames, Request, TableGiven
from semimix_cli.data.subjects import find_subjects
from semimix_cli.data.suspects import check_lone_levels, check_unused_categorical
from semimix_cli.errors import InputError
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding, knots_for
from semimix_cli.terms.labels import in_order
from semimix_cli.words import STDIN


def load_data(
    spec: Spec, base: Path, fitted: Coding | None = None, frames: Frames | None = None
) -> Loaded:
    """Read and check the spec's tables, whose paths are relative to `base`.

    `fitted` is the coding of a saved fit of these very data, which are then not doubted again.
    """
    loaded = _load(Request(spec, base, spec.paths, frames=frames or {}), fitted)
    if (pool := pa.default_memory_pool()).backend_name != "system":
        pool.release_unused()  # the tables' text was there, and NumPy cannot reuse that room
    faults, problems = list(loaded.dataset.obstacles(spec)), []
    if not faults and fitted is None:
        faults += chain(*(outcome.doubts(spec) for outcome in loaded.dataset.outcomes))
        faults += two_clocks(spec, loaded.dataset)
    for key, fault in faults:
        path = spec.paths.get(f"{key.partition('.')[0]}.data", spec.data)
        problems.append(f"{table_name(path)}, {key}: {fault}")
    if problems:  # the rows that were left out may be the cause
        Log(problems + [entry.sentence for entry in loaded.provenance.left_out]).stop_if_problems()
    return loaded


def load_new_data(
    spec: Spec,
    coding: Coding,
    data: TableGiven,
    visits: TableGiven | Mapping[str, TableGiven] | None = None,
    outcomes: bool = False,
) -> Loaded:
    """Read subjects to predict for, coded as those of a fit were.

    Outcomes are zero unless `outcomes` asks for them. Answers are optional;
    without `visits` they are looked for in `data`. A visit that has all its covariates is kept
    even with no answer.
    """
    if isinstance(visits, Path | pd.DataFrame):
        if not (spec.visits and spec.id):
            raise InputError("--visits: a table of visits needs a fit with visits and `id`.")
        visits = {f"{section.name}.data": visits for section in spec.visits}
    given = {"data": data, **(visits or {})}
    frames = {key: table for key, table in given.items() if isinstance(table, pd.DataFrame)}
    paths = {key: FRAME if key in frames else str(table) for key, table in given.items()}
    return _load(Request(spec, Path(), paths, coding, outcomes, frames))


def load_columns(spec: Spec, loaded: Loaded, names: Sequence[str]) -> dict[str, Variable]:
    """Further columns of the subjects that were loaded. A missing value leaves nobody out."""
    old = next(source for source in loaded.provenance.sources if source.key == "data")
    paths = {"data": old.absolute_path or old.path}
    spec = spec.setting(dict.fromkeys(section.name for section in spec.visits if section.data))
    if old.path == STDIN:
        raise InputError("Standard input can be read only once. Put the data in a file.")
    request, log = Request(spec, Path(), paths, frames=loaded.frames, others=tuple(names)), Log()
    tables, [new] = request.read(log)
    if old.absolute_path and old.sha256 != new.sha256:
        raise InputError(f"{old.path} has changed since it was fitted. Fit again.")
    table = find_subjects(request, tables).table
    table = table.take(np.searchsorted(table.lines, loaded.lines))
    columns = {name: read_covariate(table, name, spec, None) for name in names}
    log.stop_if_problems()
    return columns


def _load(request: Request, fitted: Coding | None = None) -> Loaded:
    spec, coding = request.spec, request.coding or fitted
    log = Log(refuses_doubts=coding is None)
    tables, sources = request.read(log)
    if not request.is_new:
        check_unused_categorical(spec, tables.values(), log)
    subjects = find_subjects(request, tables)
    reading = Reading(request, subjects)
    log.stop_if_problems()
    kept, outcomes = reading.selection.kept, reading.outcomes
    if not kept.any():
        raise InputError(
            f"{subjects.table.name}: no row is left.", *(entry.sentence for entry in log.left_out)
        )
    rows: Rows = slice(None)
    if not kept.all():
        rows = np.flatnonzero(kept)
        outcomes = [outcome.take(rows) for outcome in outcomes]
    lines, ids = subjects.table.lines[rows], subjects.ids
    ids = ids and Identifiers(ids.codes[rows], ids.names)
    cohort = _cohort(reading, rows, len(lines), coding)
    dataset = Dataset.assembled(spec, cohort, outcomes)
    if log.refuses_doubts:
        log.notices += unit_warnings(spec, dataset)
    n_subjects = len(lines)
    if ids and subjects.ids and subjects.ids.repeat:
        subject = renumbered(ids.codes)
        n_subjects = int(subject.max()) + 1
        log.leave_out(len(ids.names) - n_subjects, "subjects", "all their rows are left out")
        dataset = replace(dataset, subject=subject if n_subjects < len(lines) else None)
    provenance = Provenance(
        sources=sources,
        n_subjects_read=subjects.n_read,
        n_subjects=n_subjects,
        n_events=dataset.n_events,
        n_visits=dataset.n_visits,
        **{"n_answers": None} | dataset.value_counts,
        left_out=log.left_out,
        coding=cohort.coding,
    )
    return Loaded(dataset, cohort, provenance, log.notices, lines, ids, request.frames)


def _cohort(reading: Reading, rows: Rows, n_rows: int, coding: Coding | None) -> Cohort:
    """Of the rows in use. Without the `coding` of a fit, these rows decide it."""
    spec, log = reading.request.spec, reading.selection.log
    columns = {name: variable[rows] for name, variable in reading.covariates.items()}
    strata, frequency = reading.strata and reading.strata[rows], taken(reading.frequency, rows)
    if coding is None:
        visited = (each for each in reading.outcomes if isinstance(each, Visits))
        of_visits = {
            name: column
            for visits in visited
            for name, column in reading.visit_columns[visits.name].items()
            if len(visits.subject)
        }
        only_of_visits = {name: c for name, c in of_visits.items() if name not in columns}
        coding = Coding(
            categories=choose_categories(of_visits | columns, spec.categorical),
            strata=in_order(strata.used()) if strata else [],
            knots=knots_for(spec.terms, only_of_visits) | knots_for(spec.terms, columns, frequency),
            interactions="margins",
        )

        check_lone_levels(spec, only_of_visits, coding, None, log)
        check_lone_levels(spec, columns, coding, frequency, log)
        log.stop_if_problems()
    return Cohort(
        n_rows,
        columns,
        coding,
        strata.recoded(coding.strata).astype(np.int64) if strata else None,
        None if reading.cluster is None else renumbered(reading.cluster[rows]),
        frequency,
        taken(reading.sampling_weights, rows),
        visit_columns=reading.visit_columns,
    )
