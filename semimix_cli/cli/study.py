"""`semimix study`."""

from typing import Annotated

import typer

from semimix_cli import limits
from semimix_cli.cli.ci import Method
from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import Level
from semimix_cli.cli.simulate import Seed, TruthArgument, size_option


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def study(
    job: Job,
    source: TruthArgument = None,
    draws: Annotated[
        int, typer.Option(min=1, max=limits.RESAMPLES, metavar="N", help="Data sets at each size.")
    ] = 500,
    n: Annotated[list[int] | None, size_option("Subjects in a data set. Repeatable.")] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A parameter or group to follow. Left out, the effects."),
    ] = None,
    se: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="A variance method for Wald intervals. Repeatable."),
    ] = None,
    method: Annotated[
        list[Method] | None,
        typer.Option(help="Intervals besides Wald's. Repeatable. Left out, profile."),
    ] = None,
    resamples: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="In each draw, for bootstrap and calibrated."),
    ] = None,
    level: Level = None,
    seed: Seed = None,
) -> Delivery:
    """Bias, coverage and power over many simulated data sets."""
    opened = job.open_fit(source)

    from semimix_cli.output.study import study_columns, study_tables
    from semimix_cli.workflow.study import questions_for, run_study
    from semimix_cli.workflow.truth import truth_of

    truth = truth_of(opened, job.runner)
    methods = [chosen.value for chosen in method or ()]
    questions = questions_for(truth, param or (), se or (), methods, level, resamples)
    seed = truth.spec.fit.seed if seed is None else seed
    result = run_study(truth, questions, n or [truth.n], draws, seed, job.runner)
    return Delivery(
        record=lambda: result,
        tables=lambda: study_tables(result, job.name),
        csv=lambda: study_columns(result),
        warnings=result.warnings,
    )
