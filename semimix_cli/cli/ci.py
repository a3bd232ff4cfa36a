"""`semimix ci`."""

from enum import StrEnum
from typing import Annotated

import typer

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import AsRatios, FitArgument, Level
from semimix_cli.errors import InputError
from semimix_cli.output.status import FAILED_STATUSES


class Method(StrEnum):
    profile = "profile"
    wald = "wald"
    bootstrap = "bootstrap"
    calibrated = "calibrated"


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def ci(
    job: Job,
    fit: FitArgument = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A parameter, a group such as delta1, or all. Repeatable. Left out, the effects.",
        ),
    ] = None,
    level: Level = None,
    method: Annotated[
        Method, typer.Option(help="profile is the likelihood-ratio interval.")
    ] = Method.profile,
    resamples: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="For bootstrap and calibrated; overrides inference.resamples."
        ),
    ] = None,
    ratios: AsRatios = False,
) -> Delivery:
    """Confidence intervals from a fit."""
    from semimix_cli.output.estimate_tables import (
        estimate_columns,
        estimates_table,
        ratio_columns,
        ratio_tables,
    )
    from semimix_cli.output.fit_tables import brief_header

    if resamples is not None and method in (Method.profile, Method.wald):
        raise InputError("--resamples needs --method bootstrap or --method calibrated.")
    fitted = job.fitted(fit)
    if fitted.result.status in FAILED_STATUSES:
        result, names = fitted.result, list(fitted.result.parameters)
    else:
        from semimix_cli.workflow.intervals import add_intervals

        result, names = add_intervals(
            fitted, param or [], level, method.value, resamples, job.runner
        )
    return Delivery(
        record=lambda: result,
        tables=lambda: [
            brief_header(result, job.name),
            estimates_table(result, names, "Intervals", keep_wald=method is Method.wald),
            *ratio_tables(result, names),
        ],
        csv=lambda: (ratio_columns if ratios else estimate_columns)(result, names),
        warnings=result.warnings,
        status=result.status,
    )
