"""The arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from semimix_cli.errors import InputError

SpecArgument = Annotated[str, typer.Argument(metavar="SPEC", help="The YAML spec.")]
FitArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="FIT",
        help="A saved fit, a spec to fit first, or - for standard input. "
        "Left out, the only *.fit.json in this folder.",
        show_default=False,
    ),
]


def _proper_level(level: float | None) -> float | None:
    if level is not None and not 0 < level < 1:
        raise typer.BadParameter(f"{level:g} is not between 0 and 1. For 95%, write 0.95.")
    return level


Level = Annotated[
    float | None,
    typer.Option(
        "--level",
        callback=_proper_level,
        help="Confidence level, such as 0.9. Left out, the fit's.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the spec. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print the main table as CSV.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        readable=False,
        help="Write the result to this file: CSV if it is named *.csv, else JSON.",
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", min=1, max=1024, metavar="N", help="Cores to work on.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
]

AsRatios = Annotated[
    bool, typer.Option("--ratios", help="Give the hazard or odds ratios in the CSV.")
]


Visits = Annotated[
    Path | None,
    typer.Option(metavar="FILE", readable=False, help="Their visits, if not in --data."),
]
Describe = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMNS", help="Each class's means or shares of these, as age,sex."),
]
Reference = Annotated[
    str | None,
    typer.Option(
        metavar="CLASS", help="The class to compare the others with. Left out, the first."
    ),
]


def words_in(lists: list[str] | None) -> list[str]:
    """Of a repeatable option whose values may hold commas."""
    return list(dict.fromkeys(word.strip() for text in lists or () for word in text.split(",")))


def times_in(option: str, lists: list[str] | None) -> tuple[float, ...]:
    times = set()
    for word in words_in(lists):
        try:
            times.add(time := float(word))
        except ValueError:
            time = math.nan
        if not 0 <= time < math.inf:
            raise InputError(
                f"{option}: {word!r} is not a time. Give a number from 0 up, such as 2.5."
            )
    return tuple(sorted(times))
