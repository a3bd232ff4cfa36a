"""Likelihood-ratio limits: where twice the fall of the profile meets the cut-off."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.space import Hold, Quantity
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner

BETTER = 1e-3  # a profile point this far above the fit shows that the fit was not the maximum
_NEAR = 0.01  # in signed root deviance; the last Newton step then errs by about its square
_FIRST_REACH, _FAR, _ENDLESS = 5.0, 15.0, 1e5  # in internal coordinates


@dataclass(frozen=True, eq=False)
class Limit:
    value: float | None  # as shown; None when open or failed
    kind: Literal["crossing", "open", "boundary", "failed"]
    better: Point | None = None  # a point above the fit, met on the way


class HigherPointError(Exception):
    """The profile rose above the fit, so the fit must be redone from this point."""

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        self.point = point


def _endless(quantity: Quantity, side: int) -> Limit:
    """A share has an end even where its working scale has none."""
    end = quantity.shown(side * math.inf)
    return Limit(end, "boundary") if math.isfinite(end) else Limit(None, "open")


def _limit_from(fit: Fit, summit: Ascent, quantity: Quantity, side: int, z: float) -> Limit:
    """Newton's method on the root of the deviance, kept inside a bracket once there is one."""
    values = summit.point.values
    centre, gradient = quantity.value(values), quantity.gradient(values)
    unit = float(np.linalg.norm(gradient))
    se = math.sqrt(float(gradient @ fit.identification.covariance @ gradient))
    room = abs((quantity.upper if side > 0 else quantity.lower) - centre)
    # Coming back from infinity, the profile is flat at least until the estimate's own size.
    is_lost = (
        quantity.name in fit.identification.infinite
        or quantity.name in fit.identification.undetermined
    )
    flat_until = _FAR * unit + (abs(centre) if is_lost else 4 * se)
    headroom = math.sqrt(max(z * z - 2 * (fit.best.peak - summit.peak), 0))
    distance = min(headroom * se, _FIRST_REACH * unit) if se > 1e-8 * unit and not is_lost else 0.0
    distance = distance or (_FIRST_REACH if is_lost else 0.1) * unit
    inside, outside, origin, safe, ceiling_kind = 0.0, math.inf, summit, summit, "crossing"
    for _ in range(100):
        distance = min(distance, room)
        hold = Hold(quantity, centre + side * distance)
        try:
            point = follow(fit.likelihood, origin, fit.best.region, [hold])
        except (InfeasibleError, UndefinedError) as error:
            # A fixed value can end the range early; the limit may still come before that.
            outside, origin = distance, safe
            ceiling_kind = "boundary" if isinstance(error, InfeasibleError) else "failed"
            guess = math.nan
        else:
            if point.evaluation.loglik > fit.loglik + BETTER:
                return Limit(None, "failed", point.point)
            root = math.sqrt(max(2 * (fit.best.peak - point.peak), 1e-12))
            slope = -side * float(point.step.slopes[-1]) / root
            guess = distance + (z - root) / slope if slope > 0 else math.nan
            if abs(z - root) < _NEAR and abs(guess - distance) < _NEAR * distance and guess <= room:
                return Limit(quantity.shown(centre + side * guess), "crossing")
            if root < z:
                if distance >= room:
                    return Limit(quantity.shown(hold.value), "boundary")
                levelled = distance > flat_until and not guess < 20 * distance
                if math.isinf(outside) and (levelled or distance > _ENDLESS * unit):
                    return _endless(quantity, side)
                inside, safe = distance, point
            else:
                outside, ceiling_kind = distance, "crossing"
            origin = point if root < z + 0.5 else safe
        if outside - inside < 1e-7 * max(outside, unit) and math.isfinite(outside):
            break
        if math.isinf(outside):
            distance = guess if guess < 3 * distance else 3 * distance
        else:
            distance = guess if inside < guess < outside else (inside + outside) / 2
    else:
        ceiling_kind = "failed"
    if ceiling_kind == "failed":
        return Limit(None, "failed")
    return Limit(
        quantity.shown(centre + side * inside),
        "boundary" if ceiling_kind == "boundary" else "crossing",
    )


def _limit(fit: Fit, task: tuple[str, int, float]) -> Limit:
    """The furthest limit from any local maximum above the cut-off."""
    name, side, z = task
    quantity = fit.likelihood.space.quantities[name]
    if fit.identification.infinite.get(name) == side:
        return _endless(quantity, side)
    limits = [_limit_from(fit, fit.best, quantity, side, z)]
    for rival in fit.rivals(within=z * z / 2):
        if rival.peak > fit.loglik + BETTER:
            return Limit(None, "failed", rival.point)
        limit = _limit_from(fit, rival, quantity, side, z)
        if limit.kind != "failed" or limit.better:
            limits.append(limit)
    return max(
        limits,
        key=lambda end: (
            end.better is not None,
            math.inf if end.value is None else side * end.value,
        ),
    )


def lr_limits(
    fit: Fit, widths: Mapping[str, float], runner: Runner
) -> dict[str, tuple[Limit, Limit]]:
    """Both limits for each name, where the signed root of the deviance reaches its `widths`."""
    tasks = [(name, side, z) for name, z in widths.items() for side in (-1, 1)]
    limits = runner.map(_limit, fit, tasks, "Likelihood-ratio limits")
    for limit in limits:
        if limit.better is not None:
            raise HigherPointError(limit.better)
    return dict(zip(widths, zip(limits[::2], limits[1::2], strict=True), strict=True))
