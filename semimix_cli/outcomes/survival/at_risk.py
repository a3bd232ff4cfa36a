"""Who is at risk, and when nobody is."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.baseline.grid import search, time_order
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan


def reaching(ends: Floats, weights: Floats, times: Floats, *, strictly: bool = False) -> Floats:
    """The weight of the rows that end at or after, or `strictly` after, each ascending time."""
    passed = np.searchsorted(times, ends, "left" if strictly else "right")
    return np.cumsum(sums_by(passed, weights, len(times) + 1)[::-1])[-2::-1]


def unobserved_spans(survival: Survival) -> list[tuple[int, float, float]]:
    """Each (stratum, from, to] in which nobody was at risk, though somebody was later."""
    if survival.entry is None:
        return []
    order = time_order(survival.entry, survival.strata)
    strata, entries = survival.stratum_numbers[order], survival.entry[order]
    # Nobody is left when as many have gone as came before.
    exits = np.append(0.0, survival.last_seen[time_order(survival.last_seen, survival.strata)][:-1])
    exits[np.diff(strata, prepend=-1) > 0] = 0.0
    gaps = exits < entries
    return list(zip(*(column[gaps].tolist() for column in (strata, exits, entries)), strict=True))


def crosses_unobserved(plan: SurvivalPlan, strata: Integers, start: Floats, end: Floats) -> Flags:
    """Whether nobody was at risk in the fit at some time in each (start, end]."""
    if not plan.unobserved:
        return np.zeros(len(end), bool)
    chains, opens, closes = map(np.array, zip(*plan.unobserved, strict=True))
    closed = search(chains, closes, strata, start)
    return (search(chains, opens, strata, end, before=True) > closed) & (end > start)
