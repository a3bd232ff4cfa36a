"""A fitted step baseline. One for intervals has no information, and so no uncertainty."""

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.estimate import StepEstimate, is_infinite
from semimix_cli.baseline.grid import Grid
from semimix_cli.outcomes.survival.baseline import FittedBaseline, merged
from semimix_cli.outcomes.survival.steps.factor import StepFactor
from semimix_cli.prediction.uncertainty import Uncertainty

# A subject's standard error costs the square of the number of blocks. Large fits get the fewest:
# their baselines are smooth, so the causes' shares change little within a block.
_FEWEST = 32  # blocks in a stratum
_MOST = 256
_BLOCKS_BY_JUMPS = 2**17
_SOLVED_CELLS = 500_000


class StepBaseline(FittedBaseline):
    shape, is_nuisance, factor = "step", True, StepFactor

    @property
    def estimate(self) -> StepEstimate:
        assert self.population.baseline is not None
        return self.population.baseline

    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        plan, chain = self.plan, self.plan.chain(cause, strata)
        shared = self.estimate.at(chain, time)
        # Competing causes keep the ratios of their infinite jumps.
        if plan.ties == "grouped" and plan.n_causes == 1:
            shared[is_infinite(shared)] = np.inf
        if plan.class_effect != "immune":
            return np.broadcast_to(shared, (self.population.n_classes, len(time)))
        outlived = self.estimate.grid.outlived(chain, time)
        return np.array([np.zeros(len(time)), np.where(outlived, np.inf, shared)])

    def corners(self, cause: int, stratum: int, end: float) -> tuple[Floats, Floats]:
        grid, chain = self.estimate.grid, cause * self.plan.n_strata + stratum
        own = slice(*np.searchsorted(grid.chain, [chain, chain + 1]))
        return grid.time[own], self.estimate.cumulative[None, own]

    def knots(self, cause: int, stratum: int, end: float, is_rounded: bool) -> Floats:
        """A step goes over the period before it if times are to be rounded up, and else halfway
        to its neighbours. Drawn from the steps themselves, more subjects would tie more times."""
        if is_rounded:
            causes = range(self.plan.n_causes)
            return np.unique(np.concatenate([self.corners(c, stratum, end)[0] for c in causes]))
        times = self.corners(cause, stratum, end)[0]
        return (times + np.append(times[1:], times[-1:])) / 2

    def last_events(self) -> Floats:
        grid, last = self.estimate.grid, np.full(self.plan.n_strata, -np.inf)
        ends = grid.segments.stops - 1
        np.maximum.at(last, grid.chain[ends] % self.plan.n_strata, grid.time[ends])
        return last

    def block_edges(self) -> Grid:
        grid = self.estimate.grid
        grid, jumps = merged(grid.chain % self.plan.n_strata, grid.time, self.estimate.jumps)
        n_blocks = int(np.clip(_BLOCKS_BY_JUMPS // len(grid), _FEWEST, _MOST))
        counts, final = np.bincount(grid.chain)[grid.chain], is_infinite(jumps)
        jumps = np.where(final, 1e-300, jumps)
        # Half by events and half by hazard, so that neither early nor late blocks are long.
        shares = (1 / counts + jumps / sums_by(grid.chain, jumps)[grid.chain]) / 2
        block = np.floor(grid.segments.running(shares) * n_blocks + 1e-6)
        kept = (counts <= n_blocks) | (block > grid.segments.previous(block))
        kept |= grid.segments.following(final * 1.0) > 0  # an infinite jump has a block of its own
        return Grid(grid.chain[kept], grid.time[kept])

    def route(self, stratum: int, end: float, count: int) -> tuple[Floats, Floats]:
        """Between two of the times, the curve is taken as straight in the baseline."""
        grid = self.estimate.grid
        own = (grid.chain % self.plan.n_strata == stratum) & (grid.time <= end)
        steps, jumps = merged(np.zeros(own.sum(), int), grid.time[own], self.estimate.jumps[own])
        times = np.append(0.0, steps.time)
        levels = np.append(0.0, np.where(is_infinite(jumps), 0, jumps).cumsum())
        kept = np.ones(len(times), bool)
        if len(times) > count:
            # Half by events and half by hazard. The last may be infinite, or end all risk.
            blocks = np.floor(count * (np.linspace(0, 1, len(times)) + levels / levels[-1]) / 2)
            kept[1:-2] = np.diff(blocks)[:-2] > 0
        block, nodes = kept.cumsum() - 1, levels[kept]
        shares = (levels - nodes[block]) / np.append(np.diff(nodes) + 1e-300, 1.0)[block]
        widths = np.diff(times, append=end)
        weights = sums_by(block, widths * (1 - shares), len(nodes) + 1)
        weights[1:] += sums_by(block, widths * shares)
        # Just after a jump, since in a cure model nobody at risk outlives the last.
        return np.append(np.nextafter(times[kept], np.inf).clip(max=end), end), weights

    def carried_back(self, slopes: Floats, times: Floats) -> tuple[Floats, Floats]:
        baseline, strata = self.estimate, np.repeat(np.arange(len(times)), times.shape[1])
        by_value = np.zeros(len(baseline.grid))
        for cause, own in enumerate(slopes.sum(axis=1)):
            position, started = baseline.grid.locate(self.plan.chain(cause, strata), times.ravel())
            by_value += sums_by(position, own.ravel() * started, len(by_value))
        by_jump = baseline.grid.segments.running(by_value / baseline.cumulative, backward=True)
        return np.zeros(self.population.structure.n_local), baseline.jumps * by_jump

    def loadings(self, uncertainty: Uncertainty, times: Floats) -> Floats:
        plan, baseline, grid = self.plan, self.estimate, self.estimate.grid
        assert baseline.sensitivity is not None
        strata = np.repeat(np.arange(len(times)), times.shape[1])
        found = [grid.locate(plan.chain(c, strata), times.ravel()) for c in range(plan.n_causes)]
        position, started = (
            np.concatenate([column.reshape(times.shape) for column in columns], axis=1)
            for columns in zip(*found, strict=True)
        )
        to_log = started / baseline.cumulative[position]
        sensitivity = baseline.sensitivity[:, position]
        moves = np.tensordot(uncertainty.axes, sensitivity, (0, 0)).swapaxes(0, 1)

        # Strata share no information, so one right-hand side serves a node of every stratum.
        covariances = np.zeros((*position.shape, position.shape[1]))
        needed = np.flatnonzero(started.any(axis=0))
        for batch in np.array_split(needed, 1 + len(needed) * len(grid) // _SOLVED_CELLS):
            sides = np.zeros((len(batch), len(grid)))
            np.add.at(sides, (np.arange(len(batch)), position[:, batch]), to_log[:, batch])
            covariances[:, batch] = uncertainty.solve(sides)[:, position].swapaxes(0, 1)
        if (excess := baseline.excess) is not None:
            weights = excess.knots.weights(position) * started[..., None]
            covariances += (
                (weights * to_log[..., None]) @ excess.covariance @ weights.swapaxes(1, 2)
            )
        return np.concatenate([moves, covariances], axis=1) * to_log[:, None]
