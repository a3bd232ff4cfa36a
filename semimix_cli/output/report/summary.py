"""The report's opening: what was fitted, whether to trust it, and what the checks found."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from semimix_cli.data.provenance import Source
from semimix_cli.output.fit_tables import header_table, verdicts_table
from semimix_cli.output.report.checks import Check
from semimix_cli.output.report.page import Block, Text
from semimix_cli.output.result import FitResult, Origin
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.records import Notice

_SPEC_CHANGED = (
    "The spec file has changed since this fit was made. The spec shown here is the fit's."
)


def _without_folders(notice: Notice, result: FitResult) -> str:
    """A report is sent to others, who should not learn where its files were kept."""
    if notice.code == "spec_changed":
        return _SPEC_CHANGED
    files: list[Origin | Source] = [result.origin, *result.data.sources]
    paths = [Path(p) for file in files for p in (file.path, file.absolute_path) if p]
    paths += [Path(result.origin.path).parent / source.path for source in result.data.sources]
    folders = {str(folder) for path in paths if path.is_absolute() for folder in path.parents[:-1]}
    message = notice.message
    for folder in sorted(folders, key=len, reverse=True):
        message = message.replace(folder + os.sep, "")
    return message


def warning_blocks(warnings: list[Notice], result: FitResult) -> list[Text]:
    messages = dict.fromkeys(_without_folders(notice, result) for notice in warnings)
    return [Text(f"Warning: {message}", "warning") for message in messages]


def summary_blocks(
    result: FitResult, warnings: list[Notice], checks: list[Check]
) -> Iterator[Block]:
    if result.status in FAILED_STATUSES:
        yield Text(
            f"This fit is {result.status.replace('_', ' ')}. Do not report its estimates: they are "
            "shown only to help find the cause, without intervals or checks.",
            "failure",
        )
    # The spec at the end holds what was set, and no paths.
    origin = result.origin.model_copy(update={"overrides": []})
    yield replace(header_table(result.model_copy(update={"origin": origin}), ""), title="")
    found = [check.result() for check in checks]
    if found:
        yield verdicts_table(found)
    yield from warning_blocks(warnings, result)
    if doubted := [check.title.lower() for check in found if check.flagged or check.borderline]:
        advice = "Read the residual checks below before you report the fit."
        yield Text(f"In doubt: {'; '.join(doubted)}. {advice}", "warning")

    elif not warnings:
        yield Text("The fit raised no warnings.")
