"""Who is at risk, and when nobody is."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.data.dataset import Survival
from semimix_cli.models.baseline.grid import time_order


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
    exits = np.append(0.0, survival.time[time_order(survival.time, survival.strata)][:-1])
    exits[np.diff(strata, prepend=-1) > 0] = 0.0
    gaps = exits < entries
    return list(zip(*(column[gaps].tolist() for column in (strata, exits, entries)), strict=True))
