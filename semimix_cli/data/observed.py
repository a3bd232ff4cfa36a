"""One outcome's values as they were observed: in follow-up, or at visits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Flags, Floats, Integers, Rows, taken
from semimix_cli.data.cohort import Cohort
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.design import Design
from semimix_cli.words import quoted

_ENOUGH_FOR_A_SLOPE = 20  # subjects with three visits


@dataclass(frozen=True, kw_only=True)
class Observed(ABC):
    """One outcome's values, with its covariates."""

    name: ClassVar[str]  # of its section
    design: Design

    @abstractmethod
    def take(self, rows: Rows) -> Self: ...

    @abstractmethod
    def coded(self, spec: Spec, cohort: Cohort) -> Self:
        """With the cohort's covariates."""

    @abstractmethod
    def obstacles(self, spec: Spec) -> Faults:
        """Why these values cannot be fitted."""

    def doubts(self, spec: Spec) -> Faults:
        """Why they are probably not what the user meant."""
        return iter(())

    @property
    def designs(self) -> dict[str, Design]:
        return {self.name: self.design}

    @property
    def event_counts(self) -> dict[str, int]:
        """By cause, or under `event`; empty for an outcome without events."""
        return {}


@dataclass(frozen=True, kw_only=True)
class FollowUp(Observed):
    """When each row was under observation. Times that differ only by rounding are merged."""

    time: Floats  # the end of follow-up, the inspection time or an interval's left end
    event: Integers  # 0 for none, else the cause from 1; for intervals, 1 where `right` is finite
    right: Floats | None = None  # intervals only; infinite when right-censored
    entry: Floats | None = None  # below `time`, or at an interval's left end

    def endless(self) -> Self:
        return replace(self, time=np.full(len(self.time), np.inf))

    def at_risk_after(self, time: float) -> Flags:
        return (self.time > time) & (True if self.entry is None else self.entry <= time)

    @property
    def last_seen(self) -> Floats:
        """When the event was found, or else when follow-up ended."""
        return self.time if self.right is None else np.where(self.event > 0, self.right, self.time)


@dataclass(frozen=True, kw_only=True)
class Visits(Observed):
    """Values and covariates with a column for each visit. A subject may have no visit."""

    count_key: ClassVar[str]  # under which a fit records how many values there are
    subject: Integers  # the dataset row of each visit, ascending
    time: Floats | None = None  # the visit's time, or its position in `time_labels`
    time_labels: tuple[str, ...] = ()  # only when visits are named in words
    others: dict[str, Design] = field(default_factory=dict)  # as in the section's `other_terms`

    @property
    @abstractmethod
    def given(self) -> Flags:
        """Where there is a value: (n_items, n_visits)."""

    def level_counts(self, spec: Spec) -> Iterator[dict[str, Any]]:
        """For each item that has levels, how often each was given."""
        return iter(())

    def value_summaries(self, spec: Spec) -> Iterator[dict[str, Any]]:
        """For each item that is a number, its count and its range."""
        return iter(())

    @property
    def numeric_time(self) -> Floats | None:
        return None if self.time_labels else self.time

    @property
    def repeat(self) -> bool:
        return bool((self.subject[1:] == self.subject[:-1]).any())

    def slope_faults(self, slopes: Design, given: Flags) -> Iterator[str]:
        """Why random slopes on these columns cannot be fitted to the values at these visits."""
        same = np.diff(self.subject[given]) == 0
        for name, column in zip(slopes.names, slopes.values, strict=True):
            if not np.diff(column[given])[same].any():
                yield f"{quoted(name)} never changes between a subject's visits. Remove it."
        if len(slopes.names) > limits.SLOPES:
            yield f"has over the limit of {limits.SLOPES} slopes. Remove some."

    def usual_slope(self, spec: Spec, given: Flags) -> Design:
        """The visit time, if it is a number and enough subjects have three of these visits."""
        time, n_followed = self.others.get("time"), (np.bincount(self.subject[given]) >= 3).sum()
        if time and time.names[0] not in spec.categorical and n_followed >= _ENOUGH_FOR_A_SLOPE:
            return time
        return Design.empty(len(self.subject))

    def n_absent(self, n_subjects: int) -> int:
        return int((np.bincount(self.subject, minlength=n_subjects) == 0).sum())

    def section(self, spec: Spec) -> VisitsSection:
        return next(section for section in spec.visits if section.name == self.name)

    def coded(self, spec: Spec, cohort: Cohort) -> Self:
        section = self.section(spec)
        others = cohort.visit_designs(section, self.subject)
        if section.time_name and (time := self.numeric_time) is not None:
            others["time"] = Design((section.time_name,), time[None])
        return replace(self, design=others.pop("covariates"), others=others)

    @property
    def columns(self) -> Design:
        """Of every list of terms, and any numeric time."""
        return Design.merged([self.design, *self.others.values()])

    def at(self, visits: Integers, subject: Integers) -> Self:
        """These visits, as those of these subjects."""
        design, time = self.design.take(visits), taken(self.time, visits)
        others = {key: other.take(visits) for key, other in self.others.items()}
        return replace(self, subject=subject, design=design, time=time, others=others)

    @cached_property
    def _first_visits(self) -> Integers:
        """Where each subject's visits begin; two more entries cover the subjects after the last."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.subject)), [len(self.subject)]])

    def take(self, rows: Rows) -> Self:
        rows = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        return self.at(*self.visits_of(rows))

    def visits_of(self, rows: Integers) -> tuple[Integers, Integers]:
        """The visits of these subjects, and whose each is, numbered in the order given."""
        rows = np.minimum(rows, len(self._first_visits) - 2)
        first = self._first_visits[rows]
        counts = self._first_visits[rows + 1] - first
        subject = np.repeat(np.arange(len(rows)), counts)
        visits = np.arange(len(subject)) + (first - np.cumsum(counts) + counts)[subject]
        return visits, subject
