"""Subjects and their visits before any covariate is coded, as they are read or drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Floats, Integers
from semimix_cli.errors import InputError
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.terms.design import Coding, Columns, Course, Design, code_design
from semimix_cli.terms.term import Term, columns_in
from semimix_cli.words import quoted


@dataclass(frozen=True, eq=False)
class Attendance:
    """Visits that took place, by subject and then by time."""

    subject: Integers
    columns: Columns  # the covariates that are the visits' own
    cells: NDArray[Any]  # (n_items, n_visits): each value or its code, or a blank
    time: Floats | None
    time_labels: tuple[str, ...] = ()

    @property
    def uncoded(self) -> dict[str, Any]:
        """The fields that all `Visits` have, with no covariates yet."""
        subject, design = self.subject.astype(np.int64, copy=False), Design.empty(len(self.subject))
        return {
            "subject": subject,
            "design": design,
            "time": self.time,
            "time_labels": self.time_labels,
        }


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

    def visit_designs(self, section: VisitsSection, subject: Integers) -> dict[str, Design]:
        """By the key that states each one's terms."""
        own = self.visit_columns[section.name]
        columns = {
            name: own[name] if name in own else self.columns[name][subject]
            for name in columns_in(section.terms)
        }
        n = len(subject)
        others = {
            key: code_design(columns, terms, self.coding, n, section.other_by_class.get(key, ()))
            for key, terms in section.other_terms.items()
        }
        fixed = code_design(columns, section.covariates, self.coding, n, section.by_class)
        # So that visits can be grouped by an arm that is only in an interaction.
        parts = [Term.of_column(c) for c in columns if c not in (*section.terms, section.time_name)]
        return {"covariates": fixed, **others, "parts": code_design(columns, parts, self.coding, n)}

    def course(self, section: VisitsSection, origins: Floats) -> Course:
        """For covariates that are the subjects' own, and visit times that count from `origins`."""
        name = section.time_name or ""
        if name in self.coding.categories:
            raise InputError(
                f"survival.association: current needs visit times, but {quoted(name)} holds names."
            )

        def at(time: float) -> Design:
            clock = (time - origins) / section.time_factor
            columns = {**self.columns, name: clock}
            designs = (code_design(columns, t, self.coding, self.n) for t in section.moving_terms)
            return Design.merged([Design((name,), clock[None]), *designs])

        return Course(start := at(0.0), at(1.0).values - start.values)
