"""Who is in each class: means and shares, with differences from a reference class."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from semimix_cli.output.listing import Columns
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Span, Table, decimals_for, shown
from semimix_cli.records import Record


class ClassMean(Record):
    """A column's mean in one class, or the share there of one of its levels."""

    column: str
    level: str | None
    latent_class: str
    n: int  # rows in which the column is known
    estimate: float
    se: float
    lower: float
    upper: float
    difference: float | None  # from the reference class
    difference_se: float | None
    difference_lower: float | None
    difference_upper: float | None
    statistic: float  # that the classes are alike in the whole column
    df: int
    p_value: float | None


class MembershipOdds(Record):
    """A covariate's odds ratio for one class against the reference."""

    covariate: str
    latent_class: str
    estimate: float
    lower: float
    upper: float


class ClassDescription(Record):
    reference: str
    level: float
    means: list[ClassMean]
    membership: list[MembershipOdds]

    def columns(self) -> Columns:
        return {key: [getattr(row, key) for row in self.means] for key in ClassMean.model_fields}

    def _rows(self) -> Iterator[tuple[str, list[ClassMean]]]:
        for key, rows in groupby(self.means, lambda row: (row.column, row.level)):
            yield ": ".join(filter(None, key)), list(rows)

    def tables(self) -> Iterator[Table]:
        interval = Column(f"{100 * self.level:g}% CI")
        if self.means:
            yield self._means()
            titles = [*map(Column, ("Column", "Class", "Difference")), interval]
            rows = [
                [label, row.latent_class, *_with_span(row, "difference")]
                for label, own in self._rows()
                for row in own
                if row.difference is not None
            ]
            yield Table(f"Differences from class {self.reference}", titles, rows)
        if self.membership:
            titles = [*map(Column, ("Covariate", "Class", "Odds ratio")), interval]
            rows = [
                [
                    row.covariate,
                    row.latent_class,
                    Rounded(row.estimate, 3),
                    Span(row.lower, row.upper),
                ]
                for row in self.membership
            ]
            yield Table(f"Membership, against class {self.reference}", titles, rows)

    def _means(self) -> Table:
        rows: list[list[Cell]] = []
        tested = set()
        for label, own in self._rows():
            p_value = None if own[0].column in tested else own[0].p_value
            tested.add(own[0].column)
            rows.append([label, own[0].n, *map(_with_error, own), PValue(p_value)])
        classes = dict.fromkeys(f"Class {row.latent_class}" for row in self.means)
        note = (
            "Means or shares, with standard errors. They allow for uncertain membership and for "
            "the estimated parameters. p tests that the classes are alike."
        )
        return Table(
            "Who is in each class", list(map(Column, ("Column", "n", *classes, "p"))), rows, [note]
        )


def _with_error(row: ClassMean) -> str:
    decimals = decimals_for(row.se) - (row.se >= 0.1)
    return f"{shown(Rounded(row.estimate, decimals))} ({shown(Rounded(row.se, decimals))})"


def _with_span(row: ClassMean, key: str) -> list[Cell]:
    values: list[Any] = [getattr(row, key + end) for end in ("", "_se", "_lower", "_upper")]
    decimals = decimals_for(values[1])
    return [Rounded(values[0], decimals), Span(values[2], values[3], decimals)]
