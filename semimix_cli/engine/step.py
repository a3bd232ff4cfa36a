"""The step that maximises a quadratic under linear equalities and inequalities."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.region import Region


class InfeasibleError(Exception):
    """The held values contradict each other or a bound."""


@dataclass(frozen=True, eq=False)
class Step:
    change: Floats
    gain: float  # that the quadratic predicts
    slopes: Floats  # of the maximum with respect to each held value
    active: tuple[int, ...]  # the bounds that stop it
    is_newton: bool  # neither shortened nor corrected for wrong curvature


def free_directions(rows: Floats) -> Floats:
    """An orthonormal basis, as columns, of the directions that leave `rows @ x` alone."""
    if not rows.size:
        return np.eye(rows.shape[1])
    _, singular, basis = np.linalg.svd(_unit_rows(rows)[0])
    return basis[np.count_nonzero(singular > 1e-9) :].T


def principal_axes(information: Floats, free: Floats) -> tuple[Floats, Floats]:
    """The rising curvatures within the span of these columns, and their directions as columns."""
    curvatures, rotation = np.linalg.eigh(free.T @ information @ free)
    return curvatures, free @ rotation


def _unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    lengths = np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-300)
    return rows / lengths[:, None], lengths


def _ascend(information: Floats, gradient: Floats, radius: float) -> tuple[Floats, bool]:
    """Newton's step, or a damped one no longer than `radius` that still climbs."""
    if not len(gradient):
        return gradient, True
    with suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(information)  # fails unless positive definite
        change = np.linalg.solve(information, gradient)
        if np.abs(change).max() <= radius:
            return change, True
    curvatures, axes = np.linalg.eigh(information)
    slopes = gradient @ axes
    # Along an axis that curves the wrong way, climb as far as if it curved the right way.
    curvatures = np.maximum(np.abs(curvatures), np.abs(slopes) / radius + 1e-300)
    return axes @ (slopes / curvatures), False


def _on_plane(
    information: Floats, gradient: Floats, rows: Floats, targets: Floats, radius: float
) -> tuple[Floats, Floats, bool]:
    """The best step with `rows @ step == targets`, and the rows' multipliers."""
    if not len(rows):
        change, is_newton = _ascend(information, gradient, radius)
        return change, targets, is_newton
    rows, lengths = _unit_rows(rows)
    targets = targets / lengths
    left, singular, basis = np.linalg.svd(rows)
    rank = np.count_nonzero(singular > 1e-9)
    inverse = (left[:, :rank] / singular[:rank]) @ basis[:rank]
    nearest = targets @ inverse
    if np.abs(rows @ nearest - targets).max() > 1e-7:
        raise InfeasibleError
    free = basis[rank:]
    within, is_newton = _ascend(
        free @ information @ free.T, free @ (gradient - information @ nearest), radius
    )
    change = nearest + within @ free
    return change, inverse @ (gradient - information @ change) / lengths, is_newton


def best_step(
    information: Floats, gradient: Floats, values: Floats, region: Region, radius: float
) -> Step:
    """An active-set solution from `values`, which also reaches any held value not yet met."""
    hold_rows, gaps = region.hold_rows(values), region.gaps(values)
    slack = region.rows @ values - region.floors
    active: list[int] = []
    released: set[int] = set()
    change: Floats = np.zeros(len(values))
    while True:
        rows = np.concatenate([hold_rows, region.rows[active]])
        targets = np.concatenate([gaps, -slack[active]])
        goal, multipliers, is_newton = _on_plane(information, gradient, rows, targets, radius)
        at_goal = slack + region.rows @ goal
        at_goal[active] = 0
        crossed = np.flatnonzero(at_goal < -1e-11)
        if len(crossed):
            room = np.maximum(slack + region.rows @ change, 0)[crossed]
            reach = room / (room - at_goal[crossed])
            change = change + reach.min() * (goal - change)
            active.append(int(crossed[reach.argmin()]))
            continue
        change = goal
        # Releasing each bound at most once rules out cycling when the curvature is wrong.
        bound_slopes = dict(zip(active, multipliers[len(gaps) :], strict=True))
        loose = [bound for bound in active if bound_slopes[bound] > 1e-10 and bound not in released]
        if not loose:
            gain = float(change @ (gradient - 0.5 * information @ change))
            return Step(change, gain, multipliers[: len(gaps)], tuple(active), is_newton)
        loosest = max(loose, key=bound_slopes.__getitem__)
        active.remove(loosest)
        released.add(loosest)


def project(values: Floats, region: Region) -> Floats:
    """A point of the region near `values`."""
    identity, flat = np.eye(len(values)), np.zeros(len(values))
    for _ in range(3):
        moved = values + best_step(identity, flat, values, region, np.inf).change
        values = region.restore(moved)
    scale = 1 + np.abs([hold.value for hold in region.holds])
    if not np.all(np.abs(region.gaps(values)) < 1e-7 * scale):
        raise InfeasibleError
    return values
