"""Associations that the data cannot estimate.

Where the answers say next to nothing of a random effect, its association can grow without end. The
effect then becomes a frailty that nothing measures, and every hazard ratio drifts with it.
"""

import math
from contextlib import suppress
from typing import cast

from semimix_cli.checks.examined import model_of
from semimix_cli.engine.climb import has_classes
from semimix_cli.engine.formulas import Formula
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.region import Hold
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit, searched
from semimix_cli.inference.limits import reaches_a_pole
from semimix_cli.inference.points import HigherPointError, profile_point
from semimix_cli.latent.build import bind
from semimix_cli.outcomes.survival.associations import association_names
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.parallel.runner import Runner

# Roots of the deviance, which do not follow the level that is asked for:
_Z = 1.96  # 95%
_CONVINCING = 2.58  # 99%
_BEYOND_DOUBT = 3.29  # 99.9%


_CLEAR = 4.0  # standard errors; near zero, a standard deviation's count is twice its variance's


_SURE = 8.0  # the same, where a frailty may have added to it
# Log hazard ratios for one standard deviation of an effect:
_LARGE = 1.0
_HUGE = (2.0, 3.5)  # the first is enough where the estimate is large already
_PRECISE = 0.25  # a standard error that rules out a huge one


def _standard_error(fit: Fit, name: str) -> float:
    """On the working scale, which for a standard deviation is its logarithm."""
    error = fit.working_error(name)
    return error if error > 0 or name in fit.held else math.inf


def _allows(fit: Fit, association: Formula, *values: float, z: float = _Z) -> bool:
    """Each value in turn. Where the profile cannot be followed, it has not ruled them out."""
    point = fit.best
    with suppress(InfeasibleError, UndefinedError):
        for value in values:
            point = profile_point(fit, point, [Hold(association, value)])
            if 2 * (fit.best.peak - point.peak) >= z**2:
                return False
    return True


def _is_faint(
    fit: Fit, association: Formula, effect: str, is_slope: bool, is_unclear: bool
) -> bool:
    size = fit.likelihood.space.shown(fit.values)[f"sd.{effect}"]
    estimate = abs(association.value(fit.values))
    if not fit.identification.is_usable:
        has_run = is_slope and not size * estimate < _LARGE
        is_stuck = fit.identification.status == "not_converged"
        return (has_run and is_stuck) or (
            is_unclear and (is_stuck or not has_classes(fit.likelihood))
        )

    error = _standard_error(fit, association.name)
    if estimate > _BEYOND_DOUBT * error:
        return False
    try:
        if not is_slope:
            return is_unclear and _allows(fit, association, 0.0, z=_CONVINCING)
        if is_unclear or reaches_a_pole(fit, association, 1, _Z):
            return True
        is_large = size * estimate > _LARGE
        # One class has been judged already, and the classes' own hazards anchor delta0.
        if size * error < _PRECISE or (has_classes(fit.likelihood) and not is_large):
            return False
        steps = _HUGE[:1] if is_large else _HUGE
        extremes = (
            _allows(fit, association, *(side * step / size for step in steps)) for side in (-1, 1)
        )
        return any(extremes) and _allows(fit, association, 0.0, z=_BEYOND_DOUBT)
    except HigherPointError:  # the climb had stopped on the way to a frailty
        return is_slope or is_unclear


def _unclear(fit: Fit, effects: list[str], least: float = _CLEAR) -> list[str]:
    return [each for each in effects if not _standard_error(fit, f"sd.{each}") < 1 / least]


def _unjoined(plan: SurvivalPlan, fit: Fit, names: list[str]) -> Fit:
    """With every association at zero, so that no frailty lends the variances its own."""
    blueprint = model_of(fit).structure.blueprint
    held = plan.model_copy(update={"faint": names, "is_scaled": False})
    outcomes = [held if isinstance(each, SurvivalPlan) else each for each in blueprint.outcomes]
    model = bind(blueprint.model_copy(update={"outcomes": outcomes}), fit.likelihood.dataset)
    return searched(model, fit.plan.holding(dict.fromkeys(names, 0.0)), Runner())


def simplified[Kind: SurvivalPlan](plan: Kind, fit: Fit) -> Kind | None:
    """With such associations held at zero. One that the user gave a value or a start is left."""
    if plan.association != "shared" or not plan.is_scaled:
        return None
    effects, quantities = plan.covariance.names, fit.likelihood.space.quantities
    effect_of = {
        name: effect
        for cause in plan.causes or [""]
        for name, effect in zip(association_names(plan, cause), effects, strict=True)
        if isinstance(quantities.get(name), Formula)
        and name not in {*fit.plan.start, *fit.plan.fixed}
    }
    judge, intercepts = fit, [series.effects[0] for series in plan.series]
    if not has_classes(fit.likelihood) and _unclear(fit, effects, _SURE):
        judge = _unjoined(plan, fit, list(effect_of))
    unclear = _unclear(judge, effects)
    faint = [
        name
        for name, effect in effect_of.items()
        # One unclear effect spoils every association, and is the one to hold.
        if effect in (unclear or effects)
        and _is_faint(
            fit,
            cast(Formula, quantities[name]),
            effect,
            effect not in intercepts,
            effect in unclear,
        )
    ]
    return plan.model_copy(update={"faint": faint, "is_scaled": False}) if faint else None
