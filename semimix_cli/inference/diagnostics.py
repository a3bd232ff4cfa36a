"""The conditions under which a profile likelihood is regular, and each subject's part in it."""

from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import LatentEvaluation
from semimix_cli.engine.step import free_directions, principal_axes
from semimix_cli.inference.fit import Fit

# A coordinate with less information is flat, and must not be scaled up to look sound.
_LEAST_INFORMATION = 1e-6
_NUDGE = 1e-4
_MOST_PASSES = 500


@dataclass(frozen=True)
class Conditioning:
    smallest: float
    largest: float
    weakest: list[str]  # the parameters that owe most of their variance to the smallest


def conditioning(fit: Fit) -> Conditioning | None:
    """The extreme eigenvalues of the information with a unit diagonal. None if nothing is free."""
    best = fit.best
    scales = 1 / np.sqrt(np.maximum(np.abs(np.diag(best.information)), _LEAST_INFORMATION))
    free = scales[:, None] * free_directions(best.binding_rows() * scales)
    if not free.size:
        return None
    curvatures, axes = principal_axes(best.information, free)
    space = fit.likelihood.space
    parts = (space.jacobian(fit.values) @ axes) ** 2 / np.maximum(np.abs(curvatures), 1e-14)
    shares = dict(
        zip(space.quantities, parts[:, 0] / np.maximum(parts.sum(axis=1), 1e-300), strict=True)
    )
    without = {*fit.held, *fit.identification.constrained}
    weakest = [name for name, share in shares.items() if share > 0.5 and name not in without]
    weakest.sort(key=lambda name: -shares[name])
    return Conditioning(float(curvatures[0]), float(curvatures[-1]), weakest)


def contraction_rate(evaluation: LatentEvaluation) -> float:
    """The spectral radius of the nuisance's fixed-point map, by power iteration.

    The derivative is a diagonal matrix times a symmetric one, so its eigenvalues are real.
    """
    likelihood, point = evaluation.likelihood, evaluation.point

    def mapped(change: Floats) -> Floats:
        moved = replace(point, nuisance=point.nuisance + _NUDGE * change)
        return likelihood.evaluate(moved).refreshed().nuisance

    # Positive like the usual leading eigenvector, and uneven in case that is not the leading one.
    direction: Floats = np.random.default_rng(0).uniform(0.5, 1, len(point.nuisance))
    rate = 0.0
    for _ in range(_MOST_PASSES):
        image = (mapped(direction) - mapped(-direction)) / (2 * _NUDGE)
        previous, rate = rate, float(np.linalg.norm(image) / np.linalg.norm(direction))
        if rate < 1e-8:
            return 0.0
        if abs(rate - previous) < 1e-7:
            break
        direction = image / np.abs(image).max()
    return rate


@dataclass(frozen=True, eq=False)
class Units:
    """From internal coordinates to the reported parameters that are free and finite."""

    names: list[str]
    influence: Floats  # takes an internal score to the change in the estimates
    # How the coordinates move with each parameter, the others held and unreported ones profiled
    # out. Parameters that are tied together, as shares are, move by the nearest possible change.
    tangents: Floats  # (n_names, n_coordinates)


def reported_units(fit: Fit) -> Units:
    found, space = fit.identification, fit.likelihood.space
    jacobian, root = space.jacobian(fit.values), found.axes / np.sqrt(found.curvatures)
    errors = np.linalg.norm(jacobian @ root, axis=1)
    kept = fit.free_and_finite() & (errors > 1e-10 * np.linalg.norm(jacobian, axis=1))
    names = [name for name, keep in zip(space.quantities, kept, strict=True) if keep]
    jacobian, errors = jacobian[kept], errors[kept, None]
    # Inverting in standard errors keeps the users' units out of the decision on the rank.
    standard = jacobian @ root / errors
    tangents = np.linalg.pinv(standard, rcond=1e-9).T @ root.T / errors
    ties = np.linalg.qr(free_directions(standard.T) / errors)[0]
    return Units(names, jacobian @ found.covariance, tangents - ties @ (ties.T @ tangents))
