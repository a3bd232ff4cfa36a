"""What the residual checks found, and how a reader should take it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from semimix_cli.inference.moments import ScoreTest, holm
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.result import CheckResult, Reason
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Table

FLAG_LEVEL = 0.01  # of an adjusted p-value
BORDERLINE_LEVEL = 0.05
INTRODUCTION = (
    "Each check is a family of score tests that allow for the estimated parameters. A test is "
    f"flagged when its p-value, after Holm's adjustment in the family, is below {FLAG_LEVEL}, "
    f"and is borderline below {BORDERLINE_LEVEL}. "
    "In a large study a departure too small to matter can be flagged, so look at its size as well. "
    "A test is not made where it would rest on a handful of events or answers, or where the fit "
    "leaves nothing to test."
)


Tested = list[tuple[str, ScoreTest, float | None]]  # a name, its test, and the departure's size


@dataclass(frozen=True)
class Finding:
    name: str
    statistic: float
    df: int
    p_value: float | None  # None where the data cannot test it
    adjusted: float | None  # for all the tests of its check
    size: float | None = None  # of the departure, in the check's own measure

    @property
    def note(self) -> str | None:
        if self.adjusted is None:
            return "not testable"
        if self.adjusted < BORDERLINE_LEVEL:
            return "flagged" if self.adjusted < FLAG_LEVEL else "borderline"
        return None


def findings_of(tested: Tested) -> list[Finding]:
    adjusted = holm([outcome.p_value for _, outcome, _ in tested])
    return [
        Finding(name, outcome.statistic, outcome.df, outcome.p_value, p, size)
        for (name, outcome, size), p in zip(tested, adjusted, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Check:
    key: str
    title: str
    reading: str
    findings: list[Finding]
    subject: str  # what its rows are
    measure: str = ""
    most_rows: int = 40
    figure: Callable[[], Figure | None] | None = None  # drawn only for the report
    notes: list[str] = field(default_factory=list)
    reason: Reason | None = None  # for robust inference, if it is flagged

    def noted(self, note: str) -> list[str]:
        return [finding.name for finding in self.ranked if finding.note == note]

    @property
    def ranked(self) -> list[Finding]:
        """The tests that could be made, strongest evidence first."""
        made = (finding for finding in self.findings if finding.p_value is not None)
        return sorted(made, key=lambda finding: (finding.p_value, -finding.statistic))

    def result(self) -> CheckResult:
        return CheckResult(
            title=self.title,
            n_tests=len(self.ranked),
            p_value=self.ranked[0].adjusted if self.ranked else None,
            flagged=self.noted("flagged"),
            borderline=self.noted("borderline"),
        )

    def table(self) -> Table:
        findings, notes = self.findings, list(self.notes)
        if len(findings) > self.most_rows:
            findings = self.ranked[: self.most_rows]
            notes.append(f"The {len(findings)} smallest p of {len(self.ranked):,} tests are shown.")
        titles = (self.subject, self.measure, "Chi-square", "df", "p", "Adjusted p", "Note")
        table = Table("", list(map(Column, titles)), list(map(_row, findings)), notes)
        return table.without_empty_columns()


def _row(finding: Finding) -> list[Cell]:
    start: list[Cell] = [finding.name, Rounded(finding.size and round(finding.size, 2) + 0.0, 2)]
    if finding.p_value is None:
        return [*start, None, None, None, None, finding.note]
    return [
        *start,
        Rounded(finding.statistic, 2),
        finding.df,
        PValue(finding.p_value),
        PValue(finding.adjusted),
        finding.note,
    ]
