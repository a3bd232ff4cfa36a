"""From a spec and its files to the arrays that a model is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from semimix_cli.arrays import Integers
from semimix_cli.data import arrow
from semimix_cli.data.checks import obstacles
from semimix_cli.data.clocks import two_clocks, unit_warnings
from semimix_cli.data.dataset import Dataset, Design, Items, Response, Survival
from semimix_cli.data.design import Columns, choose_categories, code_design
from semimix_cli.data.follow_up import FollowUp
from semimix_cli.data.identifiers import Identifiers, renumbered
from semimix_cli.data.labels import in_order
from semimix_cli.data.log import Log
from semimix_cli.data.provenance import Coding, Provenance
from semimix_cli.data.request import Request
from semimix_cli.data.reversal import reversed_items
from semimix_cli.data.subject_values import SubjectValues, read_subject_values
from semimix_cli.data.subjects import find_subjects
from semimix_cli.data.suspects import check_lone_levels, check_unused_categorical
from semimix_cli.data.visits import Visits, read_visits
from semimix_cli.errors import InputError
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True)
class Loaded:
    dataset: Dataset
    provenance: Provenance
    notices: list[Notice]
    lines: Integers = field(repr=False)  # where each dataset row is in its file
    identifiers: Identifiers | None = field(repr=False, default=None)
    # The covariates before coding: of the dataset's rows, and of its visits.
    columns: Columns = field(repr=False, default_factory=dict)
    visit_columns: Columns = field(repr=False, default_factory=dict)

    @cached_property
    def ids(self) -> list[str]:
        """Each dataset row's id, or its line number when there is no id."""
        if self.identifiers is None:
            return list(map(str, self.lines.tolist()))
        return list(arrow.take(self.identifiers.names, self.identifiers.codes).to_pylist())


def load_data(spec: Spec, base: Path, fitted: Coding | None = None) -> Loaded:
    """Read and check the spec's tables, whose paths are relative to `base`.

    `fitted` is the coding of a saved fit of these very data, which are then not doubted again.
    """
    visits = spec.items.data if spec.items else None
    loaded = _load(Request(spec, base, spec.data, visits), fitted)
    pa.default_memory_pool().release_unused()  # the text of the tables, before the fit needs room
    faults, problems = list(obstacles(spec, loaded.dataset)), []
    if not faults and fitted is None:
        faults += [*reversed_items(spec, loaded.dataset), *two_clocks(spec, loaded.dataset)]
    for key, fault in faults:
        path = (visits if key.startswith("items") else None) or spec.data
        problems.append(f"{'standard input' if path == '-' else path}, {key}: {fault}")
    if problems:  # the rows that were left out may be the cause
        Log(problems + [entry.sentence for entry in loaded.provenance.left_out]).stop_if_problems()
    return loaded


def load_new_data(
    spec: Spec, coding: Coding, data: Path, visits: Path | None = None, outcomes: bool = False
) -> Loaded:
    """Read subjects to predict for, coded as those of a fit were.

    Times, events and responses are zero unless `outcomes` asks for them. Answers are optional;
    without `visits` they are looked for in `data`. A visit that has all its covariates is kept
    even with no answer.
    """
    if visits is not None and not (spec.items and spec.id):
        raise InputError(f"{visits}: a table of visits needs a fit with `items` and `id`.")
    visits_path = str(visits) if visits else None
    return _load(Request(spec, Path(), str(data), visits_path, coding, outcomes))


def _load(request: Request, fitted: Coding | None = None) -> Loaded:
    spec, coding = request.spec, request.coding or fitted
    log = Log(refuses_doubts=coding is None)
    tables, sources = request.read(log)
    if not request.is_new:
        check_unused_categorical(spec, tables, log)
    subjects = find_subjects(request, tables)
    values, selection = read_subject_values(request, subjects)
    visits = None
    if spec.items:
        visits = read_visits(request, spec.items, subjects, values.follow_up, selection.kept)
        if spec.survival is None and not request.is_new:
            n_visits = np.bincount(visits.subject, minlength=subjects.table.n_rows)
            selection.drop(n_visits == 0, "no usable answers")
    log.stop_if_problems()
    if not selection.kept.any():
        raise InputError(
            f"{subjects.table.name}: no row is left.", *(entry.sentence for entry in log.left_out)
        )
    rows = slice(None) if selection.kept.all() else np.flatnonzero(selection.kept)
    if visits and not isinstance(rows, slice):
        visits = replace(visits, subject=(np.cumsum(selection.kept) - 1)[visits.subject])
    lines, ids = subjects.table.lines[rows], subjects.ids
    ids = ids and Identifiers(ids.codes[rows], ids.names)
    values = values.take(rows)
    if coding is None:
        coding = _choose_coding(spec, values, visits)
        of_subjects, of_visits = values.covariates, visits.covariates if visits else {}
        check_lone_levels(spec, of_visits | of_subjects, coding, values.frequency, log)
        log.stop_if_problems()
    dataset = _assemble(spec, len(lines), values, visits, coding)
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
        n_events=_count_events(dataset),
        n_visits=len(visits.subject) if visits else None,
        n_answers=visits.n_answers if visits else None,
        left_out=log.left_out,
        coding=coding,
    )
    of_visits = visits.covariates if visits else {}
    return Loaded(dataset, provenance, log.notices, lines, ids, values.covariates, of_visits)


def _count_events(dataset: Dataset) -> int | None:
    if dataset.survival:
        return int(np.count_nonzero(dataset.survival.event))
    return int(dataset.response.outcome.sum()) if dataset.response else None


def _choose_coding(spec: Spec, values: SubjectValues, visits: Visits | None) -> Coding:
    columns = (visits.covariates if visits and len(visits.subject) else {}) | values.covariates
    strata = in_order(values.strata.used()) if values.strata else []
    categories = choose_categories(columns, spec.categorical)
    return Coding(categories=categories, strata=strata, interactions="margins")


def _assemble(
    spec: Spec, n_rows: int, values: SubjectValues, visits: Visits | None, coding: Coding
) -> Dataset:
    def coded(terms: list[str], by_class: Sequence[str] = (), strata: Sequence[str] = ()) -> Design:
        return code_design(values.covariates, terms, coding, n_rows, by_class, strata)

    survival = items = response = None
    if spec.survival:
        follow_up = values.follow_up or FollowUp(np.zeros(n_rows), np.zeros(n_rows, np.int64))
        right = follow_up.right
        if right is None and spec.survival.censoring == "interval":
            right = np.full(n_rows, np.inf)
        survival = Survival(
            censoring=spec.survival.censoring,
            time=follow_up.time,
            event=follow_up.event.astype(np.int64),
            design=coded(spec.survival.covariates, spec.survival.by_class, spec.survival.strata),
            right=right,
            entry=follow_up.entry,
            strata=values.strata.recoded(coding.strata).astype(np.int64) if values.strata else None,
            strata_names=tuple(coding.strata),
            causes=tuple(spec.survival.causes or ()),
        )
    if spec.items and visits:
        terms, by_class = spec.items.covariates, spec.items.by_class
        design = code_design(visits.covariates, terms, coding, len(visits.subject), by_class)
        subject = visits.subject.astype(np.int64)
        items = Items(subject, visits.scales, design, visits.time, visits.time_labels)
    if spec.response:
        outcome = np.zeros(n_rows) if values.outcome is None else values.outcome.astype(float)
        response = Response(outcome, coded(spec.response.covariates), coded(spec.response.smooth))
    return Dataset(
        n_rows=n_rows,
        membership=coded(spec.membership.covariates if spec.membership else []),
        survival=survival,
        items=items,
        response=response,
        frequency=values.frequency,
        sampling_weights=values.sampling_weights,
        cluster=None if values.cluster is None else renumbered(values.cluster),
    )
