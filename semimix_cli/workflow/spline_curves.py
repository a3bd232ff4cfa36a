"""Each spline term's curve and its band, for the report."""

import numpy as np

from semimix_cli.arrays import standard_errors
from semimix_cli.chi_square import normal_limit
from semimix_cli.output.figures.estimates import Curve
from semimix_cli.terms.functions import applied
from semimix_cli.terms.term import functions_in
from semimix_cli.workflow.fitted import Fitted

_POINTS = 60


def spline_curves(fitted: Fitted) -> dict[str, Curve]:
    """Against the middle of the knots. Interactions are not drawn."""
    result, curves = fitted.result, {}
    if fitted.variance is None:
        return {}
    names, z = list(result.parameters), normal_limit(result.level, fitted.fit.few_clusters)
    for factor in (factor for factor in functions_in(fitted.spec.terms) if factor.df):
        knots = result.data.coding.knots[factor.name]
        x = np.linspace(knots[0], knots[-1], _POINTS)
        basis = applied(factor, np.append(x, np.median(knots)), result.data.coding.knots)
        basis = basis[:, :-1] - basis[:, -1:]
        for name in (n.removesuffix(".1") for n in names if n.endswith(f".{factor.name}.1")):
            own = [names.index(f"{name}.{k}") for k in range(1, factor.df + 1)]
            estimates = np.array([result.parameters[names[i]].estimate for i in own], float) @ basis
            covariance = fitted.variance.reported[np.ix_(own, own)]
            half = z * standard_errors(basis, covariance)
            curves[name] = Curve(x, estimates, estimates - half, estimates + half)
    return curves
