"""`semimix select`."""

import re
from typing import Annotated

import typer

from semimix_cli import limits
from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import SpecArgument
from semimix_cli.errors import InputError
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs
lazy from semimix_cli.workflow.inputs import SpecInput


def _numbers(text: str) -> range:
    found = re.fullmatch(r"(?:([0-9]{1,3})-)?([0-9]{1,3})", text.strip())
    fewest, most = map(int, found.groups("1")) if found else (0, 0)
    if not 1 <= fewest <= most <= limits.CLASSES:
        raise InputError(
            f"--classes {text}: write a rising range such as 1-5, within 1-{limits.CLASSES}."
        )
    return range(fewest, most + 1)


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def select(
    job: Job,
    spec: SpecArgument,
    classes: Annotated[
        str, typer.Option(metavar="RANGE", help="The numbers to compare; 5 means 1-5.")
    ] = "1-4",
    bootstrap: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=limits.RESAMPLES,
            metavar="N",
            help="Test each number against one fewer, on this many simulated data sets.",
        ),
    ] = None,
) -> Delivery:
    """Compare numbers of classes."""

    def open_with(override: str) -> SpecInput:
        job.overrides = [*(job.overrides or ()), override]
        return job.spec(spec)

    return jobs.select(open_with, job.runner, _numbers(classes), bootstrap)
