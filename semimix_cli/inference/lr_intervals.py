"""Likelihood-ratio intervals: walked, or on large data with integrals, scaled from a pilot's.

A limit lies z (1 + a + b) standard errors above the estimate, or z (1 - a + b) below it, where a
falls as the root of the number of subjects and b as the number. A pilot gives both, and their own
errors fall with them.
"""

from collections.abc import Mapping
from contextlib import suppress

from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.inference.fit import Fit, refit
from semimix_cli.inference.limits import Limits, walked_limits
from semimix_cli.inference.pilot import pilot_of, precision_ratio
from semimix_cli.inference.points import HigherPointError
from semimix_cli.inference.walk import Limit
from semimix_cli.parallel.runner import Runner

_LEAST_SAVING = 4.0  # times fewer rows
_UNLIKE = 0.15  # how far, relatively, a pilot's standard error may be from what its size foretells
# The most that a and b may be in the pilot, for the terms after them to be negligible:
_SKEW = 0.06
_STRETCH = 0.015


def _is_plain(fit: Fit) -> bool:
    """Whether its profiles can be expected to have one regular shape."""
    found = fit.identification
    return found.is_usable and not (found.irregular or fit.rival_points or fit.has_weak_classes)


def _scaled(fit: Fit, pilot: Fit, name: str, z: float, ends: tuple[Limit, Limit]) -> Limits:
    """Empty where the pilot's profile is too far from a parabola."""
    quantity, se = fit.likelihood.space[name], fit.working_error(name)
    centre, wald = quantity.value(pilot.values), z * pilot.working_error(name)
    values = [end.value for end in ends if end.kind == "crossing" and end.value is not None]
    if len(values) < 2:
        return {}
    below, above = (abs(quantity.working(value) - centre) / wald for value in values)
    skew, stretch, ratio = (above - below) / 2, (above + below) / 2 - 1, z * se / wald
    is_alike = abs(ratio / precision_ratio(pilot.likelihood, fit.likelihood) - 1) < _UNLIKE
    middle = quantity.value(fit.values) + z * se * skew * ratio
    lower, upper = (middle + side * z * se * (1 + stretch * ratio**2) for side in (-1, 1))
    is_inside = quantity.lower < lower and upper < quantity.upper
    if not (is_alike and is_inside and abs(skew) < _SKEW and abs(stretch) < _STRETCH):
        return {}
    return {
        name: (Limit(quantity.shown(lower), "crossing"), Limit(quantity.shown(upper), "crossing"))
    }


def _from_a_pilot(fit: Fit, widths: Mapping[str, float], runner: Runner) -> Limits:
    found: Limits = {}
    if fit.likelihood.is_exact or not widths or not _is_plain(fit):
        return found
    if sample := pilot_of(fit.likelihood, fit.plan.seed, _LEAST_SAVING):
        with suppress(UndefinedError, HigherPointError):
            start = sample.adopt(fit.values, fit.best.evaluation.estimate())
            if _is_plain(pilot := refit(sample, fit.plan, start)):
                for name, ends in walked_limits(pilot, widths, runner).items():
                    found |= _scaled(fit, pilot, name, widths[name], ends)
    return found


def lr_limits(fit: Fit, widths: Mapping[str, float], runner: Runner) -> Limits:
    """Both limits for each name, where the signed root of the deviance reaches its `widths`."""
    found = _from_a_pilot(fit, widths, runner)
    found |= walked_limits(fit, {n: z for n, z in widths.items() if n not in found}, runner)
    return {name: found[name] for name in widths}
