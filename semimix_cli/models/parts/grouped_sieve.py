"""Grouped events under separate baselines: an event's chance is its period's fall in survival.

No period spans a knot. So the log chance is that of surviving to the period, plus the log of its
width times the hazard in it, less the link's `period` term.
"""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Survival
from semimix_cli.models.blueprint import SurvivalPlan
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.sieve import Sieve, exposures


class GroupedSieve(Part):
    """The rows with an event come first."""

    def __init__(self, plan: SurvivalPlan, survival: Survival, survived: Floats) -> None:
        self.link, self.failed = LINKS[plan.link], slice(int(np.count_nonzero(survival.event)))
        events = survival.take(self.failed)
        self.log_widths = np.log(events.time - survived[self.failed])
        self.before = [Sieve.of(plan, c, survival, survived) for c in range(plan.n_causes)]
        # The period's x is a sum of cumulative hazards, which is minus a censored log density.
        self.within = []
        for pieces, before in zip(plan.pieces, self.before, strict=True):
            before.exact_event = np.zeros(len(survived))
            spent, ending = exposures(pieces, events.time, events.strata)
            if self.link.is_memoryless:
                spent -= before.spent[:, self.failed]
            predictor, censored = before.predictor.first(self.failed.stop), events.event < 0
            self.within.append(Sieve(predictor, LINKS["hazards"], censored, spent, ending))

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> GroupedSieveDensity:
        return GroupedSieveDensity(self, local, n_classes)


class GroupedSieveDensity(Density):
    def __init__(self, part: GroupedSieve, local: Floats, n_classes: int) -> None:
        self._failed, self._n_local = part.failed, len(local)
        self._causes: list[tuple[slice, Density, Density]] = []
        start, unused = 0, np.empty(0)
        for before, within in zip(part.before, part.within, strict=True):
            own = before.predictor.n_own + len(before.spent)
            span = slice(start, start := start + n_classes * own + len(before.predictor.shared))
            densities = (sieve.at(local[span], n_classes, unused) for sieve in (before, within))
            self._causes.append((span, next(densities), next(densities)))
        x = -np.sum([within.log_density for _, _, within in self._causes], axis=0)
        loss, self._slope, self._bend = part.link.period(x)
        self.log_density = np.sum([before.log_density for _, before, _ in self._causes], axis=0)
        self.log_density[:, part.failed] += part.log_widths - loss

    def gradient(self, resp: Floats) -> Floats:
        weights = resp[:, self._failed] * self._slope
        return np.concatenate(
            [before.gradient(resp) + within.gradient(weights) for _, before, within in self._causes]
        )

    def _period_scores(self, mixes: Floats) -> Floats:
        """Minus the derivatives of x."""
        scores = np.empty((self._n_local, len(mixes), self._failed.stop))
        for span, _, within in self._causes:
            within.scores(mixes, scores[span])
        return scores

    def information(self, resp: Floats) -> Floats:
        weights = resp[:, self._failed]
        each_class = np.eye(len(resp))[:, :, None] * np.sqrt(weights * np.abs(self._bend))
        scores = self._period_scores(each_class).reshape(self._n_local, -1)
        information = -scores @ scores.T  # the period term is concave
        for span, before, within in self._causes:
            information[span, span] += before.information(resp)
            information[span, span] += within.information(weights * self._slope)
        return information

    def scores(self, mixes: Floats, out: Floats) -> None:
        for span, before, _ in self._causes:
            before.scores(mixes, out[span])
        out[..., self._failed] += self._period_scores(mixes[..., self._failed] * self._slope)
