"""`semimix predict`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument, Level, Visits, times_in
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs
lazy from semimix_cli.prediction.question import Question


class What(StrEnum):
    survival = "survival"
    responses = "responses"
    markers = "markers"


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def predict(
    job: Job,
    fit: FitArgument = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="The subjects; - is standard input. Left out, those of the fit.",
        ),
    ] = None,
    visits: Visits = None,
    times: Annotated[
        list[str] | None,
        typer.Option(metavar="T,T,...", help="Times from the start of follow-up, as 1,2,5."),
    ] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(
            metavar="S,S,...", help="Condition on survival to S, and on the visits up to S."
        ),
    ] = None,
    by_class: Annotated[bool, typer.Option("--by-class", help="Each class as well.")] = False,
    what: Annotated[
        What | None, typer.Option(help="Left out, survival if the model has it.")
    ] = None,
    level: Level = None,
) -> Delivery:
    """Survival, cumulative incidence, response probabilities or markers."""
    horizons, starts = times_in("--times", times), times_in("--given", given)
    job.reads_tables(fit, data, visits)
    source = job.fitted(fit) if data is None else job.result(fit)
    question = Question(data, visits, what, horizons, None, by_class, level)
    abridged = sys.stdout.isatty() or job.output is not None
    return jobs.predict(source, job.name, job.runner, question, starts, abridged)
