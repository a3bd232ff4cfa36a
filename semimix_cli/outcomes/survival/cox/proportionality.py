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
        if sets.entry is not None:
            at_risk -= reaching(sets.entry, copies, times)
    events = sums_by(position[sets.event_position], copies[sets.event_rows])
    scale = -np.append(1.0, np.cumprod(1 - events / at_risk))[position]
    return scale - scale.mean()


def proportionality_tests(
    score: Floats, plain: Floats, cross: Floats, scaled: Floats
) -> list[dict[str, Any]]:
    """For adding each covariate times the time scale, and then all of them."""
    variance = scaled - cross @ np.linalg.pinv(plain, hermitian=True) @ cross
    usable = np.diag(variance) > 1e-7 * max(np.diag(scaled).max(), 1.0)
    single = np.where(usable, score**2 / np.where(usable, np.diag(variance), 1), np.nan)
    joint = score @ np.linalg.pinv(variance, hermitian=True) @ score if usable.all() else np.nan
    return [
        {"statistic": statistic, "df": df, "p_value": upper_tail(statistic, df)}
        if np.isfinite(statistic)
        else {"statistic": None, "df": df, "p_value": None}
        for statistic, df in [*((float(value), 1) for value in single), (float(joint), len(score))]
    ]
