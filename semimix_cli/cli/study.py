"""`semimix study`."""

from typing import Annotated

import typer

from semimix_cli import limits
from semimix_cli.cli.ci import Method
from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import Level
from semimix_cli.cli.simulate import Seed, TruthArgument, size_option
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def study(
    job: Job,
    source: TruthArgument = None,
    draws: Annotated[
        int, typer.Option(min=1, max=limits.RESAMPLES, metavar="N", help="Data sets at each size.")
    ] = 500,
    n: Annotated[list[int] | None, size_option("Subjects in a data set. Repeatable.")] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A parameter or group to follow. Left out, the effects."),
    ] = None,
    se: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="A variance method for Wald intervals. Repeatable."),
    ] = None,
    method: Annotated[
        list[Method] | None,
        typer.Option(help="Intervals besides Wald's. Repeatable. Left out, profile."),
    ] = None,
    resamples: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="In each draw, for bootstrap and calibrated."),
    ] = None,
    level: Level = None,
    seed: Seed = None,
) -> Delivery:
    """Bias, coverage and power over many simulated data sets."""
    methods = [chosen.value for chosen in method or ()]
    return jobs.study(
        job.open_fit(source),
        job.runner,
        draws,
        n or (),
        param or (),
        se or (),
        methods,
        resamples,
        level,
        seed,
    )
