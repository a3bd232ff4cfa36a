"""`semimix simulate`."""

import csv
import shlex
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from semimix_cli import limits
from semimix_cli.cli import options
from semimix_cli.cli.command import PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.errors import InputError
from semimix_cli.output.delivery import Delivery
from semimix_cli.output.files import whole_file
lazy from semimix_cli.output.csv_text import write_csv
lazy from semimix_cli.output.study import true_value_tables
lazy from semimix_cli.sampling.files import SPEC_FILE
lazy from semimix_cli.spec.simulation import SUBJECTS_FILE
lazy from semimix_cli.workflow.simulated_files import check_free, write_simulation
lazy from semimix_cli.workflow.truth import truth_of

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


@command(SPEC_OPTIONS, PARALLEL_OPTIONS, {"as_json": options.AsJson, "as_csv": options.AsCsv})
def simulate(
    job: Job,
    source: TruthArgument = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="A new or empty folder, or FILE.csv for data of one table. Left out, simulated.",
        ),
    ] = None,
    n: Annotated[int | None, size_option("Subjects.")] = None,
    seed: Seed = None,
) -> Delivery:
    """Draw one data set, with its spec and its true values."""
    opened = job.open_fit(source)
    if output == Path("-"):
        output, job.as_csv = None, not job.as_json
    file = output if output and output.suffix.lower() == ".csv" else None
    folder = None if file else output or (None if job.as_csv else Path("simulated"))
    if (file or job.as_csv) and opened.spec.visits:
        raise InputError(
            "This model has two tables, of subjects and of visits, and a CSV holds one. "
            "Leave out --csv, and name a folder with -o."
        )

    if file:
        job.writes(file)
        if file.exists():
            raise InputError(f"{file} exists, and simulate replaces nothing. Give another name.")
    if folder:
        check_free(folder)
    truth = truth_of(opened, job.runner)
    with tempfile.TemporaryDirectory() as scratch:
        place = folder or Path(scratch) / "draw"
        result = write_simulation(truth, n, seed, place)
        subjects = _as_written(place / SUBJECTS_FILE) if file or job.as_csv else {}
    if file:
        with whole_file(file) as stream:
            write_csv(subjects, stream)
        job.tell(f"Saved {file}")
    if folder:
        job.tell(f"Saved {folder}. Fit it with: semimix fit {shlex.quote(str(folder / SPEC_FILE))}")
    return Delivery(
        record=lambda: result,
        tables=lambda: true_value_tables(result, job.name),
        csv=lambda: subjects,
        warnings=result.warnings,
    )


def _as_written(path: Path) -> dict[str, list[str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return {name: cells for name, *cells in zip(*csv.reader(stream), strict=True)}
