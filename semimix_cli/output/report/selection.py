"""The comparison of numbers of classes that `select` saved, as part of a report."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from semimix_cli.data.provenance import Provenance
from semimix_cli.errors import InputError
from semimix_cli.output.report.page import Block, Text
from semimix_cli.output.report.summary import warning_blocks
from semimix_cli.output.result import SCHEMA_VERSION, FitResult
from semimix_cli.output.selection import Selection, selection_tables

_REMEDY = "Make it with `semimix select SPEC -o FILE`, from the spec of this fit."


def read_selection(path: Path) -> Selection:
    try:
        selection = Selection.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValidationError:
        raise InputError(f"{path} is not the JSON of `semimix select`. {_REMEDY}") from None
    if selection.schema_version != SCHEMA_VERSION:
        raise InputError(f"{path} was written by another version of semimix. {_REMEDY}")
    return selection


def _identity(data: Provenance) -> object:
    hashes = {source.key: source.sha256 for source in data.sources}
    return hashes, data.n_subjects, data.n_events, data.n_answers


def check_selection(selection: Selection, result: FitResult, path: Path | str) -> None:
    if _identity(selection.data) != _identity(result.data):
        raise InputError(f"{path} compares classes on other data than the fit's. {_REMEDY}")
    if selection.model != result.model:
        raise InputError(
            f"{path} is for the {selection.model} model, but the fit is {result.model}. {_REMEDY}"
        )


def selection_blocks(selection: Selection, result: FitResult) -> Iterator[Block]:
    yield Text(
        "A lower criterion is better. BIC is the usual guide; a class that is very small, or a "
        "maximum that few starts reached, speaks against that number. The fit in this report has "
        f"{result.n_classes}."
    )
    same = [fit for fit in selection.fits if fit.classes == result.n_classes]
    is_comparable = (
        same and result.loglik is not None and result.loglik_kind == selection.loglik_kind
    )
    if is_comparable and abs(same[0].loglik - (result.loglik or 0)) > 0.01:
        yield Text(
            f"Warning: this fit's log-likelihood, {result.loglik:.2f}, is not that in the table. "
            "The comparison was made with another spec, or one of them stopped at a local maximum.",
            "warning",
        )
    yield from selection_tables(selection)
    yield from warning_blocks(selection.warnings, result)
