"""A commented spec drafted from the user's files. What cannot be known is left as a TODO."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from semimix_cli.data.events import may_be_reversed
from semimix_cli.data.labels import in_order
from semimix_cli.data.survey import Column, Survey, survey_file
from semimix_cli.errors import InputError
from semimix_cli.spec.rules import SECTIONS
from semimix_cli.spec.schema import ModelName
from semimix_cli.spec.words import fold, listed, quoted, suggestion

_ID = (
    "usubjid|subjid|id",
    "(subject|patient|participant|pat|subj|record)_?(id|no|number)?",
    ".*_id",
)
_TIME = ("time|futime|aval|stop|os|pfs", ".*(time|days|weeks|months|years|follow_?up).*")
_EVENT = ("event|status|cnsr|dead|death|died", ".*(event|status|death|dead|died|cens).*")
_VISIT = ("visit_?time|ady|avisitn", ".*(time|day|week|month|year).*", ".*(visit|wave|cycle).*")
_MOST_ITEM_LEVELS = 11


def starter_spec(files: Sequence[Path], model: str | None = None, folder: Path = Path()) -> str:
    """The spec for one table, or for subjects and visits in either order, to save in `folder`.

    With no table, it is a form to fill in.
    """
    if len(files) > 2:
        raise InputError("Give one table, or two: the subjects and their visits.")
    if model is not None and model not in get_args(ModelName):
        raise InputError(f"{quoted(model)} is not a model. {suggestion(model, SECTIONS)}")
    model = model if files else model or "joint"
    surveys = list(map(survey_file, files)) or _blank_surveys(str(model), folder)
    id_column = _shared_id(surveys)
    subjects, *visits = sorted(surveys, key=lambda survey: _rank(survey, id_column))
    model = model or _likely_model(subjects, bool(visits), id_column)
    sections = SECTIONS[model]
    if visits and "items" not in sections:
        raise InputError(f"Model {model} reads one table. Give one file, or use model joint.")
    draft = _Draft(folder)
    chosen = "Columns were chosen by their names: check each" if files else "Name your files"
    draft.note(f"{chosen}, and settle every TODO.")
    draft.note("Then run `semimix check` on this file, and `semimix fit`.")
    draft.add("model", model, ", ".join(SECTIONS))
    if model == "joint":
        draft.add("classes", "2", "`semimix select` compares numbers of classes")
    draft.add("data", draft.path(subjects.path), _size(subjects, "subject"))
    if id_column or visits:
        draft.column("id", _named(subjects, id_column), "the subject")
    draft.indent = "  "
    if "survival" in sections:
        _survival(draft, subjects)
    if "items" in sections:
        _items(draft, visits[0] if visits else subjects, bool(visits), id_column)
    if "response" in sections:
        _response(draft, subjects)
    for survey in (subjects, *visits):
        if unused := draft.unused(survey):
            draft.lines.append("")
            draft.note(f"Other columns of {survey.path.name}:")
            for column in unused:
                draft.note(f"  {column.name}: {column.description}")
    return "\n".join(draft.lines) + "\n"


@dataclass
class _Draft:
    folder: Path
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
            self.add(key, _scalar(column.name), f"{meaning}: {column.description}")

    def path(self, path: Path) -> str:
        return _scalar(str(path) if str(path) == "-" else os.path.relpath(path, self.folder))

    def unused(self, survey: Survey) -> list[Column]:
        return [column for column in survey.columns if column not in self.used]

    def rest(self, survey: Survey) -> Survey:
        return Survey(survey.path, survey.n_rows, self.unused(survey))


def _blank_surveys(model: str, folder: Path) -> list[Survey]:
    names = ["subjects.csv", "visits.csv"] if "items" in SECTIONS[model] else ["subjects.csv"]
    return [Survey(folder / name, 0, []) for name in names]


def _size(survey: Survey, unit: str) -> str:
    return f"{survey.n_rows:,} rows" if survey.columns else f"TODO: the table with a row per {unit}"


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./-]*", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _flow(values: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, values))}]"


def _named(survey: Survey, name: str | None) -> Column | None:
    return next((c for c in survey.columns if name and fold(c.name) == fold(name)), None)


def _shared_id(surveys: list[Survey]) -> str | None:
    first, last = surveys[0], surveys[-1]
    shared = [column for column in first.columns if _named(last, column.name)]
    column = Survey(first.path, first.n_rows, shared).find(*_ID)
    column = column or (shared[0] if shared and first is not last else None)
    return column.name if column else None


def _ids_repeat(survey: Survey, id_column: str | None) -> bool:
    column = _named(survey, id_column)
    return column is not None and column.n_distinct < survey.n_rows


def _rank(survey: Survey, id_column: str | None) -> tuple[bool, bool, int]:
    """Lower for the likelier table of subjects."""
    return survey.find(*_EVENT) is None, _ids_repeat(survey, id_column), survey.n_rows


def _likely_model(subjects: Survey, has_visits: bool, id_column: str | None) -> str:
    has_entry = subjects.find("entry|t?start", kind="numbers")
    has_items = has_visits or (_ids_repeat(subjects, id_column) and not has_entry)
    if subjects.find(*_EVENT) or subjects.find("left"):
        return "joint" if has_items else "cox"
    return "stereotype" if has_items else "cox"


def _survival(draft: _Draft, subjects: Survey) -> None:
    draft.lines.append("survival:")
    left, right = subjects.find("left|lower"), subjects.find("right|upper")
    if left and right:
        draft.add("censoring", "interval", "the event lies in (left, right]")
        draft.column("left", left, "the last time without the event")
        draft.column("right", right, "the first time with it")
    else:
        event = subjects.find(*_EVENT)
        times = [
            c for c in draft.unused(subjects) if c is not event and not c.is_named(".*visit.*")
        ]
        time = Survey(subjects.path, subjects.n_rows, times).find(*_TIME, kind="numbers")
        dates = [column for column in subjects.columns if column.kind == "dates"]
        if time is None and len(dates) >= 2:
            draft.column("start_date", dates[-2], "the start of follow-up")
            draft.column("end_date", dates[-1], "the end of follow-up")
        else:
            draft.column("time", time, "follow-up time")
        if entry := subjects.find("entry|t?start", kind="numbers"):
            draft.column("entry", entry, "entry time")
        draft.column("event", event, "the event")
        if event and not (event.is_yes_or_no and not may_be_reversed(event.name)):
            draft.add("event_values", "[]", f"TODO: which of {listed(event.values)} mean an event")
            draft.add("# censored_values", "[]", "and which mean none")
        elif event:
            draft.lines[-1] += "; 1, true or yes is read as an event"
    draft.add("covariates", "[]", "any other columns; a:b is an interaction")


def _items(draft: _Draft, visits: Survey, is_separate: bool, id_column: str | None) -> None:
    draft.lines.append("items:")
    if is_separate:
        draft.add("data", draft.path(visits.path), _size(visits, "subject and visit"))
        draft.used += filter(None, [_named(visits, id_column)])
    if _ids_repeat(visits, id_column) or not visits.columns:
        draft.column("time", draft.rest(visits).find(*_VISIT), "the visit")
    item, answer = visits.find("paramcd|qstestcd|item"), visits.find("aval|qsstresn|answer")
    if item and answer:
        draft.column("item", item, "the item's name")
        draft.column("answer", answer, "the answer")
        draft.add("columns", _flow(item.values), "TODO: keep the items that share the levels")
        draft.add("levels", _flow(answer.values), "lowest to highest")
        return
    ordinal = [c for c in draft.unused(visits) if 2 <= len(c.values) <= _MOST_ITEM_LEVELS]
    if not is_separate:  # numbered names tell items from covariates such as the arm
        ordinal = [column for column in ordinal if column.is_named(r".*\d")] or ordinal
    commonest = Counter(tuple(column.values) for column in ordinal).most_common(1)
    levels = set(commonest[0][0]) if commonest else set()
    items = [column for column in ordinal if set(column.values) <= levels]
    draft.used += items
    advice = "the items; `scales` takes groups with different levels"
    draft.add("columns", _flow(c.name for c in items), advice if items else "TODO: the items")
    if items and items[0].kind == "numbers":
        draft.add("levels", _flow(in_order(levels)), "lowest to highest")
    else:
        seen = f": {listed(in_order(levels))}" if levels else ""
        draft.add("levels", "[]", f"TODO: the answers in order{seen}")


def _response(draft: _Draft, subjects: Survey) -> None:
    draft.lines.append("response:")
    outcome = subjects.find("y|outcome|response", *_EVENT)
    draft.column("column", outcome, "the yes-or-no outcome")
    if outcome and not outcome.is_yes_or_no:
        draft.add("event_values", "[]", f"TODO: which of {listed(outcome.values)} mean yes")
    draft.add("covariates", "[]", "columns with a linear effect")
    draft.add("smooth", "[]", "TODO: numeric columns with a smooth effect")
