"""The functions of a column that a term may take: log, sqrt and natural splines."""

from collections.abc import Callable, Mapping

import numpy as np

from semimix_cli.arrays import Flags, Floats
from semimix_cli.errors import InputError
from semimix_cli.terms.splines import natural_spline
from semimix_cli.terms.term import Factor
from semimix_cli.words import quoted

# By function: where it has no value, and what is said of such a number.
DOMAINS: dict[str, tuple[Callable[[Floats], Flags], str]] = {
    "log": (lambda values: values <= 0, "has no logarithm"),
    "sqrt": (lambda values: values < 0, "has no square root"),
}


def choose_knots(factor: Factor, values: Floats, frequency: Floats | None) -> list[float]:
    """At equally spaced quantiles, or at those of the distinct values if ties would join two."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= factor.df:
        raise InputError(
            f"{factor.name} needs {factor.df + 1} distinct values, and {quoted(factor.column)} has "
            f"{len(distinct)}. Give it fewer degrees of freedom, or make it categorical."
        )
    shares, reached = np.linspace(0, 1, factor.df + 1), np.cumsum(np.bincount(codes, frequency))
    position = shares * (reached[-1] - 1)
    low, high = (
        distinct[np.searchsorted(reached, end(position), "right")] for end in (np.floor, np.ceil)
    )
    knots = low + position % 1 * (high - low)
    return list(map(float, knots if (np.diff(knots) > 0).all() else np.quantile(distinct, shares)))


def applied(factor: Factor, values: Floats, knots: Mapping[str, list[float]]) -> Floats:
    """Its columns. A spline has one for each knot but the first: 1 there, and 0 at the others."""
    if factor.function == "spline":
        own = np.array(knots[factor.name])
        return natural_spline(own, np.eye(len(own))[:, 1:], values)
    is_outside, lack = DOMAINS[factor.function]
    if (outside := is_outside(values)).any():
        raise InputError(f"{factor.name}: the value {values[outside][0]:g} {lack}.")
    return (np.log if factor.function == "log" else np.sqrt)(values)[None]
