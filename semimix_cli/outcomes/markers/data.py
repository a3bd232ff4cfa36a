"""The markers' values at the visits, as they were recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, Rows, taken
from semimix_cli.data.cohort import Attendance
from semimix_cli.data.observed import Visits
from semimix_cli.outcomes.markers.section import GAUSSIAN, Marker, MarkersSpec
from semimix_cli.spec.faults import within
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.design import Design
from semimix_cli.terms.rank import design_faults
from semimix_cli.words import quoted

_FEWEST_FOR_A_SPLINE = 10  # distinct values


@dataclass(frozen=True, kw_only=True)
class Markers(Visits):
    name, count_key = MarkersSpec.name, "n_measurements"
    values: Floats  # (n_markers, n_visits), NaN where there is none

    @staticmethod
    def of(visits: Attendance, values: Floats) -> Markers:
        """With no covariates yet."""
        return Markers(values=values, **visits.uncoded)

    @property
    def given(self) -> Flags:
        return ~np.isnan(self.values)

    def at(self, visits: Integers, subject: Integers) -> Markers:
        return replace(super().at(visits, subject), values=taken(self.values, visits))

    def measured(self, index: int) -> Rows:
        """The visits at which one marker has a value."""
        is_missing = np.isnan(self.values[index])
        return np.flatnonzero(~is_missing) if is_missing.any() else slice(None)

    def design_of(self, marker: Marker) -> Design:
        return self.others.get(marker.covariates_key, self.design)

    @property
    def designs(self) -> dict[str, Design]:
        own = {key: design for key, design in self.others.items() if key.endswith(".covariates")}
        return {self.name: self.design} | {
            key.split(".", 1)[1].rpartition(".")[0]: d for key, d in own.items()
        }

    def value_summaries(self, spec: Spec) -> Iterator[dict[str, Any]]:
        for name, values in zip(self.section(spec).all_items, self.values, strict=True):
            known = values[~np.isnan(values)]
            low, middle, high = np.quantile(known, [0, 0.5, 1])
            spread = {"minimum": low, "median": middle, "maximum": high}
            yield {"name": name, "n": len(known), "n_missing": len(values) - len(known)} | spread

    def obstacles(self, spec: Spec) -> Faults:
        faults = (self._faults(spec, *pair) for pair in enumerate(spec.of(MarkersSpec).each))
        return within(self.name, iter(dict.fromkeys(chain(*faults))))

    def _faults(self, spec: Spec, index: int, marker: Marker) -> Faults:
        rows, name = self.measured(index), quoted(marker.name)
        values = self.values[index, rows]
        if not len(values):
            yield "columns", f"nobody in use has a value of {name}. Remove it."
            return
        if values.min() == values.max():
            yield "columns", f"{name} is constant: it is {values[0]:g} at every visit. Remove it."
            return
        if marker.transform == "spline" and len(np.unique(values)) < _FEWEST_FOR_A_SPLINE:
            yield (
                "columns",
                f"{name} has fewer than {_FEWEST_FOR_A_SPLINE} distinct values, too few to "
                "estimate a transformation from. List it under items, with its levels.",
            )
        where = "" if isinstance(rows, slice) else f"Where {name} is measured, "
        for fault in design_faults(self.design_of(marker).take(rows), spec.classes):
            yield marker.covariates_key, where + fault
        repeats = np.diff(self.subject[rows]) == 0
        if isinstance(marker.random, list) and not repeats.any():
            yield (
                marker.random_key,
                f"no subject has two values of {name}, so their own level cannot be told from "
                "chance. Write `random: none`.",
            )
        elif marker.family == GAUSSIAN and repeats.any() and not np.diff(values)[repeats].any():
            yield "columns", f"{name} never changes within a subject. Use it as a covariate."
        else:
            slopes = self.others[marker.random_key]
            faults = [*design_faults(slopes, 1), *self.slope_faults(slopes, self.given[index])]
            yield from ((marker.random_key, where + fault) for fault in faults)
