"""What is to be read: which files, and which of their columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from semimix_cli.data.files import read_frame, read_table
from semimix_cli.data.header import Wanted
from semimix_cli.data.layouts import DERIVATION, visit_columns
from semimix_cli.data.log import Log
from semimix_cli.data.provenance import Source
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding
from semimix_cli.terms.term import columns_in

type TableGiven = Path | pd.DataFrame
type Frames = Mapping[str, pd.DataFrame]  # by the key that would name their files


@dataclass(frozen=True)
class Request:
    spec: Spec
    base: Path
    paths: dict[str, str]  # as in `Spec.paths`
    coding: Coding | None = None  # that of a fit, when the data are new
    outcomes: bool = True
    frames: Frames = field(default_factory=dict)  # in place of those paths
    others: tuple[str, ...] = ()  # columns of subjects that the spec does not use

    @property
    def is_new(self) -> bool:
        return self.coding is not None

    def has_own_table(self, section: VisitsSection) -> bool:
        return f"{section.name}.data" in self.paths

    @property
    def subject_columns(self) -> list[str]:
        """The columns that hold one value for a subject."""
        spec, follow_up, sampling = self.spec, self.spec.follow_up, self.spec.sampling
        names: list[str | None] = []
        if self.outcomes:
            names += chain(*(section.subject_columns for section in spec.outcomes))
        if follow_up and any(section.time_origin == "entry" for section in spec.visits):
            names.append(follow_up.entry)
        if follow_up and any(section.date for section in spec.visits):
            names.append(follow_up.start_date)
        names += [*columns_in(spec.subject_terms), *sampling.strata, *self.others]
        if self.outcomes:
            names += [sampling.cluster, sampling.frequency_weights, sampling.sampling_weights]
        return list(dict.fromkeys(filter(None, names)))

    def _wanted(self) -> Iterator[tuple[str, str | None, list[str], list[str]]]:
        """Each table's key and sheet, the columns that it needs, and those that a fit needs."""
        spec, ids = self.spec, [self.spec.id] if self.spec.id else []
        for_fitting = [*spec.where, *ids]
        for section in spec.visits:
            if not self.has_own_table(section):
                for_fitting += visit_columns(section)
        if self.is_new and spec.follow_up and spec.takes_episodes:
            for_fitting += filter(None, [spec.follow_up.entry, spec.follow_up.time])
        joined = ids if len(self.paths) > 1 else []
        yield "data", spec.sheet, joined + self.subject_columns, for_fitting
        for section in filter(self.has_own_table, spec.visits):
            yield f"{section.name}.data", section.sheet, ids, visit_columns(section)

    def read(self, log: Log) -> tuple[dict[str, Table], list[Source]]:
        """The tables by their key, and what a fit records of them."""
        spec, tables, sources = self.spec, {}, []
        in_either = [column for section in spec.visits for column in section.covariate_columns]
        unit = spec.follow_up.time_unit if spec.follow_up else None
        derived = [DERIVATION] if any(section.item for section in spec.visits) else []
        for key, sheet, required, for_fitting in self._wanted():
            wanted = Wanted(list(dict.fromkeys(required + for_fitting)), in_either + derived)
            if self.is_new:
                wanted, sheet = Wanted(required, for_fitting + in_either + derived), None
            try:
                if key in self.frames:
                    table, source = read_frame(key, self.frames[key], wanted)
                else:
                    table, source = read_table(key, self.paths[key], self.base, wanted, sheet)
            except InputError as error:
                log.problems += error.problems
                continue
            tables[key] = replace(
                table.with_missing(spec.missing), decimal=spec.decimal, time_unit=unit, log=log
            )
            sources.append(source)
        log.stop_if_problems()
        return tables, sources
