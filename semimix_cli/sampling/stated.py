"""The scheme that a spec's `simulate` section states."""

from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Random
from semimix_cli.data.categories import choose_categories
from semimix_cli.data.cohort import Attendance, Cohort
from semimix_cli.data.observed import FollowUp
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.simulation import (
    CovariateSpec,
    DistributionSpec,
    SimulateSpec,
    VisitsSpec,
)
from semimix_cli.terms.design import Coding, knots_for
from semimix_cli.terms.labels import Labels, in_order
from semimix_cli.terms.term import columns_in
from semimix_cli.words import tidy

_FOR_KNOTS = 2000  # values of each covariate, from which a spline's knots are taken


def draw_numbers(stated: DistributionSpec, size: int, random: Random) -> Floats:
    if stated.uniform:
        return random.uniform(stated.uniform[0], stated.uniform[1], size)
    if stated.exponential:
        return random.exponential(stated.exponential, size)
    if stated.lognormal:
        return random.lognormal(stated.lognormal[0], stated.lognormal[1], size)
    return np.full(size, stated.constant, dtype=float)


def _column(stated: CovariateSpec, size: int, random: Random) -> Floats | Labels:
    if stated.levels:
        sizes = np.array(list(stated.levels.values()))
        return Labels(random.choice(len(sizes), size, p=sizes / sizes.sum()), _names(stated))
    if stated.normal:
        return random.normal(stated.normal[0], stated.normal[1], size)
    if stated.bernoulli is not None:
        return (random.random(size) < stated.bernoulli).astype(float)
    return draw_numbers(stated, size, random)


def _names(stated: CovariateSpec) -> list[str]:
    return list(map(tidy, stated.levels or ()))


class StatedScheme(Scheme):
    def __init__(self, spec: Spec, stated: SimulateSpec) -> None:
        self.spec, self.stated, self.visits = spec, stated, stated.visits or VisitsSpec()
        self.correlation = stated.clusters.correlation if stated.clusters else 0.0
        self._strata = spec.sampling.strata
        parts = (_names(stated.covariates[name]) for name in self._strata)
        self._combinations = [" / ".join(names) for names in product(*parts) if names]
        possible: dict[str, Floats | Labels] = {}
        for name in columns_in(spec.terms):
            if name not in stated.covariates:
                possible[name] = np.array(self.visits.times)
            elif levels := _names(stated.covariates[name]):
                possible[name] = Labels(np.arange(len(levels)), levels)
        categories = choose_categories(possible, spec.categorical)
        random = np.random.default_rng(0)
        typical = {
            name: _column(own, _FOR_KNOTS, random) for name, own in stated.covariates.items()
        }
        self.coding = Coding(
            categories=categories,
            strata=in_order(self._combinations),
            knots=knots_for(spec.terms, typical | possible),
            interactions="margins",
        )

    def cohort(self, n: int, random: Random) -> Cohort:
        stated = self.stated
        cluster = np.arange(n) // stated.clusters.size if stated.clusters else None
        columns = {}
        for name, covariate in stated.covariates.items():
            if covariate.per != "visit":
                column = _column(covariate, n, random)
                is_shared = cluster is not None and covariate.per == "cluster"
                columns[name] = column[cluster] if is_shared else column  # type: ignore[index]
        strata = None
        if parts := [c for name in self._strata if isinstance(c := columns[name], Labels)]:
            codes = np.ravel_multi_index([p.codes for p in parts], [len(p.names) for p in parts])
            strata = Labels(codes, self._combinations).recoded(self.coding.strata).astype(np.int64)
        return Cohort(n, columns, self.coding, strata, cluster)

    def attendance(
        self, section: VisitsSection, cohort: Cohort, follow_up: FollowUp | None, random: Random
    ) -> Attendance:
        times, followed, entry = np.array(self.visits.times), np.full(cohort.n, np.inf), None
        if follow_up is not None:
            entry = follow_up.entry
            followed = follow_up.last_seen - (0.0 if entry is None else entry)
        due = times * section.time_factor <= followed[:, None]
        subject, number = np.nonzero(due & (random.random(due.shape) >= self.visits.missed))
        asked = random.random((len(section.all_items), len(subject))) >= self.visits.unanswered
        kept = asked.any(axis=0)
        subject, time = subject[kept], times[number[kept]]
        if entry is not None and section.time_origin == "survival":
            time = time + entry[subject] / section.time_factor
        columns = {
            name: _column(covariate, len(subject), random)
            for name, covariate in self.stated.covariates.items()
            if covariate.per == "visit"
        }
        if section.time_name:
            columns[section.time_name] = time
        return Attendance(subject, columns, asked[:, kept].astype(np.int8, order="C") - 1, time)
