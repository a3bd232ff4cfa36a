"""What is to be read: which files, and which of their columns."""

from dataclasses import dataclass, replace
from pathlib import Path

from semimix_cli.data.files import read_table
from semimix_cli.data.follow_up import follow_up_columns
from semimix_cli.data.header import Wanted
from semimix_cli.data.layouts import answer_columns
from semimix_cli.data.log import Log
from semimix_cli.data.provenance import Coding, Source
from semimix_cli.data.table import Table
from semimix_cli.errors import InputError
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.words import ALWAYS_MISSING, columns_in


@dataclass(frozen=True)
class Request:
    spec: Spec
    base: Path
    data: str
    visits: str | None  # a separate table of answers
    coding: Coding | None = None  # that of a fit, when the data are new
    outcomes: bool = True

    @property
    def is_new(self) -> bool:
        return self.coding is not None

    @property
    def subject_columns(self) -> list[str]:
        """The columns that hold one value for a subject."""
        survival, response = self.spec.survival, self.spec.response
        names: list[str | None] = []
        if survival and self.outcomes:
            names += follow_up_columns(survival)
        if survival and self.spec.items and self.spec.items.time_origin == "entry":
            names.append(survival.entry)
        if survival and self.spec.items and self.spec.items.date:
            names.append(survival.start_date)
        if response and self.outcomes:
            names.append(response.column)
        names += columns_in(self.spec.subject_terms)
        if survival:
            names += survival.strata
        if survival and not self.is_new:
            names += [survival.cluster, survival.frequency_weights, survival.sampling_weights]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def item_covariates(self) -> list[str]:
        """Those that may be in either table: all but the visit time."""
        items = self.spec.items
        return [c for c in columns_in(items.covariates) if c != items.time_name] if items else []

    def read(self, log: Log) -> tuple[list[Table], list[Source]]:
        """The table of subjects, then that of visits if it is separate."""
        spec, items = self.spec, self.spec.items
        ids = [spec.id] if spec.id else []
        of_subjects, of_visits = [*spec.where], []
        if items:
            time = [items.time_name] if items.time_name and not items.wide else []
            of_visits = [*time, *answer_columns(items), *items.where]
        if self.visits is None:
            of_subjects += ids + of_visits
        if self.is_new and spec.survival and spec.takes_episodes:
            of_subjects += filter(None, [spec.survival.entry, spec.survival.time])
        requests = [("data", self.data, spec.sheet, self.subject_columns, of_subjects)]
        if self.visits and items:
            requests.append(("items.data", self.visits, items.sheet, [], of_visits))
        tables, sources = [], []
        for key, path, sheet, always, for_fitting in requests:
            required = [*(ids if self.visits else []), *always]
            wanted = Wanted(required + for_fitting, self.item_covariates)
            if self.is_new:
                wanted, sheet = Wanted(required, for_fitting + self.item_covariates), None
            try:
                table, source = read_table(key, path, self.base, wanted, sheet)
            except InputError as error:
                log.problems += error.problems
                continue
            missing, decimal = (
                (*ALWAYS_MISSING, *map(str.strip, spec.missing)),
                table.decimal or spec.decimal,
            )
            tables.append(replace(table, missing=missing, decimal=decimal, log=log))
            sources.append(source)
        log.stop_if_problems()
        return tables, sources
