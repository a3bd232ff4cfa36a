"""Fitted piecewise baselines, whose log rates are ordinary parameters."""

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.grid import Grid
from semimix_cli.outcomes.survival.baseline import FittedBaseline, merged
from semimix_cli.outcomes.survival.pieces.knots import time_in_pieces
from semimix_cli.outcomes.survival.pieces.part import PieceFactor
from semimix_cli.prediction.uncertainty import Uncertainty


class PieceBaseline(FittedBaseline):
    shape, is_shared, factor = "linear", False, PieceFactor

    def _places(self, cause: int) -> Integers:
        """Of the log rates among the population's coefficients: (K, n_pieces)."""
        return np.array(self.population.structure.block("hazard", self.plan.n_causes + cause).own)

    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        rates = np.exp(self.population.coefficients[self._places(cause)])
        return rates @ time_in_pieces(self.plan.pieces[cause], time, strata)[0]

    def corners(self, cause: int, stratum: int, end: float) -> tuple[Floats, Floats]:
        pieces = self.plan.pieces[cause]
        time = np.compress(np.equal(pieces.strata, stratum), pieces.starts)
        time = np.append(time, end) if len(time) else time
        return time, self.cumulative(cause, np.full(len(time), stratum), time)

    def last_events(self) -> Floats:
        last = np.full(self.plan.n_strata, -np.inf)
        for pieces in self.plan.pieces:
            np.maximum.at(last, np.array(pieces.strata, dtype=np.intp), pieces.last_events)
        return last

    def block_edges(self) -> Grid:
        strata = np.concatenate([pieces.strata for pieces in self.plan.pieces]).astype(np.intp)
        starts = np.concatenate([pieces.starts for pieces in self.plan.pieces])
        return merged(strata, starts, np.ones(len(starts)))[0]

    def loadings(self, uncertainty: Uncertainty, times: Floats) -> Floats:
        strata, moves = np.repeat(np.arange(len(times)), times.shape[1]), []
        for cause, pieces in enumerate(self.plan.pieces):
            spent = time_in_pieces(pieces, times.ravel(), strata)[0]
            for places in self._places(cause):
                shares = np.exp(self.population.coefficients[places])[:, None] * spent
                shares /= np.maximum(shares.sum(axis=0), 1e-300)
                moves.append((shares.T @ uncertainty.local[places]).reshape(*times.shape, -1))
        return np.concatenate(moves, axis=1).swapaxes(1, 2)
