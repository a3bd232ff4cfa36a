"""The arrays that a model is fitted to, in the units of the user's data.

A row is a subject, except that Cox (start, stop] data have several rows a subject.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from semimix_cli.arrays import Floats, Integers

Rows = Integers | slice
_Column = TypeVar("_Column", bound=np.ndarray)


def _take(column: _Column | None, rows: Rows) -> _Column | None:
    return None if column is None else column[rows]  # type: ignore[return-value]


def _take_columns(table: np.ndarray, rows: Rows) -> np.ndarray:
    return table[:, rows] if isinstance(rows, slice) else np.take(table, rows, axis=1)


@dataclass(frozen=True)
class Design:
    """Coded covariates with no intercept, named as `age`, `arm.treated` or `arm.treated:age`."""

    names: tuple[str, ...]
    values: Floats  # (n_columns, n_rows), C order
    by_class: frozenset[str] = frozenset()  # the names with a coefficient per class

    @staticmethod
    def empty(n_rows: int) -> Design:
        return Design((), np.empty((0, n_rows)))

    def take(self, rows: Rows) -> Design:
        return replace(self, values=_take_columns(self.values, rows))


@dataclass(frozen=True)
class Survival:
    """Follow-up, with times that differ only by rounding error already merged.

    `time` is the end of follow-up, the inspection time or an interval's left end.
    """

    censoring: Literal["right", "current_status", "interval"]
    time: Floats
    event: Integers  # 0 for none, else the cause from 1; for intervals, 1 where `right` is finite
    design: Design
    right: Floats | None = None  # intervals only; infinite when right-censored
    entry: Floats | None = None  # below `time`
    strata: Integers | None = None  # positions in `strata_names`
    strata_names: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()  # empty unless causes compete

    @property
    def stratum_numbers(self) -> Integers:
        """All zero when there are no strata."""
        if self.strata is None:
            return np.zeros(len(self.time), np.intp)
        return self.strata.astype(np.intp, copy=False)

    def take(self, rows: Rows) -> Survival:
        return replace(
            self,
            time=self.time[rows],
            event=self.event[rows],
            design=self.design.take(rows),
            right=_take(self.right, rows),
            entry=_take(self.entry, rows),
            strata=_take(self.strata, rows),
        )


@dataclass(frozen=True)
class Scale:
    """Items that share their levels."""

    name: str  # empty when the spec has no `scales`
    items: tuple[str, ...]
    levels: tuple[str, ...]
    answers: Integers  # (n_items, n_visits) int8: the level from 0, or -1 when missing

    def turned(self, items: Collection[str]) -> Scale:
        """With these items' levels in the opposite order. Turning twice changes nothing."""
        rows = [row for row, item in enumerate(self.items) if item in items]
        if not rows:
            return self
        answers = self.answers.copy()
        answers[rows] = np.where(answers[rows] < 0, -1, len(self.levels) - 1 - answers[rows])
        return replace(self, answers=answers)


@dataclass(frozen=True)
class Items:
    """Questionnaire answers, a column for each visit. A subject may have no visit."""

    subject: Integers  # (n_visits,) the dataset row of each visit, ascending
    scales: tuple[Scale, ...]
    design: Design  # over visits
    time: Floats | None = None  # the visit's time, or its position in `time_labels`
    time_labels: tuple[str, ...] = ()  # only when visits are named in words

    @cached_property
    def _first_visits(self) -> Integers:
        """Where each subject's visits begin; two more entries cover the subjects after the last."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.subject)), [len(self.subject)]])

    def take(self, rows: Rows) -> Items:
        """The visits of these subjects, who are renumbered in the order given."""
        if isinstance(rows, slice):
            rows = np.arange(rows.start, rows.stop)
        rows = np.minimum(rows, len(self._first_visits) - 2)
        first = self._first_visits[rows]
        counts = self._first_visits[rows + 1] - first
        subject = np.repeat(np.arange(len(rows)), counts)
        visits = np.arange(len(subject)) + (first - np.cumsum(counts) + counts)[subject]
        return replace(
            self,
            subject=subject,
            scales=tuple(replace(s, answers=_take_columns(s.answers, visits)) for s in self.scales),
            design=self.design.take(visits),
            time=_take(self.time, visits),
        )


@dataclass(frozen=True)
class Response:
    """A yes-or-no outcome with linear and smooth terms."""

    outcome: Floats  # 0 or 1
    design: Design
    smooth: Design

    def take(self, rows: Rows) -> Response:
        return Response(self.outcome[rows], self.design.take(rows), self.smooth.take(rows))


@dataclass(frozen=True)
class Dataset:
    n_rows: int
    membership: Design
    survival: Survival | None = None
    items: Items | None = None
    response: Response | None = None
    frequency: Floats | None = None  # positive whole numbers: the row stands this many times
    sampling_weights: Floats | None = None  # positive
    cluster: Integers | None = None  # codes from 0
    subject: Integers | None = None  # codes from 0, only when an `id` has several rows

    @cached_property
    def copies(self) -> Floats:
        """How many subjects each row stands for."""
        return np.ones(self.n_rows) if self.frequency is None else self.frequency

    @cached_property
    def weights(self) -> Floats:
        """What each row's log-likelihood is multiplied by."""
        return self.copies if self.sampling_weights is None else self.copies * self.sampling_weights

    @property
    def unit(self) -> Integers | None:
        """Which rows belong together, or None when all are independent."""
        return self.subject if self.cluster is None else self.cluster

    @property
    def has_recurrent_events(self) -> bool:
        if self.subject is None or self.survival is None:
            return False
        return bool(np.bincount(self.subject[self.survival.event > 0], minlength=1).max() > 1)

    def take(self, rows: Rows) -> Dataset:
        """These rows in this order. A slice needs its start and stop, within the data."""
        return Dataset(
            n_rows=rows.stop - rows.start if isinstance(rows, slice) else len(rows),
            membership=self.membership.take(rows),
            survival=self.survival and self.survival.take(rows),
            items=self.items and self.items.take(rows),
            response=self.response and self.response.take(rows),
            frequency=_take(self.frequency, rows),
            sampling_weights=_take(self.sampling_weights, rows),
            cluster=_take(self.cluster, rows),
            subject=_take(self.subject, rows),
        )
