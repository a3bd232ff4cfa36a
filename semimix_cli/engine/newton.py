"""Newton's method on the profile likelihood, with held values and bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic, UndefinedError
from semimix_cli.engine.region import Region, folded
from semimix_cli.engine.step import Step, best_step

# The Newton decrement is the squared distance to the maximum in standard errors.
TOLERANCE = 1e-9
NEGLIGIBLE = 1e-3  # a gain that is left, but changes no conclusion
MAX_ITERATIONS = 300
RADIUS = 4.0
_FAR_OUT = 150.0
_TABLE_ERROR = 1e-6  # in a row's log-likelihood, where its terms are interpolated
_SADDLE = 1e-2  # an upward curvature that is more than rounding
_NUDGE = 0.05  # in internal coordinates: the step away from a saddle
_ROUGHNESS = 0.1  # in standard errors: how far rough heights may disagree with the gradient
# On a curved ridge to infinity the steps shrink for ever. A rough climb stops once this many
# have together gained less than this for each iteration spent so far.
_CRAWL = 10  # steps
_CRAWL_GAIN = 0.001  # in the log-likelihood
_INTEGRAL_NOISE = 1e-4  # a gain over as many steps that the error of an integral could explain


class Stop(Enum):
    """Why a climb ended."""

    CONVERGED = auto()  # the Newton decrement is within the tolerance, or within rounding error
    LEVELLED_OFF = auto()  # a rough climb, whose height alone matters, gains next to nothing
    RAN_OFF = auto()  # an exact climb is far out on a ridge to infinity
    STALLED = auto()  # no step climbs, though the quadratic promises a gain
    OVERFLOWED = auto()  # the next point has no derivatives
    RAN_OUT = auto()  # of iterations
    INEXACT = auto()  # the finest integrals that can be afforded still move the maximum


@dataclass(frozen=True, eq=False)
class Ascent:
    """Where a climb stands, and the step it would take next."""

    evaluation: Evaluation
    quadratic: Quadratic
    step: Step
    region: Region
    information: Floats  # the quadratic's, bent by any curved hold
    iterations: int = 0
    stop: Stop | None = None  # None while the climb goes on

    @property
    def converged(self) -> bool:
        """Whether the climb got what it was asked for."""
        return self.stop in (Stop.CONVERGED, Stop.LEVELLED_OFF)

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

    @cached_property
    def scores(self) -> Floats:
        return self.evaluation.scores(self.quadratic)

    def binding_rows(self) -> Floats:
        """The gradients of the held values and of the bounds that stop the step."""
        region, active = self.region, list(self.step.active)
        return np.concatenate([region.hold_rows(self.point.values), region.rows[active]])

    @property
    def has_arrived(self) -> bool:
        """Whether its height can be taken for the maximum's."""
        return self.converged or self.decrement < NEGLIGIBLE

    @property
    def has_run_off(self) -> bool:
        """Whether it is far out with next to nothing left to gain, as on a ridge to infinity."""
        return self.decrement < NEGLIGIBLE and bool((np.abs(self.point.values) > _FAR_OUT).any())

    def stopped(self, iterations: int, stop: Stop | None) -> Ascent:
        return replace(self, iterations=iterations, stop=stop)

    def advanced(self, step: Step, region: Region, fraction: float = 1.0) -> Point:
        change = fraction * step.change
        values = region.moved(self.point.values, change)
        return Point(values, self.quadratic.follow(change, fraction), self.point.guide)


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
    at_zero = folded(region.folds, evaluation.point.values)
    with np.errstate(all="ignore"):
        quadratic = evaluation.quadratic(None if at_zero else like)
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
    gradient = quadratic.gradient
    for group in at_zero:
        # Only the curvature shows that zero is a saddle, so it is lent a slope to leave by.
        curvatures, axes = np.linalg.eigh(information[np.ix_(group, group)])
        if curvatures[0] < -_SADDLE:
            gradient = gradient.copy()
            gradient[group] -= _NUDGE * curvatures[0] * axes[:, 0]
    step = best_step(information, gradient, values, region, radius)
    return Ascent(evaluation, quadratic, step, region, information)


def line_search(
    likelihood: Likelihood, ascent: Ascent, tries: int = 12
) -> tuple[Evaluation, float] | None:
    """The first point along the step that is high enough, and the fraction of the step taken."""
    loglik = ascent.evaluation.loglik
    rounding = 1e-14 * abs(loglik) + 1e-12
    if not likelihood.is_exact:
        rounding += _TABLE_ERROR * math.sqrt(likelihood.dataset.n_rows)
    fraction = 1.0

    for attempt in range(tries):
        with np.errstate(all="ignore"):
            trial = likelihood.evaluate(ascent.advanced(ascent.step, ascent.region, fraction))
        allowed = rounding + trial.is_rough * _ROUGHNESS * fraction * math.sqrt(ascent.decrement)
        if trial.loglik >= loglik + 0.01 * fraction * ascent.decrement - allowed:
            return trial, fraction
        fraction *= 0.5 if attempt < 2 else 0.25
    return None


def _steps_left(previous: Ascent, ascent: Ascent, tolerance: float) -> float:
    """How many more steps a borrowed curvature needs, at the rate of its last."""
    if ascent.decrement <= tolerance:
        return 0.0
    rate = ascent.decrement / max(previous.decrement, 1e-300)
    return math.log(tolerance / ascent.decrement) / math.log(rate) if rate < 0.25 else math.inf


def maximise(
    likelihood: Likelihood,
    start: Point | Evaluation,
    region: Region,
    *,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    like: Quadratic | None = None,
    last: Step | None = None,
    exact: bool = True,
    rescue: Callable[[Evaluation, Region], Evaluation] | None = None,
) -> Ascent:
    """Climb from a point of the region until the Newton decrement is below `tolerance`.

    A curvature, at first that of `like`, is borrowed for as long as it converges fast. Unless
    `exact`, the result may rest on one. `rescue` takes over from a failed step.
    """
    evaluation = start if isinstance(start, Evaluation) else likelihood.evaluate(start)
    radius, borrowed = RADIUS, like is not None
    ascent = sound = survey(evaluation, region, radius, like, last)
    logliks: list[float] = []
    last_decrement, n_barred = math.inf, 0

    for iteration in range(max_iterations):
        # Near a saddle the decrement is small too, so a loose tolerance does not apply there.
        if ascent.decrement <= (tolerance if ascent.step.is_newton else min(tolerance, 1e-6)):
            return ascent.stopped(iteration, Stop.CONVERGED)
        gained = evaluation.loglik - logliks[-_CRAWL] if iteration >= _CRAWL else math.inf
        if not exact and gained < _CRAWL_GAIN * iteration:
            return ascent.stopped(iteration, Stop.LEVELLED_OFF)
        is_noise = gained < _INTEGRAL_NOISE and ascent.decrement < NEGLIGIBLE
        if is_noise and not (likelihood.is_exact or borrowed):
            return ascent.stopped(iteration, Stop.CONVERGED)
        # Towards a finite maximum, or along a straight ridge, the decrement falls faster.
        is_slow = not borrowed and ascent.decrement > last_decrement / 2
        if is_slow and ascent.has_run_off and ascent.step.change @ ascent.point.values > 0:
            return ascent.stopped(iteration, Stop.RAN_OFF if exact else Stop.LEVELLED_OFF)
        logliks.append(evaluation.loglik)
        last_decrement = ascent.decrement
        found = line_search(
            likelihood, ascent, tries=1 if borrowed else 12 if likelihood.is_exact else 6
        )
        if found is not None:
            evaluation, fraction = found
            # Rough integrals bar the way: each new placement of the nodes undoes the gain.
            n_barred = n_barred + 1 if fraction < 0.5 and ascent.decrement < 1 else 0
            if n_barred > 3 and not likelihood.is_exact:
                return ascent.stopped(iteration, Stop.STALLED if exact else Stop.LEVELLED_OFF)
            length = fraction * float(np.abs(ascent.step.change).max(initial=0))
            radius = max(radius, 2 * length) if fraction == 1 else max(length, radius / 8, 0.01)
        elif not borrowed:
            rescued = rescue(evaluation, region) if rescue else evaluation
            if rescued.loglik <= evaluation.loglik:
                # What is left may be below the rounding error of the log-likelihood.
                is_rounding = ascent.decrement < 1e-6
                return ascent.stopped(iteration, Stop.CONVERGED if is_rounding else Stop.STALLED)
            evaluation = rescued
        previous = ascent
        # Where the quadratic foretold the gain, it still describes the surface.
        foretold = abs(evaluation.loglik - previous.peak) < 0.05 * previous.decrement + 0.05
        borrowed = found is not None and previous.step.is_newton and foretold
        try:
            if borrowed:
                ascent = survey(evaluation, region, radius, previous.quadratic, previous.step)
                steps_left = _steps_left(previous, ascent, tolerance)
                borrowed = steps_left <= likelihood.curvature_cost and not (
                    exact and steps_left == 0
                )
            if not borrowed:
                ascent = sound = survey(evaluation, region, radius, None, previous.step)
        except UndefinedError:
            # A point that only borrowed its curvature may have none, and no climb could resume.
            return sound.stopped(iteration, Stop.OVERFLOWED)
    if borrowed and exact:
        ascent = survey(evaluation, region, radius, None, ascent.step)
    stop = Stop.CONVERGED if ascent.decrement <= tolerance else Stop.RAN_OUT
    return ascent.stopped(max_iterations, stop)


def improve(likelihood: Likelihood, evaluation: Evaluation, region: Region) -> Evaluation:
    """One Newton step, or none if it does not climb."""
    found = line_search(likelihood, survey(evaluation, region))
    return evaluation if found is None else found[0]
