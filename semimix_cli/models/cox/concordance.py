"""Harrell's concordance in n log n time: how often the earlier event has the higher risk score."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.models.baseline.segments import Segments
from semimix_cli.models.cox.risk_sets import RiskSets


def _rising_pairs(ranks: Integers, masses: Floats, asks: Floats) -> float:
    """The sum of masses[i] * asks[j] over i < j with ranks[i] < ranks[j], for a permutation.

    Each round splits every group by one bit of the rank, and counts the pairs that it parts.
    """
    size = 1 << max(len(ranks) - 1, 1).bit_length()
    ranks = np.concatenate([ranks, np.arange(len(ranks), size)]).astype(np.int32)
    masses, asks = (np.pad(values, (0, size - len(values))) for values in (masses, asks))
    total, half, steps = 0.0, size // 2, np.arange(size // 2)
    while half:
        is_high = (ranks & half) > 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        order = np.concatenate([low, high])
        ranks, masses, asks = ranks[order], masses[order], asks[order]
        # Every group has `half` low ranks, so the group's own start is a fixed stride away.
        before = np.zeros(size // 2 + 1)
        np.cumsum(masses[: size // 2], out=before[1:])
        asked = asks[size // 2 :]
        total += asked @ before[high - steps] - (asked.reshape(-1, half).T @ before[:-1:half]).sum()
        half //= 2
    return float(total)


def _pairs_within(labels: Integers, masses: Floats, asks: Floats) -> float:
    """The sum of masses[i] * asks[j] over i < j within runs of equal labels."""
    return float(asks @ (Segments(labels).running(masses) - masses))


def concordance(sets: RiskSets, score: Floats) -> float | None:
    """Pairs share a stratum. Tied event times are not compared, and tied scores count a half."""
    n_rows = len(score)
    by_score = np.argsort(score)
    level = np.empty(n_rows, dtype=np.int64)
    level[by_score] = np.cumsum(np.diff(score[by_score], prepend=-np.inf) > 0) - 1
    # Going back in time, a row joins the risk set at its exit and leaves at its entry.
    # Within one time come leavers, then the censored, then events by falling score.
    time, strata, stage, masses = (
        sets.time,
        sets.strata,
        1 - sets.event.astype(np.int64),
        sets.weights,
    )
    if sets.entry is not None:
        time, stage = np.append(time, sets.entry), np.append(stage, np.full(n_rows, 2))
        strata, level, masses = np.tile(strata, 2), np.tile(level, 2), np.append(masses, -masses)
        forward = np.lexsort((time, strata))
        time, strata, stage, level, masses = (
            a[forward] for a in (time, strata, stage, level, masses)
        )
    moment = (
        np.cumsum((np.diff(time, prepend=0) != 0) | (np.diff(strata, prepend=0) != 0)) * 3 + stage
    )
    back = np.argsort(moment * n_rows + level, kind="stable")[::-1]
    moment, strata, level, masses = moment[back], strata[back], level[back], masses[back]
    asks = masses * (moment % 3 == 0)
    comparable = _pairs_within(strata, masses, asks) - _pairs_within(moment, masses, asks)
    if comparable <= 0:
        return None
    # Later strata come first, so their higher ranks keep them from being counted; and of equal
    # scores the later in the sequence ranks lower.
    size = len(level)
    level = level + strata * n_rows
    if len(np.unique(strata[[0, -1]])) > 1:
        level = np.unique(level, return_inverse=True)[1]
    by_rank = size - 1 - np.sort(level * size + np.arange(size)[::-1]) % size
    ranks = np.empty(size, dtype=np.int64)
    ranks[by_rank] = np.arange(size)
    tied = 0.0
    if level.max() < n_rows - 1 or sets.entry is not None:
        equal = by_rank[::-1]
        tied = _pairs_within(level[equal], masses[equal], asks[equal])
        runs = np.cumsum((np.diff(moment, prepend=0) != 0) | (np.diff(level, prepend=0) != 0))
        tied -= _pairs_within(runs, masses, asks)
    return (_rising_pairs(ranks, masses, asks) + tied / 2) / comparable
