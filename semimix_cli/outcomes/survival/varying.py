"""Effects that change over follow-up: their coefficients, and their hazard ratios over time."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, standard_errors, taken
from semimix_cli.checks.examined import Examined
from semimix_cli.chi_square import normal_limit
from semimix_cli.errors import InputError
from semimix_cli.inference.variance import sandwich_or_observed
from semimix_cli.outcomes.survival.checks.figures import time_name
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.section import SurvivalSpec, stated_times
from semimix_cli.output.figures.base import Figure
from semimix_cli.output.figures.estimates import Curve, ratios_over_time
from semimix_cli.terms.covariates import Covariate
from semimix_cli.terms.design import Design
from semimix_cli.terms.timing import Timing, usual_knots
from semimix_cli.words import dotted, quoted

_POINTS = 80


def timings_of(section: SurvivalSpec, survival: Survival, frequency: Floats | None) -> list[Timing]:
    timings, failed = [], survival.event > 0
    for term, varying in section.time_varying.items():
        times = stated_times(varying) or usual_knots(
            survival.time[failed], taken(frequency, np.flatnonzero(failed))
        )
        timing = Timing(term=term, is_spline=not isinstance(varying, list), times=times)
        if len(timing.labels) < 2:
            raise InputError(
                f"survival.time_varying: nearly all events are at one time, so {quoted(term)} can "
                "have no spline."
            )
        timings.append(timing)
    return timings


def spread(covariates: list[Covariate], design: Design, timings: list[Timing]) -> list[Covariate]:
    by_term, found = {timing.term: timing for timing in timings}, []
    for covariate, column in zip(covariates, design.values, strict=True):
        timing = by_term.get(covariate.term)
        found += timing.spread(covariate, column) if timing else [covariate]
    return found


def figures(plan: SurvivalPlan, examined: Examined) -> Iterator[Figure]:
    fit, survival, curves = examined.fit, examined.dataset.of(Survival), {}
    if not (plan.timings and fit.identification.is_usable):
        return
    events, covariance = survival.time[survival.event > 0], sandwich_or_observed(fit)
    z, quantities = normal_limit(examined.level, fit.few_clusters), fit.likelihood.space.quantities
    for timing, cause in product(plan.timings, plan.causes or [""]):
        corners = np.concatenate([timing.times, np.nextafter(timing.times, np.inf)])
        time = np.union1d(
            np.linspace(events.min(), events.max(), _POINTS),
            corners.clip(events.min(), events.max()),
        )
        basis = timing.basis(time)
        for column in dict.fromkeys(c.column for c in plan.covariates if c.term == timing.term):
            names = [dotted(plan.prefix, cause, column, label) for label in timing.labels]
            rows = basis.T @ np.array([quantities[name].row for name in names])
            is_lost = np.isin(names, list(fit.identification.lost)) @ abs(basis) > 0
            estimate = np.where(is_lost, np.nan, rows @ fit.values)
            half = z * standard_errors(rows.T, covariance)
            curves[dotted(cause, column)] = Curve(
                time, *np.exp([estimate, estimate - half, estimate + half])
            )
    yield ratios_over_time(curves, time_name(examined.spec), examined.level)
