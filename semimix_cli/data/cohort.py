"""Subjects and their visits before any covariate is coded, as they are read or drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from semimix_cli.arrays import Floats, Integers
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.terms.design import Coding, Columns, Design, code_design
from semimix_cli.terms.term import Term, columns_in


@dataclass(frozen=True, eq=False)
class Attendance:
    """Visits that took place, by subject and then by time."""

    subject: Integers
    columns: Columns  # the covariates that are the visits' own
    cells: Integers  # (n_items, n_visits): the code of each value, or MISSING
    time: Floats | None
    time_labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Cohort:
    n: int
    columns: Columns
    coding: Coding
    strata: Integers | None = None  # positions in the coding's
    cluster: Integers | None = None
    frequency: Floats | None = None
    sampling_weights: Floats | None = None
    origin: Integers | None = None  # the row of real data that each was copied from
    visit_columns: dict[str, Columns] = field(default_factory=dict)  # by outcome

    def design(
        self, terms: Sequence[Term], by_class: Sequence[Term] = (), strata: Sequence[str] = ()
    ) -> Design:
        return code_design(self.columns, terms, self.coding, self.n, by_class, strata)

    def visit_design(self, section: VisitsSection, subject: Integers) -> Design:
        own = self.visit_columns[section.name]
        columns = {
            name: own[name] if name in own else self.columns[name][subject]
            for name in columns_in(section.covariates)
        }
        return code_design(columns, section.covariates, self.coding, len(subject), section.by_class)
