"""`semimix test`."""

import math
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument
from semimix_cli.errors import InputError
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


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
    stated = [_stated(text) for text in null]
    return jobs.test(job.fitted(fit), job.name, job.runner, stated, method.value)
