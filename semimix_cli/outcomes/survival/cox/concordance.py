"""Harrell's concordance in n log n time: how often the earlier event has the higher risk score."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.baseline.grid import time_order
from semimix_cli.outcomes.survival.cox.rising_pairs import count_rising_pairs, weigh_rising_pairs
from semimix_cli.outcomes.survival.cox.risk_sets import RiskSets


def _changes(values: Floats | Integers) -> Flags:
    return np.append(True, values[1:] != values[:-1])


def _pairs_within(starts: Flags, masses: Floats, asks: Floats) -> float:
    """The sum of masses[i] * asks[j] over i < j within the runs that begin at `starts`."""
    if starts.all():
        return 0.0
    before = np.cumsum(masses) - masses
    first = np.flatnonzero(starts)
    return float(asks @ before - np.add.reduceat(asks, first) @ before[first])


def _sequence(sets: RiskSets, level: Integers) -> tuple[Integers, Integers, Integers, Floats]:
    """Going back in time, a row joins the risk set at its exit and leaves at its entry.

    Each time has three moments: leavers, then the censored, then events by falling score.
    Returns each step's moment, stratum, score level and change in the mass at risk.
    """
    time, strata, masses, stage = sets.time, sets.strata, sets.weights, (~sets.event).astype(int)
    if sets.entry is not None:
        time, stage = np.append(time, sets.entry), np.append(stage, np.full(len(time), 2))
        strata, level, masses = np.tile(strata, 2), np.tile(level, 2), np.append(masses, -masses)
        forward = time_order(time, strata)
        time, strata, stage = time[forward], strata[forward], stage[forward]
        level, masses = level[forward], masses[forward]
    moment = np.cumsum(_changes(time) | _changes(strata)) * 3 + stage
    back = np.argsort(moment * len(level) + level, kind="stable")[::-1]
    return moment[back], strata[back], level[back], masses[back]


def _levels(values: Floats | Integers) -> Integers:
    """Each value's position among the distinct ones."""
    order = np.argsort(values)
    levels = np.empty(len(values), dtype=np.int64)
    levels[order] = np.cumsum(_changes(values[order])) - 1
    return levels


def concordance(sets: RiskSets, score: Floats) -> float | None:
    """Pairs share a stratum. Tied event times are not compared, and tied scores count a half."""
    level = _levels(score)
    if sets.strata[0] != sets.strata[-1]:
        # Later strata come first in the sequence, so higher levels keep them from being counted.
        level = _levels(level + sets.strata * len(level))
    moment, strata, level, masses = _sequence(sets, level)
    is_event, size = moment % 3 == 0, len(level)
    asks, new_moment = masses * is_event, _changes(moment)
    comparable = _pairs_within(_changes(strata), masses, asks)
    comparable -= _pairs_within(new_moment, masses, asks)
    if comparable <= 1e-9 * masses.max() ** 2:
        return None
    ranks, tied = level, 0.0
    if level.max() < size - 1:
        # Of equal scores the later in the sequence ranks lower, so that no tie counts as a rise.
        falling = np.sort((level.max() - level) * size + np.arange(size)) % size
        ranks = np.empty(size, dtype=np.int64)
        ranks[falling] = np.arange(size)[::-1]
        tied = _pairs_within(_changes(level[falling]), masses[falling], asks[falling])
        tied -= _pairs_within(new_moment | _changes(level), masses, asks)
    unweighted = (masses == 1).all()
    rising = (
        count_rising_pairs(ranks, is_event)
        if unweighted
        else weigh_rising_pairs(ranks, masses, asks)
    )
    return (rising + tied / 2) / comparable
