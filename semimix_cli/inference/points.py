"""Points of a fit's profile likelihood, none of which may lie above the fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from semimix_cli.engine.likelihood import Point, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.region import Hold
from semimix_cli.engine.search import search_maximum
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.path import follow
from semimix_cli.parallel.runner import Runner

MOST_REFITS = 20  # from higher points, before the search is given up
_MOST_STARTS = 9  # one more, and a search adds thirty whenever its starts disagree


class HigherPointError(Exception):
    """The profile rose above the fit, so the fit must be redone from this point."""

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        self.point = point


def check_not_higher(fit: Fit, found: Ascent) -> None:
    if found.evaluation.loglik > fit.ceiling:
        raise HigherPointError(found.point)


def profile_point(fit: Fit, origin: Ascent, holds: Sequence[Hold]) -> Ascent:
    """`follow` within the fit's region. Raises HigherPointError if that leads above the fit."""
    found = follow(fit.likelihood, origin, fit.best.region, holds)
    check_not_higher(fit, found)
    return found


def searched_point(fit: Fit, held: Mapping[str, float], floor: float = -math.inf) -> Ascent | None:
    """The profile's point from fresh starts, which can find a branch that no path leads to.

    None when no start gets above `floor`. Raises HigherPointError if it lies above the fit.
    """
    plan = replace(fit.plan.holding(held), starts=min(fit.plan.starts, _MOST_STARTS))
    try:
        found = search_maximum(fit.likelihood, plan, Runner()).best
    except InfeasibleError, UndefinedError:
        return None
    check_not_higher(fit, found)
    return found if found.has_arrived and found.peak > floor else None
