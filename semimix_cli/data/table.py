"""A table as every format is read: columns of text, and where each row came from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data import arrow
from semimix_cli.data.log import Log
from semimix_cli.words import ALWAYS_MISSING, counted, quoted

_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, arrow.Text]  # under the names that the spec uses
    lines: Integers
    header: list[str]  # every column of the file
    delimiter: str | None = None  # None for a format that stores numbers as numbers
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # of SPSS and Stata
    missing: tuple[str, ...] = ALWAYS_MISSING
    decimal: str | None = None  # the mark, when the spec or the format settles it
    log: Log = field(default_factory=Log)
    _distinct: dict[str, tuple[Integers, arrow.Text]] = field(default_factory=dict, init=False)

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def distinct(self, column: str) -> tuple[Integers, arrow.Text]:
        """Each row's position among the column's distinct cells, and those cells, trimmed."""
        if column not in self._distinct:
            text = self.columns[column]
            codes, cells = arrow.encode_digits(text) or arrow.encode(text)
            self._distinct[column] = codes, pc.utf8_trim_whitespace(cells)
        return self._distinct[column]

    def take(self, rows: Integers, columns: list[str] | None = None) -> Table:
        names = self.columns if columns is None else [c for c in columns if c in self.columns]
        taken = {name: arrow.take(self.columns[name], rows) for name in names}
        return replace(self, columns=taken, lines=self.lines[rows])

    def cell(self, column: str, row: int) -> str:
        return str(self.columns[column][int(row)].as_py()).strip()

    def line(self, row: int) -> str:
        return f"{'line' if self.delimiter else 'row'} {self.lines[row]}"

    def refuse(self, column: str, flags: Flags, advice: str | Callable[[int], str]) -> None:
        """Log the first few flagged cells, with advice that may depend on the row."""
        rows = np.flatnonzero(flags)
        for row in rows[:_ROWS_SHOWN].tolist():
            self.log.problems.append(
                f"{self.name}, {self.line(row)}, column {quoted(column)}: "
                f"{quoted(self.cell(column, row))} "
                f"{advice if isinstance(advice, str) else advice(row)}"
            )
        if len(rows) > _ROWS_SHOWN:
            self.log.problems[-1] += f" Likewise {counted(len(rows) - _ROWS_SHOWN, 'more rows')}."

    def refuse_column(self, column: str, message: str) -> None:
        self.log.problems.append(f"{self.name}, column {quoted(column)}: {message}")
