"""Right-censored follow-up with a baseline for each class, linear between event-time quantiles.

A free step baseline for each class would hand every event wholly to one class, and is
inconsistent. The local coefficients are, for each class, its predictor's own and then its log
rates; the shared ones follow.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.data.dataset import Survival
from semimix_cli.errors import InputError
from semimix_cli.models.blueprint import Pieces, SurvivalPlan
from semimix_cli.models.links import LINKS, Link
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.predictor import Predictor

_MOST_PIECES = 24


def _ends(strata: Integers, starts: Floats) -> Floats:
    return np.append(np.where(strata[1:] == strata[:-1], starts[1:], np.inf), np.inf)


def exposures(pieces: Pieces, time: Floats, strata: Integers | None) -> tuple[Floats, Flags]:
    """The time spent in each piece, and whether follow-up ends in it: (n_pieces, n) each."""
    piece_strata, starts = np.array(pieces.strata), np.array(pieces.starts)
    ends = _ends(piece_strata, starts)
    inside = piece_strata[:, None] == (0 if strata is None else strata)
    opens = np.where(np.append(True, np.isinf(ends[:-1])), -np.inf, starts)
    spent = np.clip(time - starts[:, None], 0, (ends - starts)[:, None]) * inside
    return spent, inside & (time > opens[:, None]) & (time <= ends[:, None])


def choose_pieces(survival: Survival, weights: Floats, cause: int, n_classes: int) -> Pieces:
    """Pieces with equal numbers of events, as many as the cube root of a class's events."""
    failed = survival.event == cause + 1
    strata = np.zeros(len(failed), dtype=int) if survival.strata is None else survival.strata
    entry = np.zeros(len(failed)) if survival.entry is None else survival.entry
    pieces = Pieces(strata=[], starts=[], log_rates=[])
    for stratum in np.unique(strata[failed]).tolist():
        rows = strata == stratum
        times, masses = survival.time[rows & failed], weights[rows & failed]
        count = int(np.clip(round((masses.sum() / n_classes) ** (1 / 3)), 1, _MOST_PIECES))
        cuts = np.quantile(
            times, np.arange(1, count) / count, weights=masses, method="inverted_cdf"
        )
        origin = entry[rows].min()
        if times.min() <= origin:
            raise InputError(
                "survival.class_effect: separate cannot take events at time 0, where one class's "
                "hazard would be infinite. Give them a small positive time, or use free."
            )
        starts = [float(origin), *np.unique(cuts[(cuts > origin) & (cuts < times.max())]).tolist()]
        own = Pieces(strata=[0] * len(starts), starts=starts, log_rates=[])
        spent, ending = exposures(own, survival.time[rows], None)
        spent -= exposures(own, entry[rows], None)[0]
        pieces.strata += [stratum] * len(starts)
        pieces.starts += starts
        pieces.last_events += [float(times.max())] * len(starts)
        pieces.log_rates += np.log(
            ending @ (weights * failed)[rows] / (spent @ weights[rows])
        ).tolist()
    return pieces


def split_local(
    local: NDArray[Any], n_classes: int, n_own: int, n_pieces: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The predictor's coefficients, and the log rates (K, n_pieces)."""
    split = n_classes * (n_own + n_pieces)
    own = local[:split].reshape(n_classes, -1)
    return np.concatenate([own[:, :n_own].ravel(), local[split:]]), own[:, n_own:]


class Sieve(Part):
    def __init__(
        self, predictor: Predictor, link: Link, event: Flags, spent: Floats, ending: Flags
    ) -> None:
        self.predictor, self.link, self.event = predictor, link, event.astype(float)
        self.spent, self.ending = spent, ending.astype(float)
        self.exact_event = self.event  # those whose density is taken at the end of `spent`

    @staticmethod
    def of(plan: SurvivalPlan, cause: int, survival: Survival, survived: Floats) -> Sieve:
        """Exposed up to `survived`."""
        spent, ending = exposures(plan.pieces[cause], survival.time, survival.strata)
        if survived is not survival.time:
            spent = exposures(plan.pieces[cause], survived, survival.strata)[0]
        predictor = Predictor.of(plan.covariates, survival.design)
        return Sieve(predictor, LINKS[plan.link], survival.event == cause + 1, spent, ending)

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> SieveDensity:
        return SieveDensity(self, local, n_classes)


class SieveDensity(Density):
    def __init__(self, part: Sieve, local: Floats, n_classes: int) -> None:
        self.part = part
        shape = (n_classes, part.predictor.n_own, len(part.spent))
        coefficients, log_rates = split_local(local, *shape)
        self.eta_rows, self.rate_rows = split_local(np.arange(len(local)), *shape)
        self._rates = np.exp(log_rates)
        eta = part.predictor.value(coefficients, n_classes)
        risk = np.exp(eta)
        self._cumulative = self._rates @ part.spent
        loss, self._rate, self._cross = part.link.exposure(
            self._cumulative * risk, risk, part.exact_event
        )
        self.log_hazard = eta + log_rates @ part.ending
        self.log_density = part.event * self.log_hazard - loss
        self.events = np.broadcast_to(part.event, eta.shape)  # its slope in `log_hazard`

    def predictor_rows(self, latent_class: int) -> Integers:
        """Where the class's coefficients of the predictor's columns are."""
        n_own = self.part.predictor.n_own
        own = self.eta_rows[latent_class * n_own : (latent_class + 1) * n_own]
        return np.append(own, self.eta_rows[len(self._rates) * n_own :])

    def _residual(self) -> Floats:
        return self.events - self._cumulative * self._rate

    def _expected_events(self, resp: Floats) -> Floats:
        return self._rates * ((resp * self._rate) @ self.part.spent.T)

    def gradient(self, resp: Floats) -> Floats:
        gradient = np.empty(self.eta_rows.size + self.rate_rows.size)
        gradient[self.eta_rows] = self.part.predictor.gradient(resp * self._residual())
        observed = (resp * self.events) @ self.part.ending.T
        gradient[self.rate_rows] = observed - self._expected_events(resp)

        return gradient

    def information(self, resp: Floats) -> Floats:
        part, eta_rows = self.part, self.eta_rows
        information = np.zeros((eta_rows.size + self.rate_rows.size,) * 2)
        cross, expected = resp * self._cross, self._expected_events(resp)
        information[np.ix_(eta_rows, eta_rows)] = part.predictor.information(
            cross * self._cumulative
        )
        for r, (rows, rates) in enumerate(zip(self.rate_rows, self._rates, strict=True)):
            own = np.diag(expected[r])
            if self._cross is not self._rate:
                bend = resp[r] * self._rate[r] ** 2 / (1 + part.exact_event)
                own -= np.outer(rates, rates) * ((part.spent * bend) @ part.spent.T)
            information[np.ix_(rows, rows)] = own
            columns = self.predictor_rows(r)
            mixed = rates[:, None] * (part.spent @ (part.predictor.columns * cross[r]).T)
            information[np.ix_(rows, columns)] = mixed
            information[np.ix_(columns, rows)] = mixed.T
        return information

    def scores(self, mixes: Floats, out: Floats) -> None:
        eta_scores = np.empty((len(self.eta_rows), *out.shape[1:]))
        self.part.predictor.scores(mixes * self._residual(), eta_scores)
        out[self.eta_rows] = eta_scores
        for r, rows in enumerate(self.rate_rows):
            own = self.part.ending * self.events[r]
            own -= self._rates[r, :, None] * self.part.spent * self._rate[r]
            np.multiply(own[:, None], mixes[:, r], out=out[rows[0] : rows[-1] + 1])
