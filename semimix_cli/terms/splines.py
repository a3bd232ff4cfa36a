"""Natural cubic splines, given by their values at the knots, with a curvature penalty."""

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.records import Record

_MOST_KNOTS = 20


class SmoothPlan(Record):
    name: str
    knots: list[float]
    # From the curve's values at the knots to its coefficients' columns: the straight line first.
    transform: list[list[float]]
    penalty_weight: float


def _second_derivatives(knots: Floats) -> tuple[Floats, Floats]:
    """The matrices that take knot values to second derivatives, and to the integrated f''²."""
    gaps, inner = np.diff(knots), np.arange(len(knots) - 2)
    differences = np.diff(np.diff(np.eye(len(knots)), axis=0) / gaps[:, None], axis=0)
    mass = np.diag((gaps[:-1] + gaps[1:]) / 3)
    mass[inner[1:], inner[:-1]] = mass[inner[:-1], inner[1:]] = gaps[1:-1] / 6
    second = np.linalg.solve(mass, differences)
    return np.pad(second, ((1, 1), (0, 0))), differences.T @ second


def _pieces(knots: Floats, x: Floats) -> tuple[Floats, Integers]:
    """Each point's weights (4, n) on the nearest knots' values and second derivatives, and where
    those stand among the stacked values and second derivatives. Beyond the knots f is straight."""
    width = knots[-1] - knots[0]
    left = np.clip(np.searchsorted(knots, x, side="right") - 1, 0, len(knots) - 2)
    gap = np.diff(knots)[left]
    after = (x - knots[left]) / gap
    ends = np.array([1 - after, after])
    inside = np.clip(ends, 0, 1)
    cubes = inside * inside * (3 * ends - 2 * inside)  # t³, continued by its tangent
    bends = (cubes - ends) * ((gap / width) ** 2 / 6)
    places = left + np.array([0, 1, len(knots), len(knots) + 1])[:, None]
    return np.concatenate([ends, bends]), places


def _unit(knots: Floats) -> Floats:
    return (knots - knots[0]) / (knots[-1] - knots[0])


def natural_spline(knots: Floats, at_knots: Floats, x: Floats) -> Floats:
    """At `x`, the curves that have these values (n_knots, n_curves)."""
    stacked = np.concatenate([at_knots, _second_derivatives(_unit(knots))[0] @ at_knots])
    weights, places = _pieces(knots, x)
    sparse = np.zeros((len(stacked), len(x)))
    sparse.ravel()[places * len(x) + np.arange(len(x))] = weights
    return stacked.T @ sparse


def smooth_columns(plan: SmoothPlan, x: Floats) -> Floats:
    """The basis at `x`: (n_knots - 1, n). All but the first have a ridge penalty."""
    return natural_spline(np.array(plan.knots), np.array(plan.transform), x)


def plan_smooth(name: str, x: Floats) -> SmoothPlan:
    """Knots at quantiles of the distinct values, and a basis whose columns average zero."""
    distinct = np.unique(x)
    positions = np.linspace(0, len(distinct) - 1, min(len(distinct), _MOST_KNOTS))
    knots = np.interp(positions, np.arange(len(distinct)), distinct)
    second, penalty = _second_derivatives(_unit(knots))
    roughness, shapes = np.linalg.eigh(penalty)
    wiggles = shapes[:, 2:] / np.sqrt(roughness[2:])
    transform = np.column_stack([_unit(knots), wiggles / np.abs(wiggles).max()])
    weights, places = _pieces(knots, x)
    means = sums_by(places.ravel(), weights.ravel(), 2 * len(knots)) / len(x)
    transform -= means @ np.concatenate([transform, second @ transform])
    return SmoothPlan(
        name=name, knots=knots.tolist(), transform=transform.tolist(), penalty_weight=1.0
    )
