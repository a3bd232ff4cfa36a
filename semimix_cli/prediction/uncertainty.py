"""The uncertainty of a fit, in the form that the delta method needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, covariance_root
from semimix_cli.baseline.chains import Solver
from semimix_cli.latent.population import Population
from semimix_cli.latent.saved import SavedModel

Estimate = tuple[Floats, Floats | float, Flags | bool]  # one row of `Estimates`


@dataclass(frozen=True, eq=False)
class Estimates:
    """Probabilities: (n_quantities, n). `se` is NaN where there is none."""

    value: Floats
    se: Floats
    unbounded: Flags  # it owes most of its variance to an infinite estimate

    @staticmethod
    def blank(n_quantities: int, n: int) -> Estimates:
        shape = (n_quantities, n)
        return Estimates(np.full(shape, np.nan), np.full(shape, np.nan), np.zeros(shape, bool))

    def fill(self, quantity: int, columns: Integers | slice, found: Estimate) -> None:
        for table, row in zip((self.value, self.se, self.unbounded), found, strict=True):
            table[quantity][columns] = row

    def take(self, columns: Integers) -> Estimates:
        return Estimates(self.value[:, columns], self.se[:, columns], self.unbounded[:, columns])


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The estimates move independently along each column of `axes`, by one standard error."""

    population: Population
    axes: Floats  # (n_parameters, n_axes)
    n_regular: int  # the rest are the flat directions of a fit with an infinite estimate

    @staticmethod
    def of(population: Population, saved: SavedModel) -> Uncertainty | None:
        """None when the fit has no covariance, or its baseline has no standard error."""
        covariance, baseline = saved.covariance, saved.baseline
        if covariance is None or np.isnan(covariance).any():
            return None
        if baseline is not None and baseline.information is None:
            return None
        axes = np.concatenate([covariance_root(covariance), saved.flat_axes], axis=1)
        return Uncertainty(population, axes, len(covariance))

    @cached_property
    def local(self) -> Floats:
        """How the parts' coefficients move along the axes: (n_local, n_axes)."""
        return self.population.structure.jacobian(self.population.values) @ self.axes

    @cached_property
    def solve(self) -> Solver:
        """Multiplies by the baseline's covariance when the parameters are known."""
        baseline = self.population.baseline
        assert baseline is not None and baseline.information is not None
        return baseline.information.solver()

    def errors(self, moves: Floats, more_variance: Floats | float = 0.0) -> tuple[Floats, Flags]:
        """From a quantity's moves along the axes (n_axes, n): its `se` and `unbounded`."""
        regular, flat = (np.einsum("an,an->n", m, m) for m in np.split(moves, [self.n_regular]))
        variance = np.maximum(regular + more_variance, 0)
        return np.sqrt(variance), flat > variance
