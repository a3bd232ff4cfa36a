"""Tests of stated parameter values, and the conditions for their chi-square law."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.climb import has_classes
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.newton import survey
from semimix_cli.engine.region import Bound, Region
from semimix_cli.engine.search import SAME_MAXIMUM
from semimix_cli.engine.step import InfeasibleError, free_directions, project
from semimix_cli.inference.fit import Fit, find_fit, refit
from semimix_cli.inference.path import follow
from semimix_cli.inference.points import check_not_higher
from semimix_cli.inference.variance import Variance
from semimix_cli.parallel.runner import Runner

_INSIDE = 1e-5  # in internal coordinates: the least room that counts as being off a bound


def independent(fit: Fit, names: Iterable[str]) -> list[str]:
    """The names that the fixed values and the earlier names do not determine."""
    rows, kept = fit.best.region.hold_rows(fit.values), []
    for name in names:
        more = np.vstack([rows, fit.likelihood.space.quantities[name].gradient(fit.values)])
        if free_directions(more).shape[1] < free_directions(rows).shape[1]:
            rows = more
            kept.append(name)
    return kept


def _null_region(fit: Fit, null: Mapping[str, float]) -> Region:
    return fit.best.region.holding(fit.likelihood.space.holds(null))


def _can_leave(fit: Fit, region: Region, bound: int) -> bool:
    floors = region.floors.copy()
    floors[bound] += _INSIDE
    try:
        project(fit.values, replace(region, floors=floors))
    except InfeasibleError:
        return False
    return True


def forced_bounds(fit: Fit, null: Mapping[str, float]) -> list[Bound]:
    """The order constraints that the null makes into ties."""
    region = _null_region(fit, null)
    return [
        bound
        for index, bound in enumerate(region.bounds)
        if bound.names
        and not _can_leave(fit, region, index)
        and _can_leave(fit, fit.best.region, index)
    ]


def _ordinary_point(fit: Fit, region: Region) -> Floats:
    """A point near the estimate that has no ties, unless the held values force them."""
    for room in (0.1, 0.01, 0.001):
        with suppress(InfeasibleError):
            return project(fit.values, replace(region, floors=region.floors + room))
    return project(fit.values, region)


def vanishing(fit: Fit, null: Mapping[str, float]) -> list[str]:
    """The parameters on which no subject's likelihood depends once the null holds."""
    likelihood, region = fit.likelihood, _null_region(fit, null)
    values, axes = _ordinary_point(fit, region), fit.identification.axes
    axes = axes @ free_directions(region.hold_rows(values)[len(fit.best.region.holds) :] @ axes)
    if not axes.size:
        return []
    evaluation = likelihood.evaluate(likelihood.adopt(values, fit.best.evaluation.estimate()))
    if not np.isfinite(evaluation.loglik):
        return []
    scores = axes.T @ evaluation.scores(evaluation.quadratic())
    if not np.isfinite(scores).all():
        return []
    directions, sizes, _ = np.linalg.svd(scores, full_matrices=False)
    idle = axes @ directions[:, sizes < 1e-11 * sizes.max(initial=1)]
    gradients = ((name, q.gradient(values)) for name, q in likelihood.space.quantities.items())
    return [name for name, g in gradients if np.linalg.norm(g @ idle) > 0.01 * np.linalg.norm(g)]


def null_fit(fit: Fit, null: Mapping[str, float], runner: Runner) -> tuple[Fit, bool]:
    """The highest fit with the null held, and whether the path from the estimate leads lower.

    Raises UndefinedError when no maximum is reached.
    """
    likelihood, found = fit.likelihood, []
    plan = fit.plan.holding(null)
    with suppress(InfeasibleError, UndefinedError), runner.stage("Fitting the null"):
        near = follow(likelihood, fit.best, fit.best.region, likelihood.space.holds(null))
        found.append(refit(likelihood, plan, near.point))
    if has_classes(likelihood) or not found:
        # Far from the estimate, the best arrangement of the classes may be another one.
        with suppress(InfeasibleError, UndefinedError):
            found.append(find_fit(likelihood, plan, runner))
    if not found:
        raise UndefinedError
    highest = max(found, key=lambda candidate: candidate.loglik)
    check_not_higher(fit, highest.best)
    # A climb that stopped short would overstate the evidence against the null.
    if not highest.best.has_arrived:
        raise UndefinedError
    return highest, highest.loglik > found[0].loglik + SAME_MAXIMUM


def score_statistic(fit: Fit, held: Fit) -> float:
    """At the fit under the null. NaN where the likelihood does not curve downwards there."""
    freed = survey(held.best.evaluation, fit.best.region, radius=np.inf)
    return freed.decrement if freed.step.is_newton else np.nan


def wald_statistic(fit: Fit, variance: Variance, null: Mapping[str, float]) -> float:
    """NaN where the covariance of these parameters is missing or singular."""
    estimates = fit.likelihood.space.shown(fit.values)
    positions = [list(estimates).index(name) for name in null]
    errors = variance.errors[positions]
    correlation = variance.reported[np.ix_(positions, positions)] / np.outer(errors, errors)
    if not np.isfinite(correlation).all() or np.linalg.eigvalsh(correlation)[0] < 1e-10:
        return np.nan
    distances = np.array([estimates[name] - value for name, value in null.items()]) / errors
    return float(distances @ np.linalg.solve(correlation, distances))
