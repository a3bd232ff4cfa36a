"""`semimix predict`."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import FitArgument, Level
from semimix_cli.errors import InputError


class What(StrEnum):
    survival = "survival"
    responses = "responses"


@command(FORMAT_OPTIONS, SPEC_OPTIONS)
def predict(
    job: Job,
    data: Annotated[
        Path,
        typer.Option(metavar="FILE", readable=False, help="The subjects; - is standard input."),
    ],
    fit: FitArgument = None,
    visits: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Their visits, if not in --data."),
    ] = None,
    times: Annotated[
        list[str] | None,
        typer.Option(metavar="T,T,...", help="Times from the start of follow-up, as 1,2,5."),
    ] = None,
    given: Annotated[
        str | None,
        typer.Option(metavar="S", help="Condition on survival to S, and on the answers up to S."),
    ] = None,
    by_class: Annotated[bool, typer.Option("--by-class", help="Each class as well.")] = False,
    what: Annotated[
        What | None, typer.Option(help="Left out, survival if the model has it.")
    ] = None,
    level: Level = None,
) -> Delivery:
    """Survival, cumulative incidence or response probabilities for new subjects."""
    horizons = sorted({_time("--times", word) for text in times or () for word in text.split(",")})
    start = None if given is None else _time("--given", given)
    if [fit, str(data), str(visits)].count("-") > 1:
        raise InputError("Standard input can hold only one of the fit, --data and --visits.")
    job.reads(data, *filter(None, [visits]))
    result = job.result(fit)

    from semimix_cli.workflow.predictions.forecast import forecast
    from semimix_cli.workflow.predictions.question import Question

    question = Question(data, visits, what, tuple(horizons), start, by_class, level)
    found = forecast(result, question, job.runner)
    return Delivery(
        record=lambda: found.record(job.name),
        tables=lambda: found.tables(job.name, sys.stdout.isatty() or job.output is not None),
        csv=found.predictions.columns,
        warnings=found.warnings,
        status=result.status,
    )


def _time(option: str, word: str) -> float:
    try:
        time = float(word)
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise InputError(f"{option}: {word!r} is not a time. Give a number from 0 up, such as 2.5.")
    return time
