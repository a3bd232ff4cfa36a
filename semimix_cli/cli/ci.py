"""`semimix ci`."""

from enum import StrEnum
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import AsRatios, FitArgument, Level
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


class Method(StrEnum):
    profile = "profile"
    wald = "wald"
    bootstrap = "bootstrap"
    calibrated = "calibrated"


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def ci(
    job: Job,
    fit: FitArgument = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A parameter, a group such as delta1, or all. Repeatable. Left out, the effects.",
        ),
    ] = None,
    level: Level = None,
    method: Annotated[
        Method, typer.Option(help="profile is the likelihood-ratio interval.")
    ] = Method.profile,
    resamples: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="For bootstrap and calibrated; overrides inference.resamples."
        ),
    ] = None,
    ratios: AsRatios = False,
) -> Delivery:
    """Confidence intervals from a fit."""
    jobs.check_resamples(method.value, resamples)
    return jobs.ci(
        job.fitted(fit), job.name, job.runner, param or (), level, method.value, resamples, ratios
    )
