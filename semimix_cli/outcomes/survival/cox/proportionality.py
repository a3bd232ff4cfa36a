"""Score tests that each coefficient is constant in time."""

from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.chi_square import upper_tail
from semimix_cli.outcomes.survival.at_risk import reaching
from semimix_cli.outcomes.survival.cox.risk_sets import RiskSets


def time_scale(sets: RiskSets) -> Floats:
    """One minus the pooled Kaplan-Meier curve just before each event time, centred."""
    copies = np.ones(len(sets.time)) if sets.frequency is None else sets.frequency
    if len(sets.grid.segments.starts) == 1 and sets.strata[0] == sets.strata[-1]:
        position, at_risk = np.arange(len(sets.grid)), sets.totals(copies)
    else:
        times, position = np.unique(sets.grid.time, return_inverse=True)
        at_risk = reaching(sets.time, copies, times)
        if sets.episodes.opened is not None:
            at_risk -= reaching(sets.episodes.opened, copies, times)
    events = sums_by(position[sets.event_position], copies[sets.event_rows])
    scale = -np.append(1.0, np.cumprod(1 - events / at_risk))[position]
    return scale - scale.mean()


def proportionality_tests(
    score: Floats, plain: Floats, cross: Floats, scaled: Floats, groups: dict[str, list[int]]
) -> dict[str, dict[str, Any]]:
    """For adding each group of covariates times the time scale."""
    variance = scaled - cross @ np.linalg.pinv(plain, hermitian=True) @ cross
    usable = np.diag(variance) > 1e-7 * np.diag(scaled).max(initial=1.0)
    tests = dict[str, dict[str, Any]]()
    for name, own in groups.items():
        statistic = np.nan
        if usable[own].all():
            inverse = np.linalg.pinv(variance[np.ix_(own, own)], hermitian=True)
            statistic = float(score[own] @ inverse @ score[own])
        tests[name] = {"statistic": None, "df": len(own), "p_value": None}
        if np.isfinite(statistic):
            tests[name] |= {"statistic": statistic, "p_value": upper_tail(statistic, len(own))}
    return tests
