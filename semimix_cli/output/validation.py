"""The result of `validate`, and its tables."""

from collections.abc import Iterator

from semimix_cli.output.listing import Columns
from semimix_cli.output.result import SCHEMA_VERSION
from semimix_cli.output.table import Cell, Column, Rounded, Span, Table
from semimix_cli.records import Notice, Record, Status

_TITLES = {
    "auc": "AUC",
    "brier": "Brier score",
    "observed_over_expected": "Observed over expected",
    "calibration_slope": "Calibration slope",
    "auc_without_visits": "AUC without the visits",
    "auc_gain": "Gain in AUC",
    "brier_without_visits": "Brier score without the visits",
    "brier_gain": "Fall in Brier score",
}


class Window(Record):
    """From a landmark until a horizon after it."""

    landmark: float
    horizon: float
    cause: str | None
    n_at_risk: int
    n_events: int

    def cells(self) -> list[Cell]:
        return [f"{self.landmark:g}", f"{self.horizon:g}", self.cause]


class Measure(Window):
    measure: str
    estimate: float | None
    se: float | None
    lower: float | None
    upper: float | None

    def estimate_cells(self) -> list[Cell]:
        return [
            Rounded(self.estimate, 3),
            None if self.lower is None else Span(self.lower, self.upper),
        ]


class RiskGroup(Measure):
    """The observed risk of some subjects with like predictions."""

    expected: float


class Validation(Record):
    schema_version: int = SCHEMA_VERSION
    model: str
    status: Status
    level: float
    folds: int | None = None  # None on other subjects
    seed: int | None = None
    scores: list[Measure] = []
    calibration: list[RiskGroup] = []
    warnings: list[Notice] = []

    def columns(self) -> Columns:
        return {key: [getattr(row, key) for row in self.scores] for key in Measure.model_fields}

    def tables(self) -> Iterator[Table]:
        if not self.scores:
            return
        window, interval = ("Landmark", "Horizon", "Cause"), f"{100 * self.level:g}% CI"
        how = f"by {self.folds}-fold cross-validation" if self.folds else "on other subjects"
        rows: list[list[Cell]] = []
        for row in (row for row in self.scores if row.measure in _TITLES):
            lead = (
                [*row.cells(), row.n_at_risk, row.n_events] if row.measure == "auc" else [None] * 5
            )
            rows.append([*lead, _TITLES[row.measure], *row.estimate_cells()])
        titles = (*window, "At risk", "Events", "Measure", "Estimate", interval)
        note = "A horizon counts from its landmark. The intervals take the predictions as given."
        yield Table(
            f"Predictions, {how}", list(map(Column, titles)), rows, [note]
        ).without_empty_columns()
        rows = [
            [*row.cells(), row.n_at_risk, Rounded(row.expected, 3), *row.estimate_cells()]
            for row in self.calibration
        ]
        columns = list(map(Column, (*window, "Subjects", "Predicted", "Observed", interval)))
        yield Table(
            "Calibration, in groups by predicted risk", columns, rows
        ).without_empty_columns()
