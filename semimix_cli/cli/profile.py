"""`semimix profile`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import FitArgument, Level
from semimix_cli.errors import InputError

_NARROWEST, _WIDEST = 40, 80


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
    from semimix_cli.output.estimate_tables import estimate_columns
    from semimix_cli.output.figures.base import format_of, save_figure
    from semimix_cli.output.figures.profile import profile_figure, region_figure
    from semimix_cli.output.fit_tables import brief_header
    from semimix_cli.output.profile_text import curve_tables, region_tables
    from semimix_cli.output.profiles import ProfileCurve, ProfileRegion
    from semimix_cli.parallel.runner import Runner
    from semimix_cli.workflow.fitted import Fitted
    from semimix_cli.workflow.intervals import at_the_maximum
    from semimix_cli.workflow.profiles import profile_curve, profile_region

    if plot is not None:
        format_of(plot)
        job.writes(plot)
    fitted = job.fitted(fit)
    names = fitted.expand(param, "--param")
    if len(names) not in (1, 2):
        raise InputError(
            f"--param: a profile takes one parameter or two, not {len(names)}: {', '.join(names)}."
        )

    def work(current: Fitted) -> ProfileCurve | ProfileRegion:
        with current.about(names) as own:
            runner = job.runner if own is current else Runner()
            if len(names) == 1:
                return profile_curve(own, names[0], runner, level, points)
            return profile_region(own, (names[0], names[1]), runner, level, points)

    fitted, found = at_the_maximum(fitted, job.runner, work)
    result, header = fitted.result, brief_header(fitted.result, job.name)
    if found is None:
        return Delivery(
            record=lambda: result,
            tables=lambda: [header],
            csv=lambda: estimate_columns(result, names),
            warnings=result.warnings,
            status=result.status,
        )
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDEST
    columns = min(max(columns, _NARROWEST), _WIDEST)
    if isinstance(found, ProfileCurve):
        figure, tables = profile_figure(found), curve_tables(found, columns)
    else:
        figure, tables = region_figure(found), region_tables(found, columns)
    if plot is not None:
        save_figure(figure, plot)
        job.tell(f"Saved {plot}")
    return Delivery(lambda: found, lambda: [header, *tables], found.columns, found.warnings)
