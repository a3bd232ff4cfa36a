"""What a fit records about its data: the files, who was left out, and how columns were coded."""

from semimix_cli.records import Record
from semimix_cli.terms.design import Coding
from semimix_cli.words import counted


class Source(Record):
    """One data file."""

    key: str  # the spec key that names it: `data` or `items.data`
    path: str  # as the spec gives it; `-` for standard input
    absolute_path: str | None
    sha256: str
    n_rows: int


class Exclusion(Record):
    """Subjects, rows or visits that were left out for one reason."""

    unit: str  # subjects, rows or visits
    reason: str
    count: int

    @property
    def sentence(self) -> str:
        return f"Left out {counted(self.count, self.unit)}: {self.reason}."


class Provenance(Record):
    sources: list[Source]
    n_subjects_read: int
    n_subjects: int
    n_events: int | None
    n_visits: int | None
    n_answers: int | None
    n_measurements: int | None = None  # of markers
    left_out: list[Exclusion]
    coding: Coding
