"""What the residual checks found, and how a reader should take it."""

from __future__ import annotations

from dataclasses import dataclass, field

from semimix_cli.arrays import Floats
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Table

FLAG_LEVEL = 0.01
_MOST_ROWS = 40
_MOST_NAMED = 5


@dataclass(frozen=True)
class Finding:
    name: str
    statistic: float
    df: int
    p_value: float | None  # None where the data cannot test it
    adjusted: float | None  # for all the tests of its check
    size: float | None = None  # of the departure, in the check's own measure

    @property
    def is_flagged(self) -> bool:
        return self.adjusted is not None and self.adjusted < FLAG_LEVEL


@dataclass(frozen=True, eq=False)
class Departure:
    """How far one effect lies from its fitted value in each period, with a standard error."""

    name: str
    time: Floats
    estimate: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Check:
    key: str
    title: str
    reading: str
    findings: list[Finding]
    subject: str = "Term"
    measure: str = ""
    most_rows: int = _MOST_ROWS
    notes: list[str] = field(default_factory=list)

    @property
    def flagged(self) -> list[Finding]:
        return [finding for finding in self.ranked if finding.is_flagged]

    @property
    def ranked(self) -> list[Finding]:
        """The tests that could be made, strongest evidence first."""
        made = (finding for finding in self.findings if finding.p_value is not None)
        return sorted(made, key=lambda finding: (finding.p_value, -finding.statistic))

    @property
    def verdict(self) -> str:
        if not self.ranked:
            return "Not testable with these data"
        names = [finding.name for finding in self.flagged]
        rest = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        return f"Flagged: {'; '.join(names[:_MOST_NAMED])}{rest}" if names else "Nothing flagged"

    def table(self) -> Table:
        findings, notes = self.findings, list(self.notes)
        if len(findings) > self.most_rows:
            findings = self.ranked[: self.most_rows]
            notes.append(f"The {len(findings)} smallest p of {len(self.ranked):,} tests are shown.")
        titles = (self.subject, self.measure, "Chi-square", "df", "p", "Adjusted p", "Note")
        table = Table("", list(map(Column, titles)), list(map(_row, findings)), notes)
        return table.without_empty_columns()


def _row(finding: Finding) -> list[Cell]:
    start: list[Cell] = [finding.name, Rounded(finding.size, 2)]
    if finding.p_value is None:
        return [*start, None, None, None, None, "not testable"]
    return [
        *start,
        Rounded(finding.statistic, 2),
        finding.df,
        PValue(finding.p_value),
        PValue(finding.adjusted),
        "flagged" if finding.is_flagged else None,
    ]
