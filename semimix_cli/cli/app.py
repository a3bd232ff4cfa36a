"""The `semimix` command. Nothing here may import numpy, scipy or pandas at the top."""

from typing import Annotated

import typer

from semimix_cli import __version__
from semimix_cli.cli.check import check
from semimix_cli.cli.ci import ci
from semimix_cli.cli.classify import classify
from semimix_cli.cli.diagnose import diagnose
from semimix_cli.cli.fit import fit
from semimix_cli.cli.init import init
from semimix_cli.cli.predict import predict
from semimix_cli.cli.profile import profile
from semimix_cli.cli.report import report
from semimix_cli.cli.schema import schema
from semimix_cli.cli.select import select
from semimix_cli.cli.simulate import simulate
from semimix_cli.cli.study import study
from semimix_cli.cli.test import test
from semimix_cli.cli.validate import validate

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # which would print patients' data among the local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    init,
    check,
    fit,
    ci,
    test,
    profile,
    diagnose,
    select,
    classify,
    predict,
    validate,
    simulate,
    study,
    report,
    schema,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"semimix {__version__}")
        raise typer.Exit


@app.callback()
def semimix(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fit semiparametric models and their mixtures, with likelihood-ratio intervals.

    To begin: semimix init --example
    """
