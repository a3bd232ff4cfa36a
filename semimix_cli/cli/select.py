"""`semimix select`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from semimix_cli import limits
from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import SpecArgument
from semimix_cli.errors import InputError

if TYPE_CHECKING:
    from semimix_cli.workflow.inputs import SpecInput


def _numbers(text: str) -> range:
    found = re.fullmatch(r"(?:([0-9]{1,3})-)?([0-9]{1,3})", text.strip())
    fewest, most = map(int, found.groups("1")) if found else (0, 0)
    if not 1 <= fewest <= most <= limits.CLASSES:
        raise InputError(
            f"--classes {text}: write a rising range such as 1-5, within 1-{limits.CLASSES}."
        )
    return range(fewest, most + 1)


def _as_mixture(job: Job, argument: str, n_classes: int) -> SpecInput:
    """The spec with this many classes, whatever number it states."""
    override = f"classes={n_classes}"
    job.overrides = [*(job.overrides or ()), override]
    try:
        return job.spec(argument)
    except InputError as error:
        if any(problem.startswith(f"--set {override}:") for problem in error.problems):
            raise InputError(
                f"The model of {argument} has no number of classes to choose. `select` is for "
                "joint, stereotype, and right-censored cox and proportional_odds."
            ) from None
        raise


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def select(
    job: Job,
    spec: SpecArgument,
    classes: Annotated[
        str, typer.Option(metavar="RANGE", help="The numbers to compare; 5 means 1-5.")
    ] = "1-4",
    bootstrap: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=limits.RESAMPLES,
            metavar="N",
            help="Test each number against one fewer, on this many simulated data sets.",
        ),
    ] = None,
) -> Delivery:
    """Compare numbers of classes."""
    numbers = _numbers(classes)
    opened = _as_mixture(job, spec, max(numbers[-1], 2))
    loaded = opened.load(job.runner)

    from semimix_cli.output.selection import selection_columns, selection_header, selection_tables
    from semimix_cli.workflow.selection import select_classes

    result = select_classes(opened.spec, loaded, numbers, bootstrap, job.runner)
    return Delivery(
        record=lambda: result,
        tables=lambda: [selection_header(result, job.name), *selection_tables(result)],
        csv=lambda: selection_columns(result),
        warnings=result.warnings,
        status="converged" if result.best["bic"] else result.fits[0].status,
    )
