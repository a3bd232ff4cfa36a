"""The Newton step for a baseline that must not fall.

With a diagonal information (current status) it is one isotonic regression. Otherwise that
regression proposes where the baseline may rise, and Newton's equations are solved on the
blocks between those places, merging blocks that would fall.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import isotonic_regression

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.baseline.chains import ChainSystem, Couplings, Solver
from semimix_cli.baseline.grid import Grid

_FAR = 1e4  # beyond any log baseline, so that offsets of this size keep strata apart


def _isotonic_breaks(values: Floats, weights: Floats, chain: Integers) -> Flags:
    """Where the blocks of the increasing fit within each chain begin."""
    apart = np.clip(values, -_FAR, _FAR) + 3 * _FAR * (chain - chain[:1])
    breaks = np.zeros(len(values), dtype=bool)
    breaks[isotonic_regression(apart, weights=weights).blocks[:-1]] = True
    return breaks


@dataclass(frozen=True, eq=False)
class Blocks:
    """Runs of levels that move together."""

    label: Integers  # of each level
    chain: Integers  # of each block
    solve: Solver

    def sums(self, values: Floats) -> Floats:
        return sums_by(self.label, values, len(self.chain))

    def falls(self, heights: Floats) -> Flags:
        return np.append(False, (np.diff(heights) <= 0) & (np.diff(self.chain) == 0))


@dataclass(frozen=True, eq=False)
class LevelProblem:
    """The quadratic in the log baseline's levels, with the coefficients held."""

    grid: Grid
    levels: Floats
    gradient: Floats
    diagonal: Floats
    couplings: Couplings  # between a row's two levels

    def _times(self, change: Floats) -> Floats:
        pairs, size = self.couplings, len(change)
        product = self.diagonal * change
        product += sums_by(pairs.rows, pairs.values * change[pairs.columns], size)
        return product + sums_by(pairs.columns, pairs.values * change[pairs.rows], size)

    def gain(self, levels: Floats) -> float:
        change, pairs = levels - self.levels, self.couplings
        alone = change @ (self.gradient - self.diagonal * change / 2)
        return float(alone - pairs.values @ (change[pairs.rows] * change[pairs.columns]))

    def _blocks(self, breaks: Flags) -> Blocks:
        label, pairs = np.cumsum(breaks) - 1, self.couplings
        size = int(label[-1]) + 1
        rows, columns = label[pairs.rows], label[pairs.columns]
        system = ChainSystem.of_entries(
            sums_by(label, self.diagonal, size), Couplings(rows, columns, pairs.values)
        )
        return Blocks(label, self.grid.chain[breaks], system.solver())

    def _heights(self, blocks: Blocks, breaks: Flags) -> Floats:
        """The best height of each block, solved as a correction so that no digits are lost."""
        start = self.levels[breaks]
        levelled = start[blocks.label] - self.levels
        slope = self.gradient - self._times(levelled) if levelled.any() else self.gradient
        return start + blocks.solve(blocks.sums(slope))

    def solve(self) -> tuple[Floats, Blocks]:
        """The new levels, and their blocks."""
        targets = self.levels + self.gradient / self.diagonal
        proposed = _isotonic_breaks(targets, self.diagonal, self.grid.chain)
        breaks = proposed
        if len(self.couplings.values):
            breaks = proposed | (np.diff(self.levels, prepend=-np.inf) != 0)
        while True:
            blocks = self._blocks(breaks)
            heights = self._heights(blocks, breaks)
            if not (falls := blocks.falls(heights)).any():
                break
            breaks = breaks & ~falls[blocks.label]
        levels = heights[blocks.label]
        if len(self.couplings.values) and self.gain(levels) < 0:
            # Too many blocks were merged at once. The diagonal step always climbs at first.
            blocks = self._blocks(proposed)
            heights = blocks.sums(self.diagonal * targets) / blocks.sums(self.diagonal)
            change = heights[blocks.label] - self.levels
            reach = self.gradient @ change / max(float(change @ self._times(change)), 1e-300)
            levels = self.levels + np.clip(reach, 0, 1) * change
        return levels, blocks

    def rising(self, levels: Floats) -> Floats:
        """The nearest levels that do not fall."""
        if not ((np.diff(levels) < 0) & (np.diff(self.grid.chain) == 0)).any():
            return levels
        runs = np.flatnonzero(np.diff(levels, prepend=np.nan) != 0)
        weights = np.add.reduceat(self.diagonal, runs)
        label = np.cumsum(_isotonic_breaks(levels[runs], weights, self.grid.chain[runs])) - 1
        means = sums_by(label, weights * levels[runs]) / sums_by(label, weights)
        return np.repeat(means[label], np.diff(runs, append=len(levels)))
