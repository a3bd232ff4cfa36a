"""`semimix report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.cli.command import PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.console import say, standard_output
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import Describe, FitArgument, Reference, words_in
from semimix_cli.errors import EXIT_FAILED_FIT, InputError
from semimix_cli.output.files import whole_file
from semimix_cli.output.report.files import (
    SUFFIX,
    check_folder,
    check_replaceable,
    stem_of,
)
from semimix_cli.output.status import FAILED_STATUSES
lazy from semimix_cli.output.report.files import save_figures
lazy from semimix_cli.output.report.page import html_text
lazy from semimix_cli.output.report.selection import check_selection, read_selection
lazy from semimix_cli.workflow.report import build_report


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
    describe: Describe = None,
    reference: Reference = None,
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

    compared = read_selection(selection) if selection else None
    fitted = opened.fitted(job.runner)
    if selection and compared:
        check_selection(compared, fitted.result, selection)
    built = build_report(fitted, job.name, compared, job.runner, words_in(describe), reference)
    with job.runner.stage("Drawing the figures"):
        page = html_text(built)
    with standard_output() if to_screen else whole_file(path) as stream:
        stream.write(page)
    for message in dict.fromkeys(notice.message for notice in (*opened.notices, *built.warnings)):
        say(f"Warning: {message}")
    if not (job.quiet or to_screen):
        say(f"Saved {path}, the report on {job.name}")
    if figures:
        with job.runner.stage("Saving the figures"):
            save_figures(built, figures, stem, (form or Format.svg).value, job.writes)
        job.tell(f"Saved the figures in {figures}, each with its data")
    if built.status in FAILED_STATUSES:
        raise typer.Exit(EXIT_FAILED_FIT)
