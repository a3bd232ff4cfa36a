"""`semimix profile`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument, Level
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs
lazy from semimix_cli.output.figures.base import format_of, save_figure

_NARROWEST = 40  # characters, of the picture in text
_WIDEST = 80


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def profile(
    job: Job,
    fit: FitArgument = None,
    *,
    param: Annotated[
        list[str],
        typer.Option(metavar="NAME", help="The parameter. Give two for their joint region."),
    ],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Save the picture: svg, png or pdf."),
    ] = None,
    level: Level = None,
    points: Annotated[
        int | None,
        typer.Option(
            min=5, max=501, metavar="N", help="Points on each axis. Left out, 41; 21 for a region."
        ),
    ] = None,
) -> Delivery:
    """The profile of a parameter, or the joint region of two."""
    if plot is not None:
        format_of(plot)
        job.writes(plot)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDEST
    width = min(max(columns, _NARROWEST), _WIDEST)
    found = jobs.profile(job.fitted(fit), job.name, job.runner, param, level, points, width)
    if plot is not None and found.figure is not None:
        save_figure(found.figure, plot)
        job.tell(f"Saved {plot}")
    return found
