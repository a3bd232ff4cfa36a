"""Each subject's class probabilities, and how well they separate the classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from semimix_cli.output.class_description import ClassDescription
from semimix_cli.output.fit_tables import brief_header
from semimix_cli.output.listing import Columns, as_rows
from semimix_cli.output.result import SCHEMA_VERSION, Classes, FitResult
from semimix_cli.output.table import Cell, Column, Rounded, Table
from semimix_cli.records import Notice, Record, Status


class MembershipRecord(Record):
    schema_version: int = SCHEMA_VERSION
    fit: str
    model: str
    status: Status
    classes: Classes | None
    classes_without_survival: Classes | None
    description: ClassDescription | None = None
    warnings: list[Notice]
    subjects: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Memberships:
    """A failed fit has no subjects and no classes."""

    result: FitResult
    names: list[str]
    subjects: Columns
    classes: Classes | None = None
    without_survival: Classes | None = None
    effects: Sequence[str] = ()  # each has the columns `effect.NAME` and `effect_sd.NAME`
    description: ClassDescription | None = None

    def record(self, name: str) -> MembershipRecord:
        return MembershipRecord.model_construct(
            fit=name,
            model=self.result.model,
            status=self.result.status,
            classes=self.classes,
            classes_without_survival=self.without_survival,
            description=self.description,
            warnings=self.result.warnings,
            subjects=as_rows(self.subjects),
        )

    def tables(self, name: str) -> Iterator[Table]:
        yield brief_header(self.result, name)
        if self.classes is None and not self.effects:
            yield Table("No subject is classified, because the fit failed")
            return
        if self.effects:
            yield self._effects()
        if self.classes is not None:
            yield self._means("Mean class probabilities, by assigned class", self.classes)
        if self.without_survival is not None:
            yield self._means("The same without the survival data", self.without_survival)
        if self.description is not None:
            yield from self.description.tables()
            return
        yield Table("", notes=["--csv or -o FILE.csv gives each subject's values."])

    def _effects(self) -> Table:
        rows: list[list[Cell]] = []
        for name in self.effects:
            means, spreads = self.subjects[f"effect.{name}"], self.subjects[f"effect_sd.{name}"]
            rows.append(
                [name, *(Rounded(x, 3) for x in (means.min(), means.max(), spreads.mean()))]
            )
        columns = list(map(Column, ("Effect", "Lowest", "Highest", "Mean uncertainty")))
        note = "Posterior means, with the posterior standard deviation as their uncertainty."
        return Table("Predicted random effects", columns, rows, [note])

    def _means(self, title: str, classes: Classes) -> Table:
        rows: list[list[Cell]] = [
            [name, round(size), *(Rounded(mean, 3) for mean in means)]
            for name, size, means in zip(
                self.names, classes.sizes, classes.mean_posteriors, strict=True
            )
        ]
        columns = [Column("Assigned"), Column("Subjects"), *(Column(f"P({n})") for n in self.names)]
        return Table(title, columns, rows, classes.entropy_notes)
