"""Follow the profile likelihood: the ordinary fit with some values held, from a warm start."""

import math
from collections.abc import Sequence

import numpy as np

from semimix_cli.engine import newton
from semimix_cli.engine.climb import has_classes, rescue_for
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Quadratic, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.region import Hold, Region
from semimix_cli.engine.step import Step, best_step

# The predicted peak corrects for what is left, so the error is well below half of this.
TOLERANCE = 1e-4
_WITH_INTEGRALS = 30.0  # times as much is left where each step is dear, and errs by a tenth of that
_STRIDE = 3.0  # in internal coordinates: how far the tangent is trusted at first
_FIRST_FALL = 3.5  # in the log-likelihood: likewise. A 99% limit is one stride away
_MOST_STRIDES = 80


def _climb(
    likelihood: Likelihood,
    start: Evaluation,
    region: Region,
    tolerance: float,
    like: Quadratic | None,
    last: Step | None = None,
) -> Ascent:
    return newton.maximise(
        likelihood,
        start,
        region,
        tolerance=tolerance,
        max_iterations=100 if likelihood.is_exact else 40,
        like=like,
        last=last,
        exact=False,
        rescue=rescue_for(likelihood),
    )


def rough_maximum(
    likelihood: Likelihood,
    start: Evaluation,
    region: Region,
    tolerance: float,
    like: Quadratic | None = None,
) -> Ascent:
    """A climb whose height matters, not its place. Raises UndefinedError if it stops short."""
    found = _climb(likelihood, start, region, tolerance, like)
    if not found.has_arrived:
        raise UndefinedError
    return found


def follow(
    likelihood: Likelihood,
    origin: Ascent,
    region: Region,
    holds: Sequence[Hold],
    tolerance: float = TOLERANCE,
) -> Ascent:
    """The maximum over `region` with `holds` added, reached along the tangent from `origin`.

    Raises InfeasibleError when the holds contradict the region, and UndefinedError when the
    likelihood cannot be followed that far.
    """
    stride, here = _STRIDE, origin
    if not likelihood.is_exact:
        tolerance *= _WITH_INTEGRALS

    for _ in range(_MOST_STRIDES):
        values, quadratic = here.point.values, here.quadratic
        goal = region.holding(holds)
        step = best_step(quadratic.information, quadratic.gradient, values, goal, 2 * stride)
        length = float(np.abs(step.change).max())
        fraction = min(stride / max(length, 1e-300), 1.0)
        if has_classes(likelihood):
            # A leap far down can land where a class has emptied, and no climb comes back.
            allowed = _FIRST_FALL + 3 * max(origin.peak - here.peak, 0)
            fraction = min(fraction, math.sqrt(allowed / max(-step.gain, allowed)))
        if fraction < 1:
            gaps = ((hold, hold.value - hold.quantity.value(values)) for hold in holds)
            goal = region.holding(
                Hold(h.quantity, h.value - (1 - fraction) * gap) for h, gap in gaps
            )
        with np.errstate(all="ignore"):
            start = likelihood.evaluate(here.advanced(step, goal, fraction))
        # A start far below the quadratic's promise could climb to another, lower, maximum.
        expected_fall = fraction**2 * max(-step.gain, 0) + fraction * abs(
            float(quadratic.gradient @ step.change)
        )
        trusted = start.loglik > here.evaluation.loglik - 3 * expected_fall - _FIRST_FALL
        if not trusted:
            stride = min(stride, fraction * length) / 2
            continue
        wanted = tolerance if fraction == 1 else max(tolerance, 1e-2)
        here = _climb(likelihood, start, goal, wanted, quadratic, step)
        if fraction == 1:
            if not here.has_arrived:
                break
            return here
        stride *= 2
    raise UndefinedError
