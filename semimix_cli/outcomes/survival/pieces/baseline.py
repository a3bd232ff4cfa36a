"""Fitted piecewise baselines, whose log rates are ordinary parameters."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.grid import Grid
from semimix_cli.outcomes.survival.baseline import FittedBaseline, merged
from semimix_cli.outcomes.survival.pieces.knots import time_in_pieces
from semimix_cli.outcomes.survival.pieces.part import PieceFactor
from semimix_cli.prediction.uncertainty import Uncertainty


class PieceBaseline(FittedBaseline):
    shape, is_nuisance, factor = "linear", False, PieceFactor

    def _places(self, cause: int) -> Integers:
        """Of the log rates among the population's coefficients: (K, n_pieces)."""
        return np.array(self.population.structure.block("hazard", self.plan.n_causes + cause).own)

    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        rates = np.exp(self.population.coefficients[self._places(cause)])
        values = rates @ time_in_pieces(self.plan.pieces[cause], time, strata)[0]
        if (plateau := self.plan.plateau) is not None:
            values[0] = 0
            values[1, time >= plateau.start_in(strata)] = np.inf
        return values

    def corners(self, cause: int, stratum: int, end: float) -> tuple[Floats, Floats]:
        pieces = self.plan.pieces[cause]
        time = np.compress(np.equal(pieces.strata, stratum), pieces.starts)
        if self.plan.plateau is not None:
            end = min(end, np.nextafter(self.plan.plateau.starts[stratum], 0))
        time = np.append(time[time < end], end) if len(time) else time
        curves = self.cumulative(cause, np.full(len(time), stratum), time)
        return time, curves if self.plan.class_effect == "separate" else curves[-1:]

    def last_events(self) -> Floats:
        last = np.full(self.plan.n_strata, -np.inf)
        for pieces in self.plan.pieces:
            np.maximum.at(last, np.array(pieces.strata, dtype=np.intp), pieces.last_events)
        return last

    def block_edges(self) -> Grid:
        strata = np.concatenate([pieces.strata for pieces in self.plan.pieces]).astype(np.intp)
        starts = np.concatenate([pieces.starts for pieces in self.plan.pieces])
        return merged(strata, starts, np.ones(len(starts)))[0]

    def route(self, stratum: int, end: float, count: int) -> tuple[Floats, Floats]:
        corners = self.block_edges()
        own = corners.time[(corners.chain == stratum) & (corners.time < end)]
        times = np.union1d(np.linspace(0, end, count), own)
        return times, (np.diff(times, prepend=0) + np.diff(times, append=end)) / 2

    def _shares(self, times: Floats) -> Iterator[tuple[Integers, Floats]]:
        """By cause and class, the log rates' places, and each one's share of the values there."""
        strata = np.repeat(np.arange(len(times)), times.shape[1])
        for cause, pieces in enumerate(self.plan.pieces):
            spent = time_in_pieces(pieces, times.ravel(), strata)[0]
            for places in self._places(cause):
                shares = np.exp(self.population.coefficients[places])[:, None] * spent
                yield places, shares / np.maximum(shares.sum(axis=0), 1e-300)

    def carried_back(self, slopes: Floats, times: Floats) -> tuple[Floats, Floats]:
        local = np.zeros(self.population.structure.n_local)
        for (places, shares), own in zip(
            self._shares(times), slopes.reshape(-1, times.size), strict=True
        ):
            local[places] += shares @ own
        return local, np.empty(0)

    def loadings(self, uncertainty: Uncertainty, times: Floats) -> Floats:
        moves = [
            (shares.T @ uncertainty.local[places]).reshape(*times.shape, -1)
            for places, shares in self._shares(times)
        ]
        return np.concatenate(moves, axis=1).swapaxes(1, 2)
