"""The lines of a commented spec, as `init` writes it from the user's files."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from semimix_cli.data.provenance import FRAME
from semimix_cli.data.survey import Column, Survey
from semimix_cli.words import fold, listed

EVENT_NAMES = (
    "event|status|cnsr",
    "dead|death|died",
    ".*(event|death|dead|died|cens).*|(fu|follow_?up|vital|surv.*|os|[pder]fs)_?stat(us)?",
)
ENTRY_NAMES = "entry|t?start"
ITEM_NAMES = "paramcd|qstestcd|lbtestcd|item"
VISIT_NAMES = (
    "visit_?time|ady|qsdy|lbdy",
    "avisitn",
    ".*(time|day|week|month|year).*",
    ".*(visit|wave|cycle).*",
)
VALUE_NAMES = ("aval|qsstresn|lbstresn|answer",)  # in a table with a row for each value
MOST_ITEM_LEVELS = 11
_VISITS_FOR_A_SLOPE = 2.5  # rows a subject, on average


@dataclass
class SpecDraft:
    folder: Path
    subjects: Survey
    visits: Survey | None  # a table of their own
    id_column: str | None
    lines: list[str] = field(default_factory=list)
    used: list[Column] = field(default_factory=list)
    indent: str = ""

    def note(self, text: str) -> None:
        self.lines.append(_comment(text))

    def add(self, key: str, value: str, comment: str) -> None:
        self.lines.append(f"{self.indent}{key}: {value}".ljust(30) + "  " + _comment(comment))

    def column(self, key: str, column: Column | None, meaning: str) -> None:
        if column is None:
            self.add(key, "", f"TODO: the column of {meaning}")
        else:
            self.used.append(column)
            self.add(key, scalar(column.name), f"{meaning}: {column.description}")

    def choose(self, key: str, candidates: list[Column], meaning: str) -> Column | None:
        """The column if there is just one candidate, and otherwise a TODO that lists them."""
        column = candidates[0] if len(candidates) == 1 else None
        perhaps = f", perhaps {listed(c.name for c in candidates)}" if len(candidates) > 1 else ""
        self.column(key, column, meaning + perhaps)
        return column

    def varying(self) -> Survey:
        """The unused columns of the visits, less any that are the same at each of a subject's."""
        visits = self.rest(self.visits or self.subjects)
        ids = column_named(self.visits or self.subjects, self.id_column)
        if ids is None or ids.n_distinct == visits.n_rows:
            return visits.only(lambda column: column is not ids)
        return visits.only(lambda column: column.varies_within(ids))

    def add_visits(self, moved: str) -> bool:
        """The keys that every outcome at visits has. True for a table with a row for each value."""
        visits = self.visits or self.subjects
        ids = column_named(visits, self.id_column)
        if self.visits:
            self.add("data", self.path(visits.path), table_size(visits, "subject and visit"))
            self.used += filter(None, [ids])
        if ids_repeat(visits, self.id_column) or not visits.columns:
            self.column("time", time := self.varying().find(*VISIT_NAMES), "the visit")
            clock = [time.name] if time and time.kind == "numbers" else []
            is_long = ids and visits.n_rows >= _VISITS_FOR_A_SLOPE * ids.n_distinct
            self.add("covariates", flow_list(clock), f"what shifts {moved}; a:b is an interaction")
            random = flow_list(["intercept", *(clock if is_long else [])])
            self.add("random", random, "what differs from subject to subject; or none")
        item, value = visits.find(ITEM_NAMES), visits.find(*VALUE_NAMES)
        if item and value:
            self.column("item", item, "the item's name")
            self.column("answer", value, "the answer")
        return bool(item and value)

    def path(self, path: Path) -> str:
        if str(path) in ("-", FRAME):
            return scalar(str(path))
        try:
            return scalar(Path(os.path.relpath(path, self.folder)).as_posix())
        except ValueError:  # on another drive
            return scalar(path.absolute().as_posix())

    def unused(self, survey: Survey) -> list[Column]:
        return [column for column in survey.columns if column not in self.used]

    def rest(self, survey: Survey) -> Survey:
        return Survey(survey.path, survey.n_rows, self.unused(survey))


def table_size(survey: Survey, unit: str) -> str:
    return f"{survey.n_rows:,} rows" if survey.columns else f"TODO: the table with a row per {unit}"


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def scalar(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./-]*", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def flow_list(values: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, values))}]"


def column_named(survey: Survey, name: str | None) -> Column | None:
    return next((c for c in survey.columns if name and fold(c.name) == fold(name)), None)


def possible_events(survey: Survey) -> list[Column]:
    return survey.only(lambda c: 0 < len(c.values) <= MOST_ITEM_LEVELS).named(*EVENT_NAMES)


def ids_repeat(survey: Survey, id_column: str | None) -> bool:
    column = column_named(survey, id_column)
    return column is not None and column.n_distinct < survey.n_rows
