"""The arrays that a model is fitted to, in the units of the user's data.

A row is a subject, except that (start, stop] data have several rows a subject.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers, Rows, taken
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.observed import FollowUp, Observed, Visits
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.design import Design
from semimix_cli.terms.rank import design_faults


@dataclass(frozen=True)
class Dataset:
    n_rows: int
    membership: Design
    outcomes: tuple[Observed, ...]
    frequency: Floats | None = None  # positive whole numbers: the row stands this many times
    sampling_weights: Floats | None = None  # positive
    cluster: Integers | None = None  # codes from 0
    subject: Integers | None = None  # codes from 0, only when an `id` has several rows

    @staticmethod
    def assembled(spec: Spec, cohort: Cohort, outcomes: Iterable[Observed]) -> Dataset:
        """The outcomes beside the cohort's coded covariates."""
        coded = tuple(outcome.coded(spec, cohort) for outcome in outcomes)
        sampling = (cohort.frequency, cohort.sampling_weights, cohort.cluster)
        return Dataset(cohort.n, cohort.design(spec.membership_terms), coded, *sampling)

    def of[Kind: Observed](self, kind: type[Kind]) -> Kind:
        return next(outcome for outcome in self.outcomes if isinstance(outcome, kind))

    def having(self, outcome: Observed) -> Dataset:
        """With this in place of the outcome of its name, or added."""
        by_name = {each.name: each for each in (*self.outcomes, outcome)}
        return replace(self, outcomes=tuple(by_name.values()))

    @property
    def follow_up(self) -> FollowUp | None:
        return next((each for each in self.outcomes if isinstance(each, FollowUp)), None)

    @property
    def visits(self) -> list[Visits]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Visits)]

    @property
    def has_undated_visits(self) -> bool:
        """Whether some subject has several visits that cannot be placed in follow-up."""
        return any(visits.numeric_time is None and visits.repeat for visits in self.visits)

    @property
    def n_visits(self) -> int | None:
        """Two outcomes at one time of one subject were measured at one visit."""
        counts = [len(visits.subject) for visits in self.visits]
        if len(counts) < 2 or any(visits.time is None for visits in self.visits):
            return max(counts, default=None)
        return len(np.unique(np.concatenate([v.subject + 1j * v.time for v in self.visits])))  # type: ignore[operator]

    @property
    def value_counts(self) -> dict[str, int]:
        return {visits.count_key: int(visits.given.sum()) for visits in self.visits}

    @property
    def event_counts(self) -> dict[str, int]:
        return {name: n for each in self.outcomes for name, n in each.event_counts.items()}

    @property
    def n_events(self) -> int | None:
        return sum(counts.values()) if (counts := self.event_counts) else None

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
        if self.subject is None or self.follow_up is None:
            return False
        return bool(np.bincount(self.subject[self.follow_up.event > 0], minlength=1).max() > 1)

    def take(self, rows: Rows) -> Dataset:
        """These rows in this order. A slice needs its start and stop, within the data."""
        return Dataset(
            n_rows=rows.stop - rows.start if isinstance(rows, slice) else len(rows),
            membership=self.membership.take(rows),
            outcomes=tuple(outcome.take(rows) for outcome in self.outcomes),
            frequency=taken(self.frequency, rows),
            sampling_weights=taken(self.sampling_weights, rows),
            cluster=taken(self.cluster, rows),
            subject=taken(self.subject, rows),
        )

    def obstacles(self, spec: Spec) -> Faults:
        """Each obstacle to a fit, after the spec key that it concerns."""
        if self.n_rows < spec.classes:
            yield "classes", f"{spec.classes} classes need more than {self.n_rows} subjects."
        if self.cluster is not None and not self.cluster.any():
            yield "survival.cluster", "every row in use is in one cluster. Remove the key."
        for outcome in self.outcomes:
            yield from outcome.obstacles(spec)
        for fault in design_faults(self.membership, 1, max(spec.classes - 1, 1)):
            yield "membership.covariates", fault
