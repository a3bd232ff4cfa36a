"""`semimix predict`."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import FitArgument, Level
from semimix_cli.errors import InputError

if TYPE_CHECKING:
    from semimix_cli.workflow.fitted import Fitted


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
        typer.Option(metavar="S", help="Condition on survival to S, and on the visits up to S."),
    ] = None,
    by_class: Annotated[bool, typer.Option("--by-class", help="Each class as well.")] = False,
    what: Annotated[
        What | None, typer.Option(help="Left out, survival if the model has it.")
    ] = None,
    level: Level = None,
) -> Delivery:
    """Survival, cumulative incidence, response probabilities or markers."""
    horizons = sorted({_time("--times", word) for text in times or () for word in text.split(",")})
    start = None if given is None else _time("--given", given)
    if [fit, str(data), str(visits)].count("-") > 1:
        raise InputError("Standard input can hold only one of the fit, --data and --visits.")
    job.reads(*filter(None, [data, visits]))
    is_survival, own_visits = what in (None, What.survival), None
    if data is not None:
        result = job.result(fit)
    else:
        fitted = job.fitted(fit)
        result, (data, own_visits) = fitted.result, _own_files(fitted)
        if visits is None and (is_survival or start is not None):
            _check_visits_are_dated(fitted)

        if not horizons and is_survival:
            horizons = _quartiles(fitted, start or 0.0)

    from semimix_cli.prediction.question import Question
    from semimix_cli.workflow.forecast import forecast

    question = Question(data, visits or own_visits, what, tuple(horizons), start, by_class, level)
    found = forecast(result, question, job.runner)
    return Delivery(
        record=lambda: found.record(job.name),
        tables=lambda: found.tables(job.name, sys.stdout.isatty() or job.output is not None),
        csv=found.predictions.columns,
        warnings=found.warnings,
        status=result.status,
    )


def _own_files(fitted: Fitted) -> tuple[Path, dict[str, Path]]:
    sources = fitted.loaded.provenance.sources
    paths = {source.key: Path(source.absolute_path) for source in sources if source.absolute_path}
    if len(paths) < len(sources):
        raise InputError("Standard input can be read only once. Name the subjects with --data.")
    return paths.pop("data"), paths


def _check_visits_are_dated(fitted: Fitted) -> None:
    dataset = fitted.loaded.dataset
    if dataset.follow_up and any(v.numeric_time is None and v.repeat for v in dataset.visits):
        raise InputError(
            "The fitted visits have no numeric times, so a prediction from them would use later "
            "answers. Give only the visits made so far with --visits, or fit with their times."
        )


def _quartiles(fitted: Fitted, start: float) -> list[float]:
    """Of the follow-up times after `start`, rounded."""
    import numpy as np

    follow_up = fitted.loaded.dataset.follow_up
    if follow_up is None or not len(later := follow_up.time[follow_up.time > start]):
        return []
    rounded = {float(f"{time:.2g}") for time in np.quantile(later, [0.25, 0.5, 0.75])}
    return sorted(time for time in rounded if time > start)


def _time(option: str, word: str) -> float:
    try:
        time = float(word)
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise InputError(f"{option}: {word!r} is not a time. Give a number from 0 up, such as 2.5.")
    return time
