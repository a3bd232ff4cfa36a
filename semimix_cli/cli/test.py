"""`semimix test`."""

import math
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import FitArgument
from semimix_cli.errors import InputError


class Method(StrEnum):
    lr = "lr"
    wald = "wald"
    score = "score"


def _stated(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")  # a user's label may itself hold an equals sign
    with suppress(ValueError):
        if name.strip() and math.isfinite(number := float(value)):
            return name.strip(), number
    raise InputError(f"--null {text!r}: write a name and a finite number, as in --null delta0=0.")


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def test(
    job: Job,
    fit: FitArgument = None,
    *,
    null: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUE",
            help="A parameter, or a group such as delta1, and its value. Repeat for a joint test.",
        ),
    ],
    method: Annotated[
        Method, typer.Option(help="Likelihood ratio, Wald, or score: the log-rank test for cox.")
    ] = Method.lr,
) -> Delivery:
    """Likelihood-ratio test of one or several parameter values."""
    from semimix_cli.output.fit_tables import brief_header
    from semimix_cli.output.hypotheses import hypothesis_columns, hypothesis_tables
    from semimix_cli.workflow.hypotheses import run_test

    stated = [_stated(text) for text in null]
    fitted = job.fitted(fit)
    found = run_test(fitted, stated, method.value, job.runner)
    result = fitted.result.model_copy(update={"status": found.status})
    return Delivery(
        record=lambda: found,
        tables=lambda: [brief_header(result, job.name), *hypothesis_tables(found)],
        csv=lambda: hypothesis_columns(found),
        warnings=found.warnings,
        status=found.status,
    )
