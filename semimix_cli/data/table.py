"""A table as every format is read: typed columns, and where each row came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from semimix_cli.arrays import Flags, Integers
from semimix_cli.data.cells import spelling, spelt, typed
from semimix_cli.data.header import Wanted
from semimix_cli.data.log import Log
from semimix_cli.words import ALWAYS_MISSING, counted, fold, quoted

_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, pd.Series]  # under the names that the spec uses
    lines: Integers
    header: list[str]  # every column of the file
    delimiter: str | None = None  # None for a format that stores numbers as numbers
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # of SPSS and Stata
    orders: dict[str, list[str]] = field(default_factory=dict)  # of levels, where the table has one
    missing: tuple[str, ...] = ALWAYS_MISSING
    decimal: str | None = None  # the mark, when the spec settles it
    time_unit: str | None = None  # in which durations are read
    log: Log = field(default_factory=Log)
    _distinct: dict[str, tuple[Integers, pd.Series]] = field(default_factory=dict, init=False)

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def distinct(self, column: str) -> tuple[Integers, pd.Series]:
        """Each row's position among the column's distinct cells, and how those are spelt."""
        if column not in self._distinct:
            codes, cells = self.columns[column].factorize(use_na_sentinel=False)
            self._distinct[column] = codes, spelt(pd.Series(cells))
        return self._distinct[column]

    def take(self, rows: Integers, columns: list[str] | None = None) -> Table:
        names = self.columns if columns is None else [c for c in columns if c in self.columns]
        taken = {name: self.at(name, rows) for name in names}
        return replace(self, columns=taken, lines=self.lines[rows])

    def at(self, column: str, rows: Integers) -> pd.Series:
        return pd.Series(self.columns[column].array.take(rows))

    def with_missing(self, words: Iterable[str]) -> Table:
        """Where one of them is a value label, its code is emptied."""
        missing, columns = (*self.missing, *map(str.strip, words)), dict(self.columns)
        for name in self.value_labels.keys() & columns.keys():
            labels, folded = self.value_labels[name], set(map(fold, missing))
            if emptied := [code for code, label in labels.items() if fold(label) in folded]:
                codes, cells = self.distinct(name)
                columns[name] = typed(columns[name].mask(cells.isin(emptied).to_numpy()[codes]))
        return replace(self, missing=missing, columns=columns)

    def cell(self, column: str, row: int) -> str:
        return spelling(self.columns[column].iloc[row])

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


def table_of(frame: pd.DataFrame, name: str, wanted: Wanted, **known: Any) -> Table:
    """The wanted columns of a frame, whose categoricals keep the order of their levels."""
    titles = [str(title) for title in frame.columns]
    chosen = {column: frame.iloc[:, at] for column, at in wanted.positions(titles, name).items()}
    orders = {
        column: list(map(spelling, values.cat.categories))
        for column, values in chosen.items()
        if isinstance(values.dtype, pd.CategoricalDtype)
    }
    columns = {column: typed(values) for column, values in chosen.items()}
    return Table(name, columns, np.arange(1, len(frame) + 1), titles, orders=orders, **known)
