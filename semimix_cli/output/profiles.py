"""The profile likelihood of one parameter, or of two."""

from typing import Literal

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.output.listing import Columns
from semimix_cli.output.result import SCHEMA_VERSION, Interval
from semimix_cli.records import LimitKind, Notice, Record, Status

HEADROOM = 2.0  # the top of a curve's picture, in cut-offs


class ProfilePoints(Record):
    schema_version: int = SCHEMA_VERSION
    status: Status
    loglik: float  # at the maximum
    level: float
    cutoff: float
    se_method: str
    # At each point, twice the fall of the profile: None where it is impossible or was not reached.
    statistic: list[float | None]
    quadratic: list[float | None]  # Wald's statistic there
    warnings: list[Notice] = []


class ProfileCurve(ProfilePoints):
    parameter: str
    estimate: float | None
    infinite: Literal["+", "-"] | None
    lr_ci: Interval
    lr_limits: tuple[LimitKind, LimitKind]
    wald_ci: Interval | None
    value: list[float]

    def columns(self) -> Columns:
        return {"value": self.value, "statistic": self.statistic, "quadratic": self.quadratic}


class ProfileRegion(ProfilePoints):
    """The points of the grid are listed with the first parameter changing fastest."""

    parameters: tuple[str, str]
    estimates: list[float | None]
    covariance: list[list[float]] | None  # of the Wald ellipse, if there is one
    extents: list[Interval]  # how far the region reaches in each parameter
    extent_limits: list[tuple[LimitKind, LimitKind]]
    grid: tuple[list[float], list[float]]

    def wald(self, across: Floats, up: Floats) -> Floats:
        """Wald's statistic on any grid: (n_up, n_across)."""
        if self.covariance is None:
            return np.full((len(up), len(across)), np.nan)
        gaps = np.stack(np.meshgrid(across, up), axis=-1) - np.array(self.estimates)
        return (gaps @ np.linalg.inv(self.covariance) * gaps).sum(axis=-1)

    def refined(self, n_across: int, n_up: int) -> tuple[Floats, Floats, Floats]:
        """Another grid over the same ranges, and the statistic on it, for drawing.

        Only the departure from the quadratic is interpolated, so a narrow region stays smooth.
        """
        old_across, old_up = (np.array(values) for values in self.grid)
        across = np.linspace(old_across[0], old_across[-1], n_across)
        up = np.linspace(old_up[0], old_up[-1], n_up)
        rest = np.array(self.statistic, dtype=float).reshape(len(old_up), -1)
        rest -= np.nan_to_num(self.wald(old_across, old_up))

        def spread(table: Floats) -> Floats:
            table = np.array([np.interp(across, old_across, row) for row in table])
            return np.array([np.interp(up, old_up, column) for column in table.T]).T

        # A constraint that cuts a cell from corner to corner leaves this weight at its centre.
        known = spread(np.isfinite(rest) * 1.0)
        rest = spread(np.nan_to_num(rest)) / np.where(known >= 0.75, known, np.nan)
        return across, up, rest + np.nan_to_num(self.wald(across, up))

    def columns(self) -> Columns:
        across, up = self.grid
        return {
            self.parameters[0]: across * len(up),
            self.parameters[1]: [value for value in up for _ in across],
            "statistic": self.statistic,
            "quadratic": self.quadratic,
        }
