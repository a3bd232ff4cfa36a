"""A fitted step baseline, with the shared covariates at their centres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.baseline.chains import ChainSystem
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.knots import Excess

# Stands for an infinite jump of a right-censored baseline. Unlike infinity it keeps the ratios in
# which causes share the last fall in survival.
INFINITE_JUMP = 1e60


def is_infinite(values: Floats) -> Flags:
    return values > INFINITE_JUMP * 1e-15


@dataclass(frozen=True, eq=False)
class StepEstimate:
    grid: Grid
    jumps: Floats  # the last of a chain is infinite where survival falls to zero
    # The information for the cumulative values when the parameters are known. None where the
    # baseline converges more slowly than root n, and so has no standard error.
    information: ChainSystem | None = None
    sensitivity: Floats | None = None  # dΛ/d(parameters): (n_parameters, n_jumps)
    excess: Excess | None = None  # only where the variance is robust

    @cached_property
    def cumulative(self) -> Floats:
        return self.grid.segments.running(self.jumps)

    def at(self, chain: Integers | int, time: Floats) -> Floats:
        position, started = self.grid.locate(chain, time)
        return np.where(started, self.cumulative[position], 0.0)
