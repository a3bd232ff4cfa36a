"""A fit's profile curves and joint confidence regions.

Both may raise `HigherPointError`, so they are run under `at_the_maximum`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from semimix_cli import chi_square
from semimix_cli.arrays import Floats
from semimix_cli.chi_square import normal_limit
from semimix_cli.errors import InputError
from semimix_cli.inference.curves import grid, profile_statistics
from semimix_cli.inference.hypotheses import independent
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.walk import Limit
from semimix_cli.output.profiles import ProfileCurve, ProfileRegion
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.workflow import estimates
from semimix_cli.workflow.fitted import Fitted

CURVE_POINTS = 41
REGION_POINTS = 21  # on each axis


def _check(fitted: Fitted, names: Sequence[str]) -> None:
    if held := [name for name in names if name in fitted.fit.held]:
        raise InputError(f"{held[0]} is held by fit.fixed, so it has no profile. Fit it freely.")
    if len(independent(fitted.fit, names)) < len(names):
        raise InputError(f"{names[0]} determines {names[1]}, so they have no region. Give one.")


def _limits(fitted: Fitted, name: str, level: float, runner: Runner) -> tuple[Limit, Limit]:
    if level == fitted.result.level and (known := fitted.result.reusable_limits(name)):
        lower, upper = map(Limit, *known, strict=True)
        return lower, upper
    return lr_limits(fitted.fit, {name: fitted.fit.lr_width(name, level)}, runner)[name]


def _through(values: Floats, marks: Sequence[float | None]) -> Floats:
    """The grid with its nearest inner point moved onto each mark."""
    inner = [mark for mark in marks if mark is not None and values[0] < mark < values[-1]]
    nearest = [1 + int(np.abs(values[1:-1] - mark).argmin()) for mark in inner]
    return np.union1d(np.delete(values, nearest), inner)


def _points(fitted: Fitted, level: float, statistic: Floats, quadratic: Floats) -> dict[str, Any]:
    warnings = list(fitted.result.warnings)
    if missed := int(np.isnan(statistic).sum()):
        message = f"The profile could not be followed to {missed} of its {statistic.size} points."
        warnings.append(Notice(code="points_missing", message=message))
    return {
        "status": fitted.result.status,
        "loglik": fitted.fit.loglik,
        "level": level,
        "se_method": fitted.result.se_method,
        "statistic": list(map(estimates.finite, statistic.ravel().tolist())),
        "quadratic": list(map(estimates.finite, quadratic.ravel().tolist())),
        "warnings": warnings,
    }


def profile_curve(
    fitted: Fitted, name: str, runner: Runner, level: float | None = None, points: int | None = None
) -> ProfileCurve:
    """The curve passes through the estimate and the limits."""
    _check(fitted, [name])
    level = level or fitted.result.level
    cutoff = normal_limit(level, fitted.fit.few_clusters) ** 2
    limits = _limits(fitted, name, level, runner)

    scale, _ = fitted.fit.scale_and_df([name])
    parameter = estimates.parameters(fitted.fit, fitted.variance, level)[name]
    values = grid(fitted.fit, name, limits, points or CURVE_POINTS)
    values = _through(values, [parameter.estimate, *(limit.value for limit in limits)])
    statistic = profile_statistics(fitted.fit, name, values, [{}], scale * cutoff, runner) / scale
    quadratic = np.full(len(values), math.nan)
    if parameter.wald_ci and parameter.se and parameter.estimate is not None:
        quadratic = ((values - parameter.estimate) / parameter.se) ** 2
    shared = _points(fitted, level, statistic, quadratic)
    at_limits = np.isin(values, np.array([end.value for end in limits if end.kind == "crossing"]))
    if (np.abs(statistic[0, at_limits] - cutoff) > 0.05).any():
        message = (
            f"The curve of {name} misses the cut-off at a limit, as the likelihood has several "
            "maxima there or jumps. Check the values that matter with `semimix test`."
        )
        shared["warnings"].append(Notice(code="uneven_profile", message=message))
    return ProfileCurve(
        parameter=name,
        estimate=parameter.estimate,
        infinite=parameter.infinite,
        cutoff=cutoff,
        lr_ci=(limits[0].value, limits[1].value),
        lr_limits=(limits[0].kind, limits[1].kind),
        wald_ci=parameter.wald_ci,
        value=values.tolist(),
        **shared,
    )


def _wald_covariance(fitted: Fitted, names: tuple[str, str]) -> Floats | None:
    listed = fitted.result.parameters
    if fitted.variance is None or not all(listed[name].wald_ci for name in names):
        return None
    positions = [list(listed).index(name) for name in names]
    covariance = fitted.variance.reported[np.ix_(positions, positions)]
    return covariance if np.linalg.det(covariance) > 1e-12 * np.diag(covariance).prod() else None


def profile_region(
    fitted: Fitted,
    names: tuple[str, str],
    runner: Runner,
    level: float | None = None,
    points: int | None = None,
) -> ProfileRegion:
    _check(fitted, names)
    fit, level = fitted.fit, level or fitted.result.level
    cutoff = chi_square.cutoff(level, 2, fit.few_clusters)
    # A scaled statistic is drawn so that it has this same cut-off.
    scale, df = fit.scale_and_df(names)
    unscaled = scale * chi_square.cutoff(level, df, fit.few_clusters)
    # The region's shadow on each axis is that parameter's interval at the same cut-off.
    limits = lr_limits(fit, dict.fromkeys(names, math.sqrt(unscaled)), runner)
    across, up = (grid(fit, name, limits[name], points or REGION_POINTS) for name in names)
    rows = [{names[1]: value} for value in up.tolist()]
    statistic = profile_statistics(fit, names[0], across, rows, unscaled, runner)
    statistic *= cutoff / unscaled

    covariance = _wald_covariance(fitted, names)
    region = ProfileRegion(
        parameters=names,
        estimates=[fitted.result.parameters[name].estimate for name in names],
        covariance=None if covariance is None else covariance.tolist(),
        extents=[(lower.value, upper.value) for lower, upper in limits.values()],
        extent_limits=[(lower.kind, upper.kind) for lower, upper in limits.values()],
        cutoff=cutoff,
        grid=(across.tolist(), up.tolist()),
        **_points(fitted, level, statistic, np.empty(0)),
    )
    quadratic = list(map(estimates.finite, region.wald(across, up).ravel().tolist()))
    return region.model_copy(update={"quadratic": quadratic})
