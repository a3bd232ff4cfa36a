"""The values of a simple outcome, with its linear and smooth terms."""

from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats, Rows
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.observed import Observed
from semimix_cli.outcomes.simple.section import SECTION
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.design import Design
from semimix_cli.terms.rank import design_faults
from semimix_cli.words import quoted

_LEAST_SMOOTH_VALUES = 4


@dataclass(frozen=True, kw_only=True)
class Measured(Observed):
    name = SECTION.name
    values: Floats
    smooth: Design

    @staticmethod
    def of(values: Floats) -> Measured:
        """With no covariates yet."""
        empty = Design.empty(len(values))
        return Measured(values=values, design=empty, smooth=empty)

    def take(self, rows: Rows) -> Measured:
        design, smooth = self.design.take(rows), self.smooth.take(rows)
        return Measured(values=self.values[rows], design=design, smooth=smooth)

    def coded(self, spec: Spec, cohort: Cohort) -> Measured:
        section = spec.of(SECTION)
        design, smooth = cohort.design(section.covariates), cohort.design(section.smooth)
        return replace(self, design=design, smooth=smooth)

    @property
    def designs(self) -> dict[str, Design]:
        return {self.name: self.design, "smooth": self.smooth}

    @property
    def event_counts(self) -> dict[str, int]:
        return {"event": int(self.values.sum())}

    def obstacles(self, spec: Spec) -> Faults:
        linear, smooth = self.design, self.smooth
        if self.values.min() == self.values.max():
            column = quoted(spec.of(SECTION).column)
            yield self.name, f"{column} has one outcome on every row. Check its coding."
        for name, values in zip(smooth.names, smooth.values, strict=True):
            if all(len(np.unique(part)) < _LEAST_SMOOTH_VALUES for part in (values[:999], values)):
                yield (
                    f"{self.name}.smooth",
                    f"{quoted(name)} has fewer than {_LEAST_SMOOTH_VALUES} distinct values. Move "
                    "it to the covariates.",
                )
        both = Design(linear.names + smooth.names, np.concatenate([linear.values, smooth.values]))
        yield from ((f"{self.name}.covariates", fault) for fault in design_faults(both, 1))
