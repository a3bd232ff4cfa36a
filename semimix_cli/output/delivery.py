"""A job's result in each of its forms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TextIO

lazy from semimix_cli.output.csv_text import write_csv
lazy from semimix_cli.output.json_text import json_text
lazy from semimix_cli.output.terminal import print_tables

if TYPE_CHECKING:  # a dataclass would set off lazy imports, and slow --help
    from pydantic import BaseModel

    from semimix_cli.output.figures.base import Figure
    from semimix_cli.output.listing import Columns
    from semimix_cli.output.table import Table
    from semimix_cli.records import Notice

Format = Literal["tables", "json", "csv"]


@dataclass(frozen=True)
class Delivery:
    """A result in its three forms. Only the forms that are asked for get built."""

    record: Callable[[], BaseModel]
    tables: Callable[[], Iterable[Table]]
    csv: Callable[[], Table | Columns]
    warnings: Sequence[Notice] = ()
    status: str = "converged"
    figure: Figure | None = None

    def write(self, form: Format, stream: TextIO) -> None:
        if form == "json":
            stream.write(json_text(self.record()))
        elif form == "csv":
            write_csv(self.csv(), stream)
        else:
            print_tables(self.tables(), stream)
