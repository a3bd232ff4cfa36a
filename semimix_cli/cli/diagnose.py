"""`semimix diagnose`."""

from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.console import say
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument
from semimix_cli.limits import RESAMPLES
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.files import whole_file
from semimix_cli.output.status import FAILED_STATUSES
lazy from semimix_cli.api import jobs
lazy from semimix_cli.output.csv_text import write_csv
lazy from semimix_cli.workflow.diagnostics import direction_columns, score_columns


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def diagnose(
    job: Job,
    fit: FitArgument = None,
    resamples: Annotated[
        int | None,
        typer.Option(min=2, max=RESAMPLES, metavar="N", help="Add bootstrap standard errors."),
    ] = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Save each subject's efficient score and influence as CSV.",
        ),
    ] = None,
    direction: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="Save the least favourable direction as CSV."
        ),
    ] = None,
) -> Delivery:
    """Standard errors by every method, and checks of regularity."""
    # The direction comes first, so that a model without one is refused before anything is saved.
    offered = ((direction, direction_columns), (scores, score_columns))
    asked = [(path, columns) for path, columns in offered if path is not None]
    for path, _ in asked:
        job.writes(path)
    fitted = job.fitted(fit)
    for path, columns in asked:
        if fitted.result.status in FAILED_STATUSES:
            say(f"Warning: {path} is not written, as the fit has failed.")
            continue
        table = columns(fitted)
        with whole_file(path) as stream:
            write_csv(table, stream)
        job.tell(f"Saved {path}")
    return jobs.diagnose(fitted, job.name, job.runner, resamples)
