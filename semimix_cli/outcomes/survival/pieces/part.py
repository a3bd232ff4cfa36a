"""The density on piecewise baselines, as a function of their log rates too.

The local coefficients are the causes' predictors', and then their log rates class by class.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Part, Parts
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.cure import immunity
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
        # An event that is certain, for whoever is left, adds nothing to survival until then.
        self.events = Events(
            replace(survival, event=survival.event * ~periods.final), cause, grouped
        )
        self.spent, ending = time_in_pieces(pieces, periods.survived, survival.strata)
        self.ending, self.reach = ending * self.events.exact, None
        self.own = self.events.all[grouped]
        self.within = self.spent[:, grouped]  # the time in each period
        if grouped.stop:
            ended = survival.take(grouped)
            before, whole = self.within, time_in_pieces(pieces, ended.last_seen, ended.strata)[0]
            self.within, self.reach = whole - before, LINKS[plan.link].reach(before, whole)

    def rises(self, rates: Floats) -> Floats:
        """Each class's baseline's, in the periods of this cause's events; one in the others."""
        return rates @ self.within * self.own + (1 - self.own)


class PieceHazard(Part):
    def __init__(self, plan: SurvivalPlan, survival: Survival, periods: Periods) -> None:
        self.columns, self.link = HazardColumns(plan, survival.design, {}), LINKS[plan.link]
        self.causes = [_CauseRows(plan, c, survival, periods) for c in range(plan.n_causes)]
        self.barred: Floats | None = None
        self.exposed: Floats | None = None
        if plan.class_effect == "immune":
            self.barred, self.exposed = immunity(plan, survival, False)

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
            reached = states.repeat(rates @ rows.spent)
            causes.append(Exposure(part.link, rows.events, eta, reached, reach, part.exposed))
            log_rises = local[places] @ rows.ending
            log_rises[:, rows.events.grouped] = np.log(rows.rises(rates))
            causes[-1].log_density += states.repeat(log_rises)
            self._causes.append((rows, causes[-1], rates, places))
        super().__init__(predictor, Exposures(part.link, causes))
        if part.barred is not None:
            self.log_density += part.barred
        self._n_local = len(local)

    def _expected_events(self, resp: Floats) -> Iterator[Floats]:
        """In each piece, less its share of the events in periods."""
        for rows, cause, rates, _ in self._causes:
            totals = self._states.collapse(resp * cause.rate) @ rows.spent.T
            if rows.reach is not None:
                at_end = resp[:, self.terms.grouped] * self.terms.slope * cause.period_risk
                totals += self._states.collapse(at_end) @ rows.reach.T
            yield rates * (totals - self._per_rise(rows, rates, resp) @ rows.within.T)

    def _per_rise(self, rows: _CauseRows, rates: Floats, resp: Floats) -> Floats:
        return self._states.collapse(resp[:, self.terms.grouped]) * rows.own / rows.rises(rates)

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
            shares = self._per_rise(rows, rates, resp) / rows.rises(rates)
            grams = np.array([weighted_gram(rows.within, share) for share in shares])
            if not self.terms.link.is_memoryless:
                bends = self._states.collapse(resp * cause.rate**2) / (1 + cause.events.exact)
                grams -= [weighted_gram(rows.spent, bend) for bend in bends]
            for own, rate, gram in zip(places, rates, grams, strict=True):
                information[np.ix_(own, own)] += np.outer(rate, rate) * gram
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
            exposed, per_rise = mixes.by_class(cause.rate), rows.own / rows.rises(rates)
            if rows.reach is not None:
                at_end: Floats = np.zeros(cause.rate.shape)
                at_end[:, grouped] = self.terms.slope * cause.period_risk
                at_end = mixes.by_class(at_end)[..., grouped]
            for k, (first, last) in enumerate(places[:, [0, -1]]):
                own = out[first : last + 1]
                np.multiply(rows.ending[:, None], mixes.of_classes[:, k], out=own)
                own -= (rates[k, :, None] * rows.spent)[:, None] * exposed[:, k]
                if rows.reach is not None:
                    shares = rates[k, :, None] * rows.within * per_rise[k]
                    own[..., grouped] += shares[:, None] * mixes.of_classes[:, k][..., grouped]
                    own[..., grouped] -= (rates[k, :, None] * rows.reach)[:, None] * at_end[:, k]
