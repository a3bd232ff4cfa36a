"""The density on piecewise baselines, as a function of their log rates too.

The local coefficients are the causes' predictors', and then their log rates class by class.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Part
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.density import Events, Exposure, Exposures, HazardDensity
from semimix_cli.outcomes.survival.factor import FollowUpFactor
from semimix_cli.outcomes.survival.grouping import Periods, recorded_periods
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.pieces.knots import time_in_pieces
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.terms.predictor import Predictor, weighted_gram


class PieceFactor(FollowUpFactor):
    kind = "piecewise"  # not comparable with the likelihood of a step baseline
    periods_of = staticmethod(recorded_periods)

    def part(self, survival: Survival, periods: Periods) -> Part:
        return PieceHazard(self.plan, survival, periods)


class _CauseRows:
    """What each of one cause's rates is multiplied by: (n_pieces, n_rows)."""

    def __init__(
        self, plan: SurvivalPlan, cause: int, survival: Survival, periods: Periods
    ) -> None:
        pieces, grouped = plan.pieces[cause], periods.leading
        self.events = Events(survival, cause, grouped)
        self.spent, ending = time_in_pieces(pieces, survival.time, survival.strata)
        self.ending, self.reach = ending * self.events.all, None
        if grouped.stop:
            whole, self.spent = (
                self.spent,
                time_in_pieces(pieces, periods.survived, survival.strata)[0],
            )
            self.reach = LINKS[plan.link].reach(self.spent[:, grouped], whole[:, grouped])


class PieceHazard(Part):
    def __init__(self, plan: SurvivalPlan, survival: Survival, periods: Periods) -> None:
        self.predictor, self.link = Predictor.of(plan.covariates, survival.design), LINKS[plan.link]
        self.causes = [_CauseRows(plan, c, survival, periods) for c in range(plan.n_causes)]
        # No period spans a knot, so the baseline rises in it by its width times one rate.
        self.log_widths = np.log((survival.time - periods.survived)[periods.leading])

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> PieceDensity:
        return PieceDensity(self, local, n_classes)


class PieceDensity(HazardDensity):
    def __init__(self, part: PieceHazard, local: Floats, n_classes: int) -> None:
        size, causes = part.predictor.size(n_classes), []
        start = size * len(part.causes)
        # For each cause: its rows, its terms, its rates (K, n_pieces) and their places in `local`.
        self._causes: list[tuple[_CauseRows, Exposure, Floats, Integers]] = []
        for index, rows in enumerate(part.causes):
            places = start + np.arange(n_classes * len(rows.spent)).reshape(n_classes, -1)
            start, rates = start + places.size, np.exp(local[places])
            eta = part.predictor.value(local[index * size : (index + 1) * size], n_classes)
            reach = None if rows.reach is None else rates @ rows.reach
            causes.append(Exposure(part.link, rows.events, eta, rates @ rows.spent, reach))
            causes[-1].log_density += local[places] @ rows.ending
            self._causes.append((rows, causes[-1], rates, places))
        super().__init__(part.predictor, Exposures(part.link, causes))
        self.log_density[:, self.terms.grouped] += part.log_widths
        self._n_local = len(local)

    def _expected_events(self, resp: Floats) -> Iterator[Floats]:
        for rows, cause, rates, _ in self._causes:
            totals = (resp * cause.rate) @ rows.spent.T
            if rows.reach is not None:
                at_end = resp[:, self.terms.grouped] * self.terms.slope * cause.period_risk
                totals += at_end @ rows.reach.T
            yield rates * totals

    def gradient(self, resp: Floats) -> Floats:
        pairs = zip(self._causes, self._expected_events(resp), strict=True)
        by_rate = ((resp @ rows.ending.T - expected).ravel() for (rows, *_), expected in pairs)
        return np.concatenate([super().gradient(resp), *by_rate])

    def information(self, resp: Floats) -> Floats:
        information, size = np.zeros((self._n_local,) * 2), self.size
        information[:size, :size] = super().information(resp)
        expected = np.concatenate([each.ravel() for each in self._expected_events(resp)])
        information[size:, size:] = np.diag(expected)
        for k, weights in enumerate(resp):
            predictors = [span.start + self.predictor.rows_of(k, len(resp)) for span in self.spans]
            for (rows, cause, rates, places), own in zip(self._causes, predictors, strict=True):
                cross = rows.spent @ (self.predictor.columns * (weights * cause.cross[k])).T
                information[np.ix_(places[k], own)] = rates[k, :, None] * cross
                if not self.terms.link.is_memoryless:
                    bend = weights * cause.rate[k] ** 2 / (1 + cause.events.exact)
                    gram = np.outer(rates[k], rates[k]) * weighted_gram(rows.spent, bend)
                    information[np.ix_(places[k], places[k])] -= gram
            if self.terms.xs:
                self._add_periods(information, k, weights[self.terms.grouped], predictors)
        information[:size, size:] = information[size:, :size].T
        return information

    def _add_periods(
        self, information: Floats, k: int, weights: Floats, predictors: list[Integers]
    ) -> None:
        """Class k's information from the period term, in the rows of its log rates."""
        terms, columns = self.terms, self.predictor.columns[:, self.terms.grouped]
        # The derivatives of the period's x in the log rates.
        levers = [
            (places[k], rates[k, :, None] * rows.reach * cause.period_risk[k])
            for rows, cause, rates, places in self._causes
            if rows.reach is not None
        ]
        bend = weights * terms.bend[k]
        for (i, (places, lever)), (j, (others, other)) in product(enumerate(levers), repeat=2):
            information[np.ix_(places, others)] += (lever * bend) @ other.T
            cross = bend * terms.xs[j][k] + (weights * terms.slope[k] if i == j else 0)
            information[np.ix_(places, predictors[j])] += lever @ (columns * cross).T

    def scores(self, mixes: Mixes, out: Floats) -> None:
        super().scores(mixes, out)
        for rows, cause, rates, places in self._causes:
            for k, (first, last) in enumerate(places[:, [0, -1]]):
                exposed = rows.spent * cause.rate[k]
                if rows.reach is not None:
                    at_end = self.terms.slope[k] * cause.period_risk[k]
                    exposed[:, self.terms.grouped] += rows.reach * at_end
                own = rows.ending - rates[k, :, None] * exposed
                np.multiply(own[:, None], mixes.of_classes[:, k], out=out[first : last + 1])
