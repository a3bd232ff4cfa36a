"""The report's estimands, in words."""

from collections.abc import Iterator
from dataclasses import replace

from semimix_cli.output.estimate_tables import estimates_table
from semimix_cli.output.report.page import Block, Text
from semimix_cli.output.result import FitResult
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.output.table import Column
from semimix_cli.spec.estimands import ESTIMANDS

_STANDARDISED = (
    "Survival, incidence, times and means are standardised: every subject is given each level in "
    "turn, and the model's predictions are averaged over them."
)


def estimand_blocks(result: FitResult) -> Iterator[Block]:
    """None of a failed fit."""
    own = {name: found for name, found in result.parameters.items() if found.part == ESTIMANDS}
    if not own or result.status in FAILED_STATUSES:
        return
    table = estimates_table(result, list(own), "")
    rows = [
        [found.meaning or name, *row[1:]]
        for (name, found), row in zip(own.items(), table.rows, strict=True)
    ]
    notes = [_STANDARDISED] if any(found.meaning for found in own.values()) else []
    yield replace(
        table,
        columns=[Column("Estimand"), *table.columns[1:]],
        rows=rows,
        notes=[*notes, *table.notes],
    )
    if result.warnings:
        yield Text(
            "The fit has warnings. Read the summary below before you report these.", "warning"
        )
