"""Newton's method on the profile likelihood, with held values and bounds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic, UndefinedError
from semimix_cli.engine.space import Region
from semimix_cli.engine.step import Step, best_step

# The Newton decrement is the squared distance to the maximum in standard errors.
TOLERANCE = 1e-9
MAX_ITERATIONS = 300
RADIUS = 4.0
# A borrowed curvature is kept while each step shrinks the decrement at least this much.
_BORROWED_RATE = 0.1


@dataclass(frozen=True, eq=False)
class Ascent:
    """Where a climb stands, and the step it would take next."""

    evaluation: Evaluation
    quadratic: Quadratic
    step: Step
    region: Region
    information: Floats  # the quadratic's, bent by any curved hold
    iterations: int = 0
    converged: bool = False

    @property
    def point(self) -> Point:
        return self.evaluation.point

    @property
    def decrement(self) -> float:
        return max(2 * self.step.gain + self.quadratic.nuisance_decrement, 0.0)

    @property
    def peak(self) -> float:
        """The maximum that the quadratic predicts, which is far closer than the last value."""
        return self.evaluation.loglik + self.decrement / 2

    def stopped(self, iterations: int, converged: bool) -> Ascent:
        return replace(self, iterations=iterations, converged=converged)

    def advanced(self, step: Step, region: Region, fraction: float = 1.0) -> Point:
        change = fraction * step.change
        values = region.restore(self.point.values + change)
        return Point(values, self.quadratic.follow(change, fraction))


def survey(
    evaluation: Evaluation,
    region: Region,
    radius: float = RADIUS,
    like: Quadratic | None = None,
    last: Step | None = None,
) -> Ascent:
    """The quadratic at a point and its best step."""
    if not np.isfinite(evaluation.loglik):
        raise UndefinedError
    with np.errstate(all="ignore"):
        quadratic = evaluation.quadratic(like)
        total = (
            quadratic.information.sum() + quadratic.gradient.sum() + quadratic.nuisance_decrement
        )
    if not np.isfinite(total):
        raise UndefinedError
    values, information = evaluation.point.values, quadratic.information
    if last is not None:
        # A curved hold bends the surface on which we climb.
        for hold, slope in zip(region.holds, last.slopes, strict=True):
            if (hessian := hold.quantity.hessian(values)) is not None:
                information = information + slope * hessian
    step = best_step(information, quadratic.gradient, values, region, radius)
    return Ascent(evaluation, quadratic, step, region, information)


def line_search(
    likelihood: Likelihood, ascent: Ascent, tries: int = 12
) -> tuple[Evaluation, float] | None:
    """The first point along the step that is high enough, and the fraction of the step taken."""
    loglik = ascent.evaluation.loglik
    rounding = 1e-14 * abs(loglik) + 1e-12
    fraction = 1.0
    for attempt in range(tries):
        with np.errstate(all="ignore"):
            trial = likelihood.evaluate(ascent.advanced(ascent.step, ascent.region, fraction))
        if trial.loglik >= loglik + 0.01 * fraction * ascent.decrement - rounding:
            return trial, fraction
        fraction *= 0.5 if attempt < 2 else 0.25
    return None


def maximise(
    likelihood: Likelihood,
    start: Point | Evaluation,
    region: Region,
    *,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    like: Quadratic | None = None,
    last: Step | None = None,
    rescue: Callable[[Evaluation, Region], Evaluation] | None = None,
) -> Ascent:
    """Climb from a point of the region until the Newton decrement is below `tolerance`.

    `like` lends its curvature for as long as that works. `rescue` takes over from a failed step.
    """
    evaluation = start if isinstance(start, Evaluation) else likelihood.evaluate(start)
    radius = RADIUS
    ascent = survey(evaluation, region, radius, like, last)
    for iteration in range(max_iterations):
        # Near a saddle the decrement is small too, so a loose tolerance does not apply there.
        if ascent.decrement <= (tolerance if ascent.step.is_newton else min(tolerance, 1e-6)):
            return ascent.stopped(iteration, True)
        found = line_search(likelihood, ascent, tries=12 if like is None else 1)
        if found is not None:
            evaluation, fraction = found
            length = fraction * np.abs(ascent.step.change).max(initial=0)
            radius = max(radius, 2 * length) if fraction == 1 else max(length, radius / 8, 0.01)
        elif like is None:
            rescued = rescue(evaluation, region) if rescue else evaluation
            if rescued.loglik <= evaluation.loglik:
                # What is left may be below the rounding error of the log-likelihood.
                return ascent.stopped(iteration, ascent.decrement < 1e-6)
            evaluation = rescued
        previous = ascent
        try:
            if like is not None and found is not None:
                ascent = survey(evaluation, region, radius, like, previous.step)
                if ascent.decrement <= _BORROWED_RATE * previous.decrement:
                    continue
            ascent = survey(evaluation, region, radius, None, previous.step)
        except UndefinedError:
            return previous.stopped(iteration, False)
        if like is not None:
            like = ascent.quadratic if ascent.decrement < 1 and found is not None else None
    return ascent.stopped(max_iterations, ascent.decrement <= tolerance)


def improve(likelihood: Likelihood, evaluation: Evaluation, region: Region) -> Evaluation:
    """One Newton step, or none if it does not climb."""
    found = line_search(likelihood, survey(evaluation, region))
    return evaluation if found is None else found[0]
