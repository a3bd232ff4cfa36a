"""The times at which a cumulative incidence shares the fall in survival among the causes."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.models.baseline.estimate import is_infinite
from semimix_cli.models.baseline.grid import Grid, search, time_order
from semimix_cli.models.blueprint import SurvivalPlan
from semimix_cli.models.population import Population

# A subject's standard error costs the square of the number of blocks. Large fits get the fewest:
# their baselines are smooth, so the causes' shares change little within a block.
_FEWEST = 32  # blocks in a stratum
_MOST = 256
_BLOCKS_BY_JUMPS = 2**17


def block_edges(population: Population) -> Floats:
    """Ascending in each stratum, and padded with infinity: (n_strata, n_edges)."""
    plan, baseline = population.survival, population.baseline
    if plan.n_causes == 1:
        return np.empty((plan.n_strata, 0))
    if baseline is None:
        strata = np.concatenate([pieces.strata for pieces in plan.pieces]).astype(np.intp)
        starts = np.concatenate([pieces.starts for pieces in plan.pieces])
        return _by_stratum(_merged(strata, starts, np.ones(len(starts)))[0], plan.n_strata)
    grid, jumps = _merged(baseline.grid.chain % plan.n_strata, baseline.grid.time, baseline.jumps)
    n_blocks = int(np.clip(_BLOCKS_BY_JUMPS // len(grid), _FEWEST, _MOST))
    counts, final = np.bincount(grid.chain)[grid.chain], is_infinite(jumps)
    jumps = np.where(final, 1e-300, jumps)
    # Half by events and half by hazard, so that neither early nor late blocks are long.
    shares = (1 / counts + jumps / sums_by(grid.chain, jumps)[grid.chain]) / 2
    block = np.floor(grid.segments.running(shares) * n_blocks + 1e-6)
    kept = (counts <= n_blocks) | (block > grid.segments.previous(block))
    kept |= grid.segments.following(final * 1.0) > 0  # an infinite jump has a block of its own
    return _by_stratum(Grid(grid.chain[kept], grid.time[kept]), plan.n_strata)


def last_events(population: Population) -> Floats:
    """Each stratum's last event time of any cause, or minus infinity if it had none."""
    plan, baseline = population.survival, population.baseline
    last = np.full(plan.n_strata, -np.inf)
    for pieces in plan.pieces:
        np.maximum.at(last, np.array(pieces.strata, dtype=np.intp), pieces.last_events)
    if baseline is not None:
        ends = baseline.grid.segments.stops - 1
        np.maximum.at(last, baseline.grid.chain[ends] % plan.n_strata, baseline.grid.time[ends])
    return last


def crosses_unobserved(plan: SurvivalPlan, strata: Integers, start: Floats, end: Floats) -> Flags:
    """Whether nobody was at risk in the fit at some time in each (start, end]."""
    if not plan.unobserved:
        return np.zeros(len(end), bool)
    chains, opens, closes = map(np.array, zip(*plan.unobserved, strict=True))
    closed = search(chains, closes, strata, start)
    return (search(chains, opens, strata, end, before=True) > closed) & (end > start)


def _merged(strata: Integers, time: Floats, amounts: Floats) -> tuple[Grid, Floats]:
    order = time_order(time, strata)
    grid, position = Grid.of_sorted(strata[order], time[order])
    return grid, sums_by(position, amounts[order])


def _by_stratum(grid: Grid, n_strata: int) -> Floats:
    column = np.arange(len(grid)) - np.searchsorted(grid.chain, grid.chain)
    table = np.full((n_strata, int(column.max()) + 1), np.inf)
    table[grid.chain, column] = grid.time
    return table
