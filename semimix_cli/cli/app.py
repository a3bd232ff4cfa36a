"""The `semimix` command. Nothing here may import numpy, scipy or pandas at the top."""

import gc
import io
import os
import sys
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
from semimix_cli.parallel.threads import ONE_THREAD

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


def main() -> None:
    os.environ.update(ONE_THREAD)  # read by the BLAS library as numpy loads it
    gc.set_threshold(100_000)  # the imports make many objects and no garbage
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller, as some job schedulers do
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files and pipes get UTF-8 whatever the locale, so that a piped fit can be read back.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="semimix")
    finally:
        gc.freeze()  # spares the last collection as Python exits
