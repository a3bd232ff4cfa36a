"""All of a study that its model does not describe: who takes part, and when they are seen."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.design import Columns
from semimix_cli.data.provenance import Coding

Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Cohort:
    """Subjects before any outcome. Their columns are not yet coded."""

    n: int
    columns: Columns
    horizon: Floats  # when follow-up ends unless an event comes first
    entry: Floats | None = None
    strata: Integers | None = None
    cluster: Integers | None = None
    sampling_weights: Floats | None = None
    origin: Integers | None = None  # the row of real data that each was copied from


@dataclass(frozen=True, eq=False)
class Attendance:
    """Visits that took place, by subject and then by time."""

    subject: Integers
    columns: Columns  # those that change between visits
    asked: Flags  # (n_items, n_visits), over all scales: where there is an answer
    time: Floats | None
    time_labels: tuple[str, ...] = ()


class Scheme(ABC):
    coding: Coding
    correlation: float = 0.0  # of the normal scores of two subjects in one cluster

    @abstractmethod
    def cohort(self, n: int, random: Random) -> Cohort: ...

    @abstractmethod
    def attendance(self, cohort: Cohort, until: Floats, random: Random) -> Attendance:
        """The visits up to the end of each subject's follow-up."""

    @abstractmethod
    def recorded(self, time: Floats) -> Floats:
        """Right-censored event times as coarse as the study records them."""

    @abstractmethod
    def brackets(self, cohort: Cohort, time: Floats, random: Random) -> tuple[Floats, Floats]:
        """The inspections (left, right] around each event time. None comes after the horizon."""


def of_visits(cohort: Cohort, attendance: Attendance) -> Columns:
    """Every column, with a value for each visit."""
    repeated = {name: column[attendance.subject] for name, column in cohort.columns.items()}
    return {**repeated, **attendance.columns}
