"""A fit's parameters and ratios as the result shows them."""

import math
from collections.abc import Mapping

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.chi_square import normal_limit, upper_tail
from semimix_cli.engine.quantities import Quantity
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.limits import Limits
from semimix_cli.inference.variance import Variance
from semimix_cli.output.result import Interval, Parameter, Ratio


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _wald(fit: Fit, quantity: Quantity, estimate: float, se: float, level: float) -> Interval:
    """Cut to the parameter's range."""
    half = normal_limit(level, fit.few_clusters) * se
    return quantity.clipped(estimate - half), quantity.clipped(estimate + half)


def parameters(fit: Fit, variance: Variance | None, level: float) -> dict[str, Parameter]:
    found, space = fit.identification, fit.likelihood.space
    errors = np.full(len(space.quantities), np.nan) if variance is None else variance.errors
    shown = space.shown(fit.values) | dict(fit.plan.fixed)
    listed = {}
    for (name, quantity), se in zip(space.quantities.items(), errors, strict=True):
        sign = found.infinite.get(name)
        estimate = quantity.clipped(shown[name])
        is_lost = (found.is_usable and name in found.lost) or math.isnan(shown[name])
        is_regular = math.isfinite(se) and name not in found.irregular
        listed[name] = Parameter(
            estimate=None if is_lost else estimate,
            se=finite(se),
            wald_ci=_wald(fit, quantity, estimate, se, level) if is_regular else None,
            p_value=upper_tail((estimate / se) ** 2, 1, fit.few_clusters)
            if is_regular and quantity.testable
            else None,
            lr_scale=fit.scale_and_df([name])[0] if fit.scaling and name not in fit.held else None,
            fixed=name in fit.held,
            infinite=None if sign is None else "+" if sign > 0 else "-",
            on_constraint=name in (*found.constrained, *found.on_edge),
            part=quantity.part,
        )
    return listed


def _exponential(value: float | None, at_infinity: float | None = None) -> float | None:
    if value is None:
        return at_infinity
    return math.exp(value) if value < 700 else None


def _ratio(quantity: Quantity, parameter: Parameter) -> Ratio:
    wald, lr, kinds = parameter.wald_ci, parameter.lr_ci, parameter.lr_limits
    lowest = 0.0 if kinds and kinds[0] == "open" else None
    return Ratio(
        kind=quantity.ratio,  # type: ignore[arg-type]
        estimate=_exponential(parameter.estimate, 0.0 if parameter.infinite == "-" else None),
        wald_ci=wald and (_exponential(wald[0]), _exponential(wald[1])),
        lr_ci=lr and (_exponential(lr[0], lowest), _exponential(lr[1])),
    )


def _contrast(fit: Fit, quantity: Quantity, covariance: Floats | None, level: float) -> Parameter:
    gradient, estimate = quantity.gradient(fit.values), quantity.value(fit.values)
    if fit.identification.is_lost(gradient):
        return Parameter(estimate=None)
    se = 0.0 if covariance is None else math.sqrt(max(float(gradient @ covariance @ gradient), 0))
    return Parameter(
        estimate=estimate, wald_ci=_wald(fit, quantity, estimate, se, level) if se > 1e-9 else None
    )


def ratios(
    fit: Fit,
    variance: Variance | None,
    listed: Mapping[str, Parameter],
    level: float,
    limits: Limits | None = None,
) -> dict[str, Ratio]:
    """`limits` may hold those of the ratios between classes. One that failed is not given."""
    space = fit.likelihood.space
    found = {name: _ratio(q, listed[name]) for name, q in space.quantities.items() if q.ratio}
    for name, quantity in space.class_ratios.items():
        own = _contrast(fit, quantity, variance.internal if variance else None, level)
        if (ends := (limits or {}).get(name)) and all(end.kind != "failed" for end in ends):
            own.lr_ci, own.lr_limits = (ends[0].value, ends[1].value), (ends[0].kind, ends[1].kind)
        found[name] = _ratio(quantity, own)
    return found
