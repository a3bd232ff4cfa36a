"""Everything that a row of subjects says, and which rows say enough to be used."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.covariates import Variable, is_missing, read_covariate
from semimix_cli.data.dataset import Rows
from semimix_cli.data.events import read_declared_events, read_plain_events
from semimix_cli.data.follow_up import (
    FollowUp,
    check_episodes,
    read_entries,
    read_follow_up,
    read_strata,
    read_weights,
)
from semimix_cli.data.identifiers import read_identifiers
from semimix_cli.data.labels import MISSING, Labels
from semimix_cli.data.log import Selection
from semimix_cli.data.request import Request
from semimix_cli.data.subjects import Subjects
from semimix_cli.data.table import Table
from semimix_cli.spec.schema import ResponseSpec
from semimix_cli.spec.words import columns_in


@dataclass
class SubjectValues:
    covariates: dict[str, Variable] = field(default_factory=dict)
    follow_up: FollowUp | None = None
    outcome: Integers | None = None
    strata: Labels | None = None
    cluster: Integers | None = None
    frequency: Floats | None = None
    sampling_weights: Floats | None = None

    def take(self, rows: Rows) -> SubjectValues:
        def taken(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: variable[rows] for name, variable in value.items()}
            if isinstance(value, SubjectValues | FollowUp):
                parts = {part.name: taken(getattr(value, part.name)) for part in fields(value)}
                return replace(value, **parts)
            return None if value is None else value[rows]

        return taken(self)


def read_subject_values(request: Request, subjects: Subjects) -> tuple[SubjectValues, Selection]:
    spec, table, ids = request.spec, subjects.table, subjects.ids
    unit = "rows" if ids and ids.repeat else "subjects"
    selection = Selection(table.log, unit, np.ones(table.n_rows, bool))
    values, survival = SubjectValues(), spec.survival
    if survival and request.outcomes:
        values.follow_up = read_follow_up(table, survival, spec.date_order, selection)
        if spec.id and ids and ids.repeat and spec.takes_episodes:
            check_episodes(table, spec.id, ids, values.follow_up)
    elif survival and survival.entry and survival.entry in table.columns:
        is_path = ids is not None and ids.repeat and spec.takes_episodes
        if is_path or survival.entry in request.subject_columns:
            values.follow_up = read_entries(table, survival, selection, with_ends=is_path)
        if is_path and spec.id and ids and values.follow_up:
            check_episodes(table, spec.id, ids, values.follow_up)
    if spec.response and request.outcomes:
        values.outcome = _read_outcome(table, spec.response)
        selection.drop(values.outcome == MISSING, f"missing {spec.response.column}")
    for name in columns_in(spec.subject_terms):
        values.covariates[name] = read_covariate(table, name, spec, request.coding)
        selection.drop(is_missing(values.covariates[name]), f"missing {name}")
    if survival and survival.strata:
        known = request.coding.strata if request.coding else None
        values.strata = read_strata(table, survival.strata, known, selection)
    if survival is None or request.is_new:
        return values, selection
    if survival.cluster:
        clusters = read_identifiers(table, survival.cluster)
        selection.drop(clusters.missing(table.missing), f"missing {survival.cluster}")
        values.cluster = clusters.codes
    if survival.frequency_weights:
        values.frequency = read_weights(table, survival.frequency_weights, True, selection)
    if survival.sampling_weights:
        values.sampling_weights = read_weights(table, survival.sampling_weights, False, selection)
    return values, selection


def _read_outcome(table: Table, response: ResponseSpec) -> Integers:
    if response.event_values is None:
        return read_plain_events(table, response.column, "response.event_values")
    events, others = response.event_values, response.other_values
    codes = read_declared_events(table, response.column, events, others, "response.other_values")
    return np.minimum(codes, 1)
