"""`semimix report`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semimix_cli.cli.command import PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.console import say, standard_output
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument
from semimix_cli.errors import EXIT_FAILED_FIT, InputError
from semimix_cli.output.files import whole_file
from semimix_cli.output.report.files import (
    SUFFIX,
    check_folder,
    check_replaceable,
    figure_path,
    stem_of,
)
from semimix_cli.output.status import FAILED_STATUSES

if TYPE_CHECKING:
    from semimix_cli.output.report.page import Report


class Format(StrEnum):
    svg = "svg"
    png = "png"
    pdf = "pdf"


@command(SPEC_OPTIONS, PARALLEL_OPTIONS)
def report(
    job: Job,
    fit: FitArgument = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            readable=False,
            help=f"Left out, NAME{SUFFIX} in this folder.",
        ),
    ] = None,
    figures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", readable=False, help="Also save each figure here, with its data as CSV."
        ),
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="Of the saved figures. Left out, svg.")
    ] = None,
    selection: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The JSON of `semimix select` on the same data."),
    ] = None,
) -> None:
    """One HTML file with a fit's estimates, figures and checks."""
    if form and not figures:
        raise InputError("--format is that of the saved figures. Add --figures DIR.")
    opened = job.open_fit(fit)
    if selection:
        job.reads(selection)
    stem = "stdin" if fit == "-" else stem_of(job.name)
    path = output or Path(stem + SUFFIX)
    to_screen = path == Path("-")
    if not to_screen:
        job.writes(path)
        check_replaceable(path)
    if figures:
        check_folder(figures)

    from semimix_cli.output.report.page import html_text
    from semimix_cli.output.report.selection import check_selection, read_selection
    from semimix_cli.workflow.report import build_report

    compared = read_selection(selection) if selection else None
    fitted = opened.fitted(job.runner)
    if selection and compared:
        check_selection(compared, fitted.result, selection)
    built = build_report(fitted, job.name, compared, job.runner)
    with job.runner.stage("Drawing the figures"):
        page = html_text(built)
    with standard_output() if to_screen else whole_file(path) as stream:
        stream.write(page)
    for message in dict.fromkeys(notice.message for notice in (*opened.notices, *built.warnings)):
        say(f"Warning: {message}")
    if not (job.quiet or to_screen):
        say(f"Saved {path}, the report on {job.name}")
    if figures:
        _save_figures(job, built, figures, stem, form or Format.svg)
    if built.status in FAILED_STATUSES:
        raise typer.Exit(EXIT_FAILED_FIT)


def _save_figures(job: Job, built: Report, folder: Path, stem: str, form: Format) -> None:
    from semimix_cli.output.csv_text import write_csv
    from semimix_cli.output.figures.base import figure_bytes

    folder.mkdir(exist_ok=True)
    paths = [
        [figure_path(folder, stem, f.name, end) for end in (form, "csv")] for f in built.figures
    ]
    for path in (path for pair in paths for path in pair):
        job.writes(path)
    with job.runner.stage("Saving the figures"):
        for figure, (picture, table) in zip(built.figures, paths, strict=True):
            # A journal sets the title itself, and here it would run into the legend.
            content = figure_bytes(figure, form.value, titled=False)
            with whole_file(picture) as stream:
                stream.buffer.write(content)
            with whole_file(table) as stream:
                write_csv(figure.data, stream)
    job.tell(f"Saved the figures in {folder}, each with its data")
