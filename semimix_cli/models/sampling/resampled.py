"""The scheme of a study that has been run: its subjects, censoring and visits, drawn again."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.clocks import visit_origins
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.data.design import Columns
from semimix_cli.data.labels import Labels
from semimix_cli.data.provenance import Coding
from semimix_cli.models.at_risk import reaching
from semimix_cli.models.grouping import has_tied_events
from semimix_cli.models.sampling.scheme import Attendance, Cohort, Random, Scheme
from semimix_cli.spec.schema import Spec

_EVENTS_A_MARK = 3  # on average, for a study's times to count as its whole calendar


def _last_seen(survival: Survival) -> Floats:
    if survival.right is None:
        return survival.time
    return np.where(survival.event > 0, survival.right, survival.time)


class Censoring:
    """The reverse Kaplan-Meier estimate, which supplies the censoring times that events hid."""

    def __init__(self, survival: Survival, copies: Floats) -> None:
        self.seen = _last_seen(survival)
        self.hidden = (survival.event > 0) & (survival.censoring != "current_status")
        times, position = np.unique(self.seen[~self.hidden], return_inverse=True)
        censored = np.bincount(position, copies[~self.hidden], len(times))
        at_risk = censored + reaching(self.seen, copies, times, strictly=True)
        if survival.entry is not None:
            at_risk -= reaching(survival.entry, copies, times)
        hazards = -np.log(np.maximum(1 - censored / at_risk, 1e-30))
        self.cumulative = np.append(0.0, hazards.cumsum())
        self.times = np.append(times, self.seen.max())

    def draw(self, rows: Integers, random: Random) -> Floats:
        """A row's own censoring time if it was seen, else one no earlier than its event."""
        spent = self.cumulative[np.searchsorted(self.times, self.seen[rows])]
        reached = spent + random.exponential(size=len(rows))
        drawn = self.times[np.searchsorted(self.cumulative[1:], reached, "right")]
        return np.where(self.hidden[rows], drawn, self.seen[rows])


class Calendar:
    """The times that a study with tied events could have recorded."""

    def __init__(self, survival: Survival, copies: Floats) -> None:
        failed = survival.event > 0
        self.marks = np.union1d([0.0], survival.time)
        gaps = np.diff(self.marks)
        # Where most events tie, the recorded times are all that there can be. Elsewhere the gaps
        # between them are cut as finely as the finest.
        is_full = copies @ failed >= _EVENTS_A_MARK * len(np.unique(survival.time[failed]))
        self.counts = np.ones(len(gaps)) if is_full else np.round(gaps / gaps.min(initial=np.inf))

    def rounded_up(self, time: Floats) -> Floats:
        inside = np.flatnonzero((time > 0) & (time <= self.marks[-1]))
        gap = np.searchsorted(self.marks, time[inside]) - 1
        end, step = self.marks[gap + 1], np.diff(self.marks)[gap] / self.counts[gap]
        rounded = time.copy()
        rounded[inside] = end - np.floor((end - time[inside]) / step) * step
        return rounded


class ResampledScheme(Scheme):
    def __init__(
        self, spec: Spec, dataset: Dataset, coding: Coding, columns: Columns, of_visits: Columns
    ) -> None:
        self.spec, self.dataset, self.coding = spec, dataset, coding
        self.copies = dataset.copies
        self.censoring = Censoring(dataset.survival, self.copies) if dataset.survival else None
        survival, self.calendar = dataset.survival, None
        if (
            survival
            and survival.censoring == "right"
            and has_tied_events(survival, dataset.frequency)
        ):
            self.calendar = Calendar(survival, self.copies)
        self.columns, self.changing = dict(columns), {}
        if dataset.items and spec.items:
            subject = dataset.items.subject
            # A subject who has no visit borrows from the next one.
            first = np.searchsorted(subject, np.arange(dataset.n_rows)).clip(max=len(subject) - 1)
            for name, column in of_visits.items():
                values = column.codes if isinstance(column, Labels) else column
                if name == spec.items.time_name or (values != values[first[subject]]).any():
                    self.changing[name] = column
                else:
                    self.columns.setdefault(name, column[first])

    def _rows(self, n: int, random: Random) -> tuple[Integers, Integers | None]:
        """Subjects, or whole clusters until there are n subjects, with their new clusters."""
        cluster, copies = self.dataset.cluster, self.copies
        if cluster is None:
            return random.choice(len(copies), n, p=copies / copies.sum()), None
        order = np.argsort(cluster, kind="stable")
        sizes = np.bincount(cluster, copies).astype(np.int64)
        chosen = random.integers(len(sizes), size=n)
        ends = sizes[chosen].cumsum()
        new = np.searchsorted(ends, np.arange(n), "right")
        place = sizes.cumsum()[chosen[new]] - (ends[new] - np.arange(n))
        return order[np.searchsorted(copies[order].cumsum(), place, "right")], new

    def cohort(self, n: int, random: Random) -> Cohort:
        rows, cluster = self._rows(n, random)
        weights = self.dataset.sampling_weights
        survival = self.dataset.survival and self.dataset.survival.take(rows)
        return Cohort(
            n,
            {name: column[rows] for name, column in self.columns.items()},
            self.censoring.draw(rows, random) if self.censoring else np.full(n, np.inf),
            survival.entry if survival else None,
            survival.strata if survival else None,
            cluster,
            None if weights is None else weights[rows],
            rows,
        )

    def recorded(self, time: Floats) -> Floats:
        return self.calendar.rounded_up(time) if self.calendar else time

    def attendance(self, cohort: Cohort, until: Floats, random: Random) -> Attendance:
        """Who lives longer than their original takes the visits of somebody followed that long."""
        items, stated, survival = self.dataset.items, self.spec.items, self.dataset.survival
        assert items is not None and stated is not None and cohort.origin is not None
        donors, end = cohort.origin, np.full(cohort.n, np.inf)
        is_timed = items.time is not None and not items.time_labels and stated.after_event != "keep"
        if survival is not None and is_timed:
            origins = visit_origins(stated, survival.entry, self.dataset.n_rows)
            followed, end = survival.time - origins, until - origins[donors]
            order = np.argsort(followed, kind="stable")
            shortest = np.minimum(np.searchsorted(followed[order], end), len(order) - 1)
            others = order[random.integers(shortest, len(order))]
            donors = np.where(followed[donors] >= end, donors, others)
        counts = np.bincount(items.subject, minlength=self.dataset.n_rows)
        subject = np.repeat(np.arange(cohort.n), counts[donors])
        visits = (
            np.arange(len(subject)) + (counts.cumsum()[donors] - counts[donors].cumsum())[subject]
        )
        if items.time is not None:
            kept = items.time[visits] * stated.time_factor <= end[subject]
            subject, visits = subject[kept], visits[kept]
        return Attendance(
            subject,
            {name: column[visits] for name, column in self.changing.items()},
            np.concatenate([scale.answers[:, visits] >= 0 for scale in items.scales]),
            None if items.time is None else items.time[visits],
            items.time_labels,
        )

    def brackets(self, cohort: Cohort, time: Floats, random: Random) -> tuple[Floats, Floats]:
        """The data do not show the inspections, so each subject is seen at even gaps, as long as
        one of the data's intervals. A gap of zero gives the exact time."""
        survival = self.dataset.survival
        assert survival is not None and survival.right is not None
        gaps = random.choice((survival.right - survival.time)[survival.event > 0], cohort.n)
        exact, seen = gaps == 0, np.minimum(time, cohort.horizon)
        passed = np.maximum(np.ceil(seen / np.where(exact, 1.0, gaps)) - 1, 0)
        left = np.where(exact, seen, passed * gaps)
        right = np.where(exact, seen, np.minimum((passed + 1) * gaps, cohort.horizon))
        happened = time <= cohort.horizon
        return np.where(happened, left, cohort.horizon), np.where(happened, right, np.inf)
