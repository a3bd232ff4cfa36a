"""What makes a Gaussian marker normal: a fixed function, or one that is estimated.

The estimated one is the value plus a cubic spline. Over the data that spline has mean zero and is
uncorrelated with the value, so the transformed marker keeps its units.
"""

from typing import Any

import numpy as np
lazy from scipy.interpolate import BSpline

from semimix_cli.arrays import Floats
from semimix_cli.outcomes.markers.section import TransformName
from semimix_cli.records import Record

_INNER_KNOTS = (0.25, 0.5, 0.75)  # quantiles
_DEGREE = 3
_LEAST_SLOPE = 0.002  # against an average of 1; at zero the Jacobian's logarithm has a pole
_GRID = 1000  # points, from which the inverse is interpolated before one step of Newton's method
_SAMPLE = 20_000  # values, over which the spline's basis is made orthonormal


def _spline(knots: list[float], coefficients: Floats) -> Any:
    return BSpline(np.pad(knots, _DEGREE, mode="edge"), coefficients, _DEGREE)


def _line(knots: list[float]) -> Floats:
    """The B-spline coefficients of the value itself."""
    return np.convolve(np.pad(knots, _DEGREE - 1, mode="edge"), np.ones(_DEGREE) / _DEGREE, "valid")


class Transform(Record):
    kind: TransformName = "none"
    knots: list[float] = []  # of a spline, with both ends
    basis: list[list[float]] = []  # the B-spline coefficients of each of its terms
    floor: float = 0.0  # where the slope of a square root is taken for zero, at which it has none

    @staticmethod
    def of(kind: TransformName, values: Floats) -> Transform:
        if kind == "sqrt":
            return Transform(
                kind=kind, knots=[], basis=[], floor=float(values[values > 0].min()) / 4
            )
        if kind != "spline":
            return Transform(kind=kind, knots=[], basis=[], floor=0.0)
        knots = np.unique(np.quantile(values, [0, *_INNER_KNOTS, 1])).tolist()
        line = _line(knots)
        # The line and a constant come first, so that the other terms are orthogonal to them.
        terms = np.column_stack(
            [np.ones(len(line)), line - values.mean(), np.eye(len(line))[:, 1:-1]]
        )
        some = np.sort(values)[
            np.linspace(0, len(values) - 1, min(len(values), _SAMPLE)).astype(int)
        ]
        triangle = np.linalg.qr(_spline(knots, terms)(some) / np.sqrt(len(some)), mode="r")
        basis = (terms @ np.linalg.pinv(triangle))[:, 2:].T * values.std()
        return Transform(kind=kind, knots=knots, basis=basis.tolist(), floor=0.0)

    @property
    def size(self) -> int:
        """Its number of parameters."""
        return len(self.basis)

    def label(self, name: str) -> str:
        return {"none": name, "spline": f"{name}, transformed"}.get(
            self.kind, f"{self.kind}({name})"
        )

    def fixed(self, values: Floats) -> Floats:
        """The part that has no parameters."""
        if self.kind == "sqrt":
            return np.sqrt(values)
        return np.log(values) if self.kind == "log" else values

    def fixed_slope(self, values: Floats) -> Floats:
        if self.kind == "sqrt":
            return 0.5 / np.sqrt(np.maximum(values, self.floor))
        return 1 / values if self.kind == "log" else np.ones(values.shape)

    def terms(self, values: Floats, derivative: int = 0) -> Floats:
        """What the parameters multiply: (size, n). Beyond the knots each is level."""
        if not self.size:
            return np.empty((0, len(values)))
        inside = self.within_range(values)
        terms = _spline(self.knots, np.transpose(self.basis))(inside, derivative).T
        return np.asarray(terms * (inside == values) if derivative else terms)

    def rises(self) -> tuple[Floats, Floats]:
        """It is monotone where each row times the parameters is at least its floor."""
        gaps = np.diff(_line(self.knots))
        return np.diff(self.basis).T / gaps[:, None], np.full(len(gaps), _LEAST_SLOPE - 1)

    def of_values(self, values: Floats, parameters: Floats) -> Floats:
        return self.fixed(values) + parameters @ self.terms(values)

    def slope(self, values: Floats, parameters: Floats) -> Floats:
        return self.fixed_slope(values) + parameters @ self.terms(values, 1)

    def within_range(self, values: Floats) -> Floats:
        """A spline says nothing beyond the values that were seen, and a score may end there."""
        return np.clip(values, self.knots[0], self.knots[-1]) if self.knots else values

    def inverse(self, transformed: Floats, parameters: Floats) -> Floats:
        if self.kind == "spline":
            grid = np.linspace(self.knots[0], self.knots[-1], _GRID)
            curve = self.of_values(grid, parameters)
            near = transformed + np.interp(transformed, curve, grid - curve)
            return near + (transformed - self.of_values(near, parameters)) / self.slope(
                near, parameters
            )
        if self.kind == "sqrt":
            return np.maximum(transformed, 0) ** 2
        return np.exp(transformed) if self.kind == "log" else transformed
