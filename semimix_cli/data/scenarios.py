"""A cohort in which every subject has one level of a column, and subgroups of a cohort."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Visits
from semimix_cli.errors import InputError
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Columns
from semimix_cli.terms.labels import Labels, as_labels, in_order, positions_in
from semimix_cli.words import listed, quoted

_MOST_LEVELS = 20  # of a column of numbers


def steady_columns(spec: Spec, cohort: Cohort, visits: Visits) -> tuple[Columns, Columns]:
    """The visits' covariates: by subject those that never change, and by visit the others.

    A subject who has no visit borrows from the next one.
    """
    subject, time_name = visits.subject, visits.section(spec).time_name
    first = np.searchsorted(subject, np.arange(cohort.n)).clip(max=len(subject) - 1)
    steady, changing = {}, {}
    for name, column in cohort.visit_columns.get(visits.name, {}).items():
        values = column.codes if isinstance(column, Labels) else column
        if name == time_name or (values != values[first[subject]]).any():
            changing[name] = column
        else:
            steady[name] = column[first]
    return steady, changing


class Scenarios:
    """`needed` are the columns on which something about the subjects depends."""

    def __init__(
        self, spec: Spec, cohort: Cohort, dataset: Dataset, needed: Collection[str]
    ) -> None:
        self._strata_columns, self._weights = spec.sampling.strata, dataset.weights
        columns, self._parts = dict(cohort.columns), self._split(cohort, spec.sampling.strata)
        for visits in dataset.visits:
            steady = steady_columns(spec, cohort, visits)[0]
            if borrowed := {
                n: c for n, c in steady.items() if n in needed and n not in (*columns, *self._parts)
            }:
                self._weights = self._weights * (
                    np.bincount(visits.subject, minlength=cohort.n) > 0
                )
                columns |= borrowed
        self._cohort = replace(cohort, columns={**self._parts, **columns})
        if changing := [name for name in needed if name not in self._cohort.columns]:
            raise InputError(
                f"{listed(changing)} changes between a subject's visits, so there is no one value "
                "to average over."
            )

    @staticmethod
    def _split(cohort: Cohort, columns: list[str]) -> dict[str, Labels]:
        """The strata, as the columns that they combine."""
        if cohort.strata is None:
            return {}
        names = [name.split(" / ", len(columns) - 1) for name in cohort.coding.strata]
        parts = {}
        for column, own in zip(columns, zip(*names, strict=True), strict=True):
            levels = in_order(set(own))
            parts[column] = Labels(
                np.array([levels.index(name) for name in own])[cohort.strata], levels
            )
        return parts

    def levels(self, column: str) -> list[str]:
        """The reference comes first."""
        if levels := self._cohort.coding.categories.get(column):
            return levels
        values = self._cohort.columns[column]
        if not isinstance(values, Labels) and len(np.unique(values)) > _MOST_LEVELS:
            raise InputError(
                f"{quoted(column)} has over {_MOST_LEVELS} values. Use a column of groups."
            )
        return in_order(as_labels(values).used())

    def with_level(self, column: str | None, level: str) -> Cohort:
        cohort = self._cohort
        if column is None:
            return cohort
        same = Labels(np.zeros(cohort.n, np.intp), [level])
        values = (
            same if isinstance(cohort.columns[column], Labels) else np.full(cohort.n, float(level))
        )
        cohort = replace(cohort, columns={**cohort.columns, column: values})
        if cohort.strata is None or column not in self._parts:
            return cohort
        place, names = self._strata_columns.index(column), []
        for name in cohort.coding.strata:
            parts = name.split(" / ", len(self._parts) - 1)
            names.append(" / ".join([*parts[:place], level, *parts[place + 1 :]]))
        strata = Labels(cohort.strata, names)
        if ((codes := strata.recoded(cohort.coding.strata)) < 0).any():
            raise InputError(f"nobody is in the stratum {listed(strata[codes < 0].used())}.")
        return replace(cohort, strata=codes.astype(np.int64))

    def weights(self, where: Mapping[str, list[str]]) -> Floats:
        """Zero outside the subgroup."""
        weights = self._weights
        for column, values in where.items():
            levels = self.levels(column)
            if strangers := [
                v
                for v, place in zip(values, positions_in(levels, values), strict=True)
                if place < 0
            ]:
                raise InputError(
                    f"{quoted(column)} has no {listed(strangers)}. It has {listed(levels)}."
                )
            weights = weights * (as_labels(self._cohort.columns[column]).recoded(values) >= 0)
        if not weights.any():
            raise InputError("no subject is in the subgroup of `where`.")
        return weights
