"""Refine the integrals of a likelihood until its maximum no longer depends on them."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.climb import Plan, finish, first_point
from semimix_cli.engine.likelihood import (
    LatentEvaluation,
    LatentLikelihood,
    Likelihood,
    Point,
    UndefinedError,
)
from semimix_cli.engine.newton import Ascent, Stop, maximise, survey
from semimix_cli.engine.search import Search
from semimix_cli.engine.step import free_directions, principal_axes
from semimix_cli.inference.pilot import pilot_of, precision_ratio

# The most that the next refinement may change:
_ESTIMATES = 0.007  # in standard errors, which leaves room for all the refinements after it
_FOR_STARTS = 0.15  # the same, while starts are compared
_FOR_HARD_STARTS = 0.05  # where the fewest nodes will not do, and errors shrink unevenly
_LOGLIK = 0.005  # the log-likelihood of a thousand subjects, or of fewer
_INFORMATION = 0.03  # relative; a standard error changes by half of it
# In small data it also tells of the error at an interval's limits, so at first less is allowed.
_STRICT_INFORMATION = 0.01
_STRICT_CHECKS = 2
# A rough fit may be on its way to infinity, where no integral is good enough.
_BEFORE_THE_SEARCH = 3  # refinements at a time
_MOST_CLIMBS = 5  # with ever finer integrals
_PILOT_STEPS = 40  # each saves a step on all the data
_SMALL = 5000  # rows


_WEAK = 2.0  # a curvature, in internal coordinates, below which the directions count as this


def allowed_error(likelihood: Likelihood) -> float:
    return _LOGLIK * max(likelihood.dataset.n_rows / 1000, 1)


def _whitening(ascent: Ascent) -> Floats:
    """As columns, the free directions, each one standard error long."""
    curvatures, axes = principal_axes(ascent.information, free_directions(ascent.binding_rows()))
    return axes / np.sqrt(np.maximum(np.abs(curvatures), _WEAK))


def _adequate(
    likelihood: Likelihood, whole: Likelihood, near: Ascent, error: float, most: float = math.inf
) -> tuple[Likelihood, bool]:
    """The first likelihood that the next agrees with at a point, and whether there is one.

    It may be a pilot; the error is in the standard errors of the `whole`.
    """
    axes = _whitening(near) / precision_ratio(likelihood, whole)
    like, evaluation = near.quadratic, near.evaluation
    gradient = like.gradient
    while (most := most - 1) >= 0 and (finer := likelihood.finer()):
        there = finer.evaluate(evaluation.point)
        slope = there.quadratic(like).gradient
        is_level = abs(there.loglik - evaluation.loglik) < allowed_error(finer) * error / _ESTIMATES
        if is_level and np.linalg.norm((slope - gradient) @ axes) < error:
            return likelihood, True
        likelihood, evaluation, gradient = finer, there, slope
    return likelihood, False


def _rough_fit(
    likelihood: Likelihood, plan: Plan, start: Point | None = None, most: int = 12
) -> Ascent:
    region = plan.region(likelihood.space)
    start = start or first_point(likelihood, likelihood.initial(), region)
    return maximise(likelihood, start, region, tolerance=3.0, exact=False, max_iterations=most)


def _first_fit(single: LatentLikelihood, plan: Plan) -> Ascent:
    """A rough fit, to a pilot if the data are large."""
    if pilot := pilot_of(single, plan.seed):
        with suppress(UndefinedError):
            found = _rough_fit(pilot, plan, most=_PILOT_STEPS)
            if found.converged and found.step.is_newton:
                return found
    return _rough_fit(single, plan)


def prepared(likelihood: Likelihood, plan: Plan) -> tuple[Likelihood, Ascent | None]:
    """With integrals good enough to search with, judged at a rough fit without classes.

    That fit is given too, if the model has no classes.
    """
    if not (isinstance(likelihood, LatentLikelihood) and not likelihood.is_exact):
        return likelihood, None
    single, is_single = likelihood.with_classes(1), likelihood.n_classes == 1
    plan = plan.unlabelled(single.space)
    rough = _first_fit(single, plan)
    coarse = cast(LatentEvaluation, rough.evaluation).likelihood
    enough = _adequate(coarse, coarse, rough, _FOR_STARTS, _BEFORE_THE_SEARCH)[0]
    if enough is not coarse:
        rough = _rough_fit(enough, plan, rough.point)
    if is_single or enough is not coarse:
        whole, error = (single, _ESTIMATES) if is_single else (coarse, _FOR_HARD_STARTS)
        enough = _adequate(enough, whole, rough, error, _BEFORE_THE_SEARCH)[0]

    if coarse is not single:
        if is_single:
            start = single.adopt(rough.point.values, rough.evaluation.estimate())
            rough = _rough_fit(single, plan, start)
        enough = single if enough is coarse else enough.on(single.dataset)
    if is_single:
        return enough, rough
    return cast(LatentLikelihood, enough).with_classes(likelihood.n_classes), None


def _is_curvature_sure(likelihood: Likelihood, near: Ascent, error: float) -> bool:
    """The gradient can be right with too few nodes for the standard errors."""
    if not (finer := likelihood.finer()):
        return True
    there, axes = survey(finer.evaluate(near.point), near.region, last=near.step), _whitening(near)
    change = np.linalg.eigvalsh(axes.T @ (there.information - near.information) @ axes)
    return bool(np.abs(change).max(initial=0) <= error)


def _on_a_pilot(likelihood: Likelihood, plan: Plan, best: Ascent) -> tuple[Likelihood, Ascent]:
    """The same point in a pilot, or in the whole if there is none."""
    if pilot := pilot_of(likelihood, plan.seed):
        with suppress(UndefinedError):
            start = pilot.adopt(best.point.values, best.evaluation.estimate())
            return pilot, survey(pilot.evaluate(start), best.region, last=best.step)
    return likelihood, best


def _is_adequate_by_pilot(pilot: Likelihood, whole: Likelihood, near: Ascent) -> bool:
    with suppress(UndefinedError):
        return pilot is not whole and _adequate(pilot, whole, near, _ESTIMATES, most=1)[1]
    return False


def refined(likelihood: Likelihood, plan: Plan, search: Search) -> tuple[Likelihood, Search]:
    """The likelihood that is accurate at its own maximum, and that maximum."""
    if likelihood.is_exact or search.best.stop is Stop.OVERFLOWED:
        return likelihood, search
    best, plan = search.best, replace(plan, algorithm="newton")
    n_strict = _STRICT_CHECKS if likelihood.dataset.n_rows <= _SMALL else 0
    for climbs in count():
        pilot, near = _on_a_pilot(likelihood, plan, best)
        enough, is_accurate = likelihood, True
        if not _is_adequate_by_pilot(pilot, likelihood, near):
            enough, is_accurate = _adequate(likelihood, likelihood, best, _ESTIMATES)
        if enough is likelihood:
            error = _STRICT_INFORMATION if (n_strict := n_strict - 1) >= 0 else _INFORMATION
            if not _is_curvature_sure(pilot, near, error):
                enough = likelihood.finer() or likelihood
        if enough is likelihood:
            break
        if climbs == _MOST_CLIMBS:
            is_accurate = False
            break
        likelihood, best = enough, finish(enough, best.point, plan, best.quadratic)
    # The other maxima are climbed again before they are used.
    shift = best.evaluation.loglik - search.best.evaluation.loglik
    rivals = tuple(replace(rival, loglik=rival.loglik + shift) for rival in search.rivals)
    best = best.stopped(search.best.iterations, best.stop if is_accurate else Stop.INEXACT)
    return likelihood, replace(search, best=best, rivals=rivals)
