"""`semimix simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from semimix_cli.cli import options
from semimix_cli.cli.command import SPEC_OPTIONS, command
from semimix_cli.cli.console import say
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.spec import limits

TruthArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="SPEC_OR_FIT",
        help="A spec with a `simulate` section; or a saved fit, or a spec to fit first. "
        "Left out, the only *.fit.json in this folder.",
        show_default=False,
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(min=0, max=2**63 - 1, metavar="S", help="Of the draws. Left out, fit.seed."),
]


def size_option(text: str) -> Any:
    text += " Left out, as stated or fitted."
    return typer.Option("--n", min=2, max=limits.SIMULATED_SUBJECTS, metavar="N", help=text)


@command(SPEC_OPTIONS, {"as_json": options.AsJson})
def simulate(
    job: Job,
    source: TruthArgument = None,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")
    ] = Path("simulated"),
    n: Annotated[int | None, size_option("Subjects.")] = None,
    seed: Seed = None,
) -> Delivery:
    """Draw one data set, and write it with a spec that fits it and the true values."""
    opened = job.open_fit(source)

    from semimix_cli.output.study import true_value_tables
    from semimix_cli.workflow.simulated_files import SPEC_FILE, check_free, write_simulation
    from semimix_cli.workflow.truth import truth_of

    check_free(folder)
    truth = truth_of(opened, job.runner)
    seed = truth.spec.fit.seed if seed is None else seed
    result = write_simulation(truth, n or truth.n, seed, folder)
    if not job.quiet:
        say(f"Saved {folder}. Fit it with: semimix fit {folder / SPEC_FILE}")
    return Delivery(
        record=lambda: result,
        tables=lambda: true_value_tables(result, job.name),
        csv=dict,
        warnings=result.warnings,
    )
