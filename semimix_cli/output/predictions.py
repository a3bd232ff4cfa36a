"""Predictions: the same quantities for each subject or visit, shown with a row for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.output.fit_tables import brief_header
from semimix_cli.output.listing import Coded, Columns, as_rows
from semimix_cli.output.result import SCHEMA_VERSION, FitResult
from semimix_cli.output.table import Cell, Column, Rounded, Span, Table
from semimix_cli.records import Notice, Record, Status

FLAGS = (
    "undefined",
    "infinite_estimate",
    "zero_or_one",
    "after_last_event",
    "outside_range",
    "nobody_at_risk",
    "outside_path",
)
_ABRIDGED_ROWS = 60
_TITLES = {"id": "Subject"}


class PredictionRecord(Record):
    schema_version: int = SCHEMA_VERSION
    fit: str
    model: str
    status: Status
    level: float
    given: float | list[float] | None
    warnings: list[Notice]
    predictions: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Predictions:
    """The arrays are (n_quantities, n_units), and NaN where there is no number."""

    title: str
    units: dict[str, np.ndarray]  # columns that name each subject or visit
    quantities: dict[str, list[Any]]  # columns that name each quantity
    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats
    flags: Integers  # bit k stands for FLAGS[k]
    notes: list[str]

    @staticmethod
    def none() -> Predictions:
        empty, flags = np.empty((0, 0)), np.empty((0, 0), np.uint8)
        return Predictions("No predictions", {}, {}, empty, empty, empty, empty, flags, [])

    @staticmethod
    def joined(starts: list[float], parts: list[Predictions]) -> Predictions:
        """For the same units, given each of these times."""
        given = [start for start, part in zip(starts, parts, strict=True) for _ in part.estimate]
        own = {
            name: [v for part in parts for v in part.quantities[name]]
            for name in parts[0].quantities
        }
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("estimate", "se", "lower", "upper", "flags")
        }
        title = parts[0].title.partition(", given")[0] + ", from what is known at each given time"
        return replace(parts[0], title=title, quantities={"given": given} | own, **arrays)

    def columns(self, most_units: int | None = None) -> Columns:
        n_quantities, n_units = self.estimate[:, :most_units].shape
        unit, quantity = np.indices((n_units, n_quantities), np.int32).reshape(2, -1)
        named: dict[str, Any] = {name: Coded(c[:n_units], unit) for name, c in self.units.items()}
        named |= {name: Coded(np.array(c, object), quantity) for name, c in self.quantities.items()}
        for name in ("estimate", "se", "lower", "upper"):
            named[name] = getattr(self, name)[:, :n_units].T.ravel()
        words = [
            " ".join(flag for bit, flag in enumerate(FLAGS) if code >> bit & 1) or None
            for code in range(2 ** len(FLAGS))
        ]
        return named | {"flag": Coded(np.array(words, object), self.flags[:, :n_units].T.ravel())}


@dataclass(frozen=True, eq=False)
class Forecast:
    result: FitResult
    level: float
    given: float | list[float] | None
    predictions: Predictions
    warnings: list[Notice]

    def record(self, name: str) -> PredictionRecord:
        return PredictionRecord.model_construct(
            fit=name,
            model=self.result.model,
            status=self.result.status,
            level=self.level,
            given=self.given,
            warnings=[*self.result.warnings, *self.warnings],
            predictions=as_rows(self.predictions.columns()),
        )

    def tables(self, name: str, abridged: bool) -> Iterator[Table]:
        predictions, notes = self.predictions, list(self.predictions.notes)
        n_quantities, n_units = predictions.estimate.shape
        most_units = max(_ABRIDGED_ROWS // max(n_quantities, 1), 1) if abridged else n_units
        if most_units < n_units:
            notes.append(
                f"The first {most_units * n_quantities:,} of {predictions.estimate.size:,} rows. "
                "--csv, --json and -o FILE give them all."
            )
        labels = [*predictions.units, *predictions.quantities]
        rows: list[list[Cell]] = [
            [
                *(_label(row[label]) for label in labels),
                Rounded(row["estimate"], 3),
                Rounded(row["se"], 3),
                None if np.isnan(row["lower"]) else Span(row["lower"], row["upper"]),
                row["flag"],
            ]
            for row in as_rows(predictions.columns(most_units))
        ]
        columns = [Column(_TITLES.get(label, label.capitalize())) for label in labels]
        columns += [Column("Estimate"), Column("SE", spare=True)]
        columns += [Column(f"{100 * self.level:g}% CI"), Column("Flag")]
        yield brief_header(self.result, name)
        yield Table(predictions.title, columns, rows, notes).without_empty_columns()


def _label(value: str | float | None) -> str | None:
    return f"{value:.10g}" if isinstance(value, float) else value
