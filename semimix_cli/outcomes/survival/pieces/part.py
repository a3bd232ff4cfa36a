"""The density on piecewise baselines, as a function of their log rates too.

The local coefficients are the causes' predictors', and then their log rates class by class.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Part, Parts
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.density import (
    ALL_CAUSES,
    Events,
    Exposure,
    Exposures,
    HazardDensity,
)
from semimix_cli.outcomes.survival.factor import FollowUpFactor
from semimix_cli.outcomes.survival.grouping import Periods, recorded_periods
from semimix_cli.outcomes.survival.links import LINKS
from semimix_cli.outcomes.survival.pieces.knots import time_in_pieces
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import HazardColumns
from semimix_cli.terms.predictor import weighted_gram


class PieceFactor(FollowUpFactor):
    kind = "piecewise"  # not comparable with the likelihood of a step baseline
    periods_of = staticmethod(recorded_periods)

    def parts_of(self, survival: Survival, periods: Periods) -> Parts:
        return {ALL_CAUSES: PieceHazard(self.plan, survival, periods)}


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
        self.columns, self.link = HazardColumns(plan, survival.design, {}), LINKS[plan.link]
        self.causes = [_CauseRows(plan, c, survival, periods) for c in range(plan.n_causes)]
        # No period spans a knot, so the baseline rises in it by its width times one rate.
        self.log_widths = np.log((survival.time - periods.survived)[periods.leading])

    def at(self, local: Floats, states: States, moments: Floats) -> PieceDensity:
        return PieceDensity(self, local, states)


class PieceDensity(HazardDensity):
    def __init__(self, part: PieceHazard, local: Floats, states: States) -> None:
        predictor, self._states, n_classes = part.columns.over(states), states, states.n_classes
        size, causes = predictor.size, []
        start = size * len(part.causes)
        # For each cause: its rows, its terms, its rates (K, n_pieces) and their places in `local`.
        self._causes: list[tuple[_CauseRows, Exposure, Floats, Integers]] = []
        for index, rows in enumerate(part.causes):
            places = start + np.arange(n_classes * len(rows.spent)).reshape(n_classes, -1)
            start, rates = start + places.size, np.exp(local[places])
            eta = predictor.value(local[index * size : (index + 1) * size])
            reach = None if rows.reach is None else states.repeat(rates @ rows.reach)
            causes.append(
                Exposure(part.link, rows.events, eta, states.repeat(rates @ rows.spent), reach)
            )
            causes[-1].log_density += states.repeat(local[places] @ rows.ending)
            self._causes.append((rows, causes[-1], rates, places))
        super().__init__(predictor, Exposures(part.link, causes))
        self.log_density[:, self.terms.grouped] += part.log_widths
        self._n_local = len(local)

    def _expected_events(self, resp: Floats) -> Iterator[Floats]:
        for rows, cause, rates, _ in self._causes:
            totals = self._states.collapse(resp * cause.rate) @ rows.spent.T
            if rows.reach is not None:
                at_end = resp[:, self.terms.grouped] * self.terms.slope * cause.period_risk
                totals += self._states.collapse(at_end) @ rows.reach.T
            yield rates * totals

    def gradient(self, resp: Floats) -> Floats:
        pairs = zip(self._causes, self._expected_events(resp), strict=True)
        by_rate = (
            (self._states.collapse(resp) @ rows.ending.T - expected).ravel()
            for (rows, *_), expected in pairs
        )
        return np.concatenate([super().gradient(resp), *by_rate])

    def information(self, resp: Floats) -> Floats:
        information, size = np.zeros((self._n_local,) * 2), self.size
        information[:size, :size] = super().information(resp)
        expected = np.concatenate([each.ravel() for each in self._expected_events(resp)])
        information[size:, size:] = np.diag(expected)
        for span, (rows, cause, rates, places) in zip(self.spans, self._causes, strict=True):
            self._add_cross(information, places, rates, rows.spent, span, resp * cause.cross)
            if not self.terms.link.is_memoryless:
                bends = self._states.collapse(resp * cause.rate**2) / (1 + cause.events.exact)
                for own, rate, bend in zip(places, rates, bends, strict=True):
                    information[np.ix_(own, own)] -= np.outer(rate, rate) * weighted_gram(
                        rows.spent, bend
                    )
        if self.terms.xs:
            self._add_periods(information, resp[:, self.terms.grouped])
        information[:size, size:] = information[size:, :size].T
        return information

    def _add_cross(
        self,
        information: Floats,
        places: Integers,
        rates: Floats,
        times: Floats,
        span: slice,
        slopes: Floats,
    ) -> None:
        """Between one cause's log rates, which multiply `times`, and the predictor in `span`."""
        predictor = self.predictor.first(times.shape[1])
        for own, rate, is_own in zip(
            places, rates, self._states.repeat(np.eye(len(rates))).T, strict=True
        ):
            information[own, span] += rate[:, None] * (
                times @ predictor.mixed_scores(slopes * is_own[:, None]).T
            )

    def _add_periods(self, information: Floats, resp: Floats) -> None:
        """The period term's information, in the rows of the log rates."""
        terms, causes = self.terms, list(zip(self.spans, self._causes, self.terms.xs, strict=True))
        for (span, (rows, cause, rates, places), _), (other, theirs, x) in product(
            causes, repeat=2
        ):
            assert rows.reach is not None and theirs[0].reach is not None
            lever = resp * cause.period_risk
            slopes = lever * (terms.bend * x + (terms.slope if span == other else 0))
            self._add_cross(information, places, rates, rows.reach, other, slopes)
            for k, bend in enumerate(
                self._states.collapse(lever * terms.bend * theirs[1].period_risk)
            ):
                gram = np.outer(rates[k], theirs[2][k]) * ((rows.reach * bend) @ theirs[0].reach.T)
                information[np.ix_(places[k], theirs[3][k])] += gram

    def scores(self, mixes: Mixes, out: Floats) -> None:
        super().scores(mixes, out)
        grouped = self.terms.grouped
        for rows, cause, rates, places in self._causes:
            exposed = mixes.by_class(cause.rate)
            if rows.reach is not None:
                at_end: Floats = np.zeros(cause.rate.shape)
                at_end[:, grouped] = self.terms.slope * cause.period_risk
                at_end = mixes.by_class(at_end)[..., grouped]
            for k, (first, last) in enumerate(places[:, [0, -1]]):
                own = out[first : last + 1]
                np.multiply(rows.ending[:, None], mixes.of_classes[:, k], out=own)
                own -= (rates[k, :, None] * rows.spent)[:, None] * exposed[:, k]
                if rows.reach is not None:
                    own[..., grouped] -= (rates[k, :, None] * rows.reach)[:, None] * at_end[:, k]
