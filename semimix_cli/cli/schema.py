"""`semimix schema`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.api import schemas
from semimix_cli.cli import options
from semimix_cli.cli.command import command
from semimix_cli.cli.console import standard_output
from semimix_cli.cli.job import Job
from semimix_cli.output.files import whole_file

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write to this file instead."),
]


class Document(StrEnum):
    spec = "spec"
    result = "result"


AsJson = Annotated[bool, typer.Option("--json", hidden=True)]  # a schema is JSON in any case


@command({"output": Output, "as_json": AsJson, "quiet": options.Quiet})
def schema(
    job: Job,
    document: Annotated[
        Document, typer.Argument(help="The YAML spec, or the fit that commands write.")
    ] = Document.spec,
) -> None:
    """Print the JSON Schema of a spec or a result."""
    text = json.dumps(schemas.schema(document.value), indent=2)
    with whole_file(job.output) if job.output else standard_output() as stream:
        stream.write(f"{text}\n")
