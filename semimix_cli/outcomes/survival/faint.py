"""Associations that the data cannot estimate.

Where the answers say next to nothing of a random effect, its association can grow without end. The
effect then becomes a frailty that nothing measures, and every hazard ratio drifts with it.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TypeVar

from semimix_cli.engine.formulas import Formula
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.space import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.limits import reaches_a_pole
from semimix_cli.inference.points import HigherPointError, profile_point
from semimix_cli.outcomes.survival.layout import association_names
from semimix_cli.outcomes.survival.plan import SurvivalPlan

Kind = TypeVar("Kind", bound=SurvivalPlan)
_Z = 1.96  # the root of the deviance at the end of a 95% interval, whatever level is asked for
_CLEAR = 5.0  # standard errors; near zero, a standard deviation's count is twice its variance's
_BEYOND_DOUBT = 3.29  # the same for 99.9%
# Log hazard ratios for one standard deviation of an effect:
_HUGE = 2.0
_PRECISE = 0.25  # a standard error that rules out a huge one


def _standard_error(fit: Fit, name: str) -> float:
    """On the working scale, which for a standard deviation is its logarithm."""
    gradient = fit.likelihood.space.quantities[name].gradient(fit.values)
    variance = float(gradient @ fit.identification.covariance @ gradient)
    return math.sqrt(variance) if variance > 0 or name in fit.held else math.inf


def _allows(fit: Fit, association: Formula, value: float, z: float = _Z) -> bool:
    """Where the profile cannot be followed, it has not ruled the value out."""
    with suppress(InfeasibleError, UndefinedError):
        point = profile_point(fit, fit.best, [Hold(association, value)])
        return 2 * (fit.best.peak - point.peak) < z**2
    return True


def _is_faint(fit: Fit, association: Formula, effect: str, effects: list[str]) -> bool:
    is_slope, deviation = effect != effects[0], f"sd.{effect}"
    unclear = [each for each in effects if not _standard_error(fit, f"sd.{each}") < 1 / _CLEAR]
    if not fit.identification.is_usable:
        return fit.identification.status == "not_converged" and is_slope
    if abs(association.value(fit.values)) > _BEYOND_DOUBT * _standard_error(fit, association.name):
        return False
    # Where each effect varies, the last slope may still go only with the others.
    if effect in (unclear or effects[1:][-1:]) and reaches_a_pole(fit, association, 1, _Z):
        return is_slope or _allows(fit, association, 0.0)
    size = fit.likelihood.space.shown(fit.values)[deviation]
    if not is_slope or size * _standard_error(fit, association.name) < _PRECISE:
        return False
    extremes = (_allows(fit, association, side * _HUGE / size) for side in (-1, 1))
    return any(extremes) and _allows(fit, association, 0.0, _BEYOND_DOUBT)


def simplified(plan: Kind, fit: Fit) -> Kind | None:
    """With such associations held at zero. One that the user gave a value or a start is left."""
    if plan.trait is None or plan.association != "shared" or not plan.is_scaled:
        return None
    effects, faint, stated = plan.trait.effects, [], {*fit.plan.start, *fit.plan.fixed}
    for cause in plan.causes or [""]:
        for name, effect in zip(association_names(plan, cause), effects, strict=True):
            association = fit.likelihood.space.quantities[name]
            if isinstance(association, Formula) and name not in stated:
                try:
                    is_faint = _is_faint(fit, association, effect, effects)
                except HigherPointError:  # the climb had stopped on the way to a frailty
                    is_faint = effect != effects[0]
                faint += [name] if is_faint else []
    return plan.model_copy(update={"faint": faint, "is_scaled": False}) if faint else None
