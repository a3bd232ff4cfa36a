"""What a fit records about its data: the files, who was left out, and how columns were coded."""

import hashlib
from pathlib import Path

from semimix_cli.records import Record
from semimix_cli.terms.design import Coding
from semimix_cli.words import STDIN, STDIN_NAME, counted

FRAME = "<DataFrame>"  # the path of a table that was given in Python


def table_name(path: str) -> str:
    return {STDIN: STDIN_NAME, FRAME: "the table"}.get(path, path)


def hash_of(path: Path) -> str:
    """Of a file, or of the files in a folder that Parquet would read, with their names."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
    kept = (file for file in files if not any(part[0] in "._" for part in file.parts))
    return hashlib.sha256(
        repr([(f.as_posix(), hash_of(path / f)) for f in kept]).encode()
    ).hexdigest()


class Source(Record):
    """One table."""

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
