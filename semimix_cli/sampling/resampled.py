"""The scheme of a study that has been run: its subjects and visits, drawn again."""

import numpy as np

from semimix_cli.arrays import Integers, Random, taken
from semimix_cli.data.clocks import visit_origins
from semimix_cli.data.cohort import Attendance, Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import FollowUp
from semimix_cli.data.scenarios import steady_columns
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Columns


class ResampledScheme(Scheme):
    def __init__(self, spec: Spec, dataset: Dataset, cohort: Cohort) -> None:
        self.spec = spec
        self.dataset = dataset
        self.coding = cohort.coding
        self.copies = dataset.copies
        self.strata, self.columns = cohort.strata, dict(cohort.columns)
        self.changing: dict[str, Columns] = {}
        for visits in dataset.visits:
            steady, self.changing[visits.name] = steady_columns(spec, cohort, visits)
            self.columns = {**steady, **self.columns}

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
        columns = {name: column[rows] for name, column in self.columns.items()}
        strata, weights = taken(self.strata, rows), taken(self.dataset.sampling_weights, rows)
        return Cohort(n, columns, self.coding, strata, cluster, None, weights, rows)

    def attendance(
        self, section: VisitsSection, cohort: Cohort, follow_up: FollowUp | None, random: Random
    ) -> Attendance:
        """Who lives longer than their original takes the visits of somebody followed that long."""
        real = next(visits for visits in self.dataset.visits if visits.name == section.name)
        assert cohort.origin is not None
        donors, end, seen = cohort.origin, np.full(cohort.n, np.inf), self.dataset.follow_up
        if seen and follow_up and real.numeric_time is not None and section.after_event != "keep":
            origins = visit_origins(section, seen)
            followed, end = seen.last_seen - origins, follow_up.last_seen - origins[donors]
            order = np.argsort(followed, kind="stable")
            shortest = np.minimum(np.searchsorted(followed[order], end), len(order) - 1)
            others = order[random.integers(shortest, len(order))]
            donors = np.where(followed[donors] >= end, donors, others)
        visits, subject = real.visits_of(donors)
        if real.time is not None:
            kept = real.time[visits] * section.time_factor <= end[subject]
            subject, visits = subject[kept], visits[kept]
        columns = {name: column[visits] for name, column in self.changing[real.name].items()}
        cells = taken(real.given, visits).astype(np.int8) - 1
        return Attendance(subject, columns, cells, taken(real.time, visits), real.time_labels)
