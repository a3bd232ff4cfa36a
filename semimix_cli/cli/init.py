"""`semimix init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.api.examples import DEFAULT_EXAMPLE, example_files
from semimix_cli.cli import options
from semimix_cli.cli.command import command
from semimix_cli.cli.console import standard_output
from semimix_cli.cli.job import Job
from semimix_cli.errors import InputError
from semimix_cli.output.files import whole_file
lazy from semimix_cli.outcomes.starter import starter_spec


@command({"quiet": options.Quiet})
def init(
    job: Job,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE",
            help="Your table, or the tables of subjects and of visits. "
            "Left out, the spec is a form to fill in. With --example, the example's name.",
        ),
    ] = None,
    example: Annotated[
        bool, typer.Option("--example", help="Write a runnable example with its data.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Left out, it is guessed from the columns.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="SPEC", help="The spec to write; - prints it."),
    ] = None,
) -> None:
    """Write a starter spec for your data, or an example."""
    printed = output == Path("-")
    if example:
        name, *others = files or [DEFAULT_EXAMPLE]
        if others or model or printed:
            raise InputError(
                "--example takes one name and writes files: semimix init --example pbc"
            )
        output = output or Path(f"{name}.yaml")
        _write_new(job, example_files(name, output))
        job.tell(f"Next: semimix fit {shlex.quote(str(output))}")
        return

    files = files or []
    stem = Path(files[0].removesuffix(".gz")).stem if files and files[0] != "-" else "config"
    output = output or Path(f"{stem}.yaml")
    text = starter_spec(list(map(Path, files)), model, output.parent)
    if printed:
        with standard_output() as stream:
            stream.write(text)
    else:
        _write_new(job, {output: text})
        job.tell(f"Next: read and complete it, then run: semimix check {shlex.quote(str(output))}")


def _write_new(job: Job, texts: dict[Path, str]) -> None:
    """Write the files that are missing, or none if a name is taken by other content."""
    missing = {path: text for path, text in texts.items() if not os.path.lexists(path)}
    for path in sorted(texts.keys() - missing.keys()):
        if not path.is_file() or path.read_bytes() != texts[path].encode():
            raise InputError(
                f"{path} exists, and init replaces nothing. Name another place with -o."
            )
    for path, text in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as stream:
            stream.write(text)
        job.tell(f"Wrote {path}")
