"""A commented spec drafted from the user's files. What cannot be known is left as a TODO."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from semimix_cli.data.request import TableGiven
from semimix_cli.data.spec_draft import (
    ENTRY_NAMES,
    ITEM_NAMES,
    SpecDraft,
    column_named,
    ids_repeat,
    possible_events,
    scalar,
    table_size,
)
from semimix_cli.data.survey import Survey, survey_file
from semimix_cli.errors import InputError
from semimix_cli.outcomes.registry import MODELS
from semimix_cli.spec.outcome import OutcomeSection, VisitsSection
from semimix_cli.words import listed, quoted, suggestion

_ID = (
    "usubjid|subjid|id",
    "(subject|patient|participant|pat|subj|record)_?(id|no|number)?|pid",
    "(?!.*(site|cent|study|trial|hosp|clinic|visit|arm)).*_id",
)


def starter_spec(
    files: Sequence[TableGiven], model: str | None = None, folder: Path = Path()
) -> str:
    """The spec for one table, or for subjects and visits in either order, to save in `folder`.

    With no table, it is a form to fill in.
    """
    if len(files) > 2:
        raise InputError("Give one table, or two: the subjects and their visits.")
    if model is not None and model not in MODELS:
        raise InputError(f"{quoted(model)} is not a model. {suggestion(model, MODELS)}")
    model = model if files else model or "joint"
    surveys = list(map(survey_file, files)) or _blank_surveys(str(model), folder)
    id_column = _shared_id(surveys)
    subjects, *visits = sorted(surveys, key=lambda survey: _rank(survey, id_column))
    draft = SpecDraft(folder, subjects, visits[0] if visits else None, id_column)
    model = model or _likely_model(draft)
    if visits and not _has_visits(model):
        raise InputError(f"Model {model} reads one table. Give one file, or use model joint.")
    chosen = "Columns were chosen by their names: check each" if files else "Name your files"
    draft.note(f"{chosen}, and settle every TODO.")
    draft.note("Then run `semimix check` on this file, and `semimix fit`.")
    draft.add("model", model, ", ".join(MODELS))
    if len(MODELS[model]) > 1:
        is_repeated = not files or ids_repeat(visits[0] if visits else subjects, id_column)
        draft.add(
            "classes", "1" if is_repeated else "2", "`semimix select` compares numbers of classes"
        )
    draft.add("data", draft.path(subjects.path), table_size(subjects, "subject"))
    if id_column or visits:
        draft.column("id", column_named(subjects, id_column), "the subject")
    if not _has_visits(model) or visits:
        _add_repeated_rows(draft)
    draft.indent = "  "
    for section in MODELS[model]:
        if not issubclass(section, VisitsSection) or section is _likely_section(draft, model):
            draft.lines.append(f"{section.name}:")
            section.load("starter", "suggest")(draft)
            if issubclass(section, VisitsSection):
                break
    for survey in (subjects, *visits):
        if unused := draft.unused(survey):
            draft.lines.append("")
            draft.note(f"Other columns of {survey.path.name}:")
            for column in unused:
                draft.note(f"  {column.name}: {column.description}")
    return "\n".join(draft.lines) + "\n"


def _add_repeated_rows(draft: SpecDraft) -> None:
    """For a table of subjects that has several rows for each."""
    subjects = draft.subjects
    if not ids_repeat(subjects, draft.id_column) or subjects.find(ENTRY_NAMES, kind="numbers"):
        return
    if endpoint := subjects.find(ITEM_NAMES + "|etype|endpoint"):
        choice = f"TODO: the one endpoint to fit, of {listed(endpoint.values)}"
        draft.add("where", f"{{{scalar(endpoint.name)}: []}}", choice)
    else:
        draft.note("TODO: the ids repeat. Choose a row for each with `where`; or, if the rows are")
        draft.note("at risk side by side, delete `id` and name its column as `survival.cluster`.")


def _has_visits(model: str) -> bool:
    return any(issubclass(section, VisitsSection) for section in MODELS[model])


def _blank_surveys(model: str, folder: Path) -> list[Survey]:
    names = ["subjects.csv", "visits.csv"] if _has_visits(model) else ["subjects.csv"]
    return [Survey(folder / name, 0, []) for name in names]


def _shared_id(surveys: list[Survey]) -> str | None:
    first, last = surveys[0], surveys[-1]
    shared = [column for column in first.columns if column_named(last, column.name)]
    column = Survey(first.path, first.n_rows, shared).find(*_ID)
    if column is None and first is not last:
        keys = (c for c in shared if not all(ids_repeat(survey, c.name) for survey in surveys))
        column = next(keys, None)
    return column.name if column else None


def _rank(survey: Survey, id_column: str | None) -> tuple[bool, bool, int]:
    """Lower for the likelier table of subjects."""
    return not possible_events(survey), ids_repeat(survey, id_column), survey.n_rows


def _likely_section(draft: SpecDraft, model: str) -> type[OutcomeSection]:
    """Of the model's sections at visits; the first where the files do not tell."""
    at_visits = (section for section in MODELS[model] if issubclass(section, VisitsSection))
    return max(at_visits, key=lambda section: section.load("starter", "plausibility")(draft))


def _holds_visits(draft: SpecDraft) -> bool:
    """Whether the one table repeats a subject at visits, and not for spells, eyes or endpoints."""
    subjects, varying = draft.subjects, draft.varying()
    if not ids_repeat(subjects, draft.id_column) or subjects.find(ENTRY_NAMES, kind="numbers"):
        return False
    return not any(event in varying.columns for event in possible_events(subjects))


def _likely_model(draft: SpecDraft) -> str:
    subjects, id_column = draft.subjects, draft.id_column
    if not (draft.visits or _holds_visits(draft)):
        return "cox"
    if possible_events(subjects) or subjects.find("left"):
        return "joint"
    ids = (column_named(survey, id_column) for survey in (subjects, draft.visits or subjects))
    section = _likely_section(replace(draft, used=list(filter(None, ids))), "joint")
    return next(model for model, sections in MODELS.items() if sections == (section,))
