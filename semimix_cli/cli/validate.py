"""`semimix validate`."""

from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument, Level, Visits, times_in
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs
lazy from semimix_cli.workflow.validation import Trial


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def validate(
    job: Job,
    fit: FitArgument = None,
    horizons: Annotated[
        list[str] | None,
        typer.Option(metavar="H,H,...", help="How far after each landmark to predict, as 1,3."),
    ] = None,
    landmarks: Annotated[
        list[str] | None,
        typer.Option(metavar="S,S,...", help="The times to predict from. Left out, 0."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="Other subjects. Left out, it cross-validates."
        ),
    ] = None,
    visits: Visits = None,
    folds: Annotated[int | None, typer.Option(min=2, metavar="N", help="Left out, 10.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="S", help="Of the folds. Left out, fit.seed.")
    ] = None,
    level: Level = None,
) -> Delivery:
    """How well a fit predicts events: AUC, Brier score and calibration."""
    times = times_in("--landmarks", landmarks) or (0.0,), times_in("--horizons", horizons)
    trial = Trial(*times, data, visits, folds, seed, level)
    job.reads_tables(fit, data, visits)
    return jobs.validate(job.fitted(fit), job.name, job.runner, trial)
