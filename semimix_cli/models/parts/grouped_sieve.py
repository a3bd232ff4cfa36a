"""Grouped events under separate baselines: an event's chance is its period's fall in survival.

No period spans a knot. So the log chance is that of surviving to the period, plus the log of its
width times the hazard in it, less the link's `period` term.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Survival
from semimix_cli.models.blueprint import SurvivalPlan
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.sieve import Sieve, SieveDensity


class GroupedSieve(Part):
    """The rows with an event come first."""

    def __init__(self, plan: SurvivalPlan, survival: Survival, survived: Floats) -> None:
        self.link, self.failed = LINKS[plan.link], slice(int(np.count_nonzero(survival.event)))
        events = survival.take(self.failed)
        self.log_widths = np.log(events.time - survived[self.failed])
        self.before = [Sieve.of(plan, c, survival, survived) for c in range(plan.n_causes)]
        for sieve in self.before:
            sieve.exact_event = np.zeros(len(survived))
        # Under proportional odds the period term is minus the log of survival to its end.
        self.after = None
        if not self.link.is_memoryless:
            self.after = Sieve.of(plan, 0, replace(events, event=0 * events.event), events.time)

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> Density:
        if self.after is not None:
            return _OddsDensity(self, self.after, local, n_classes)
        return _HazardsDensity(self, local, n_classes)


class _OddsDensity(Density):
    def __init__(self, part: GroupedSieve, after: Sieve, local: Floats, n_classes: int) -> None:
        self._failed = part.failed
        self._before = SieveDensity(part.before[0], local, n_classes)
        self._after = SieveDensity(after, local, n_classes)
        self.log_density = self._before.log_density
        self.log_density[:, part.failed] += part.log_widths + self._after.log_density

    def gradient(self, resp: Floats) -> Floats:
        return self._before.gradient(resp) + self._after.gradient(resp[:, self._failed])

    def information(self, resp: Floats) -> Floats:
        return self._before.information(resp) + self._after.information(resp[:, self._failed])

    def scores(self, mixes: Floats, out: Floats) -> None:
        self._before.scores(mixes, out)
        after = np.empty(out[..., self._failed].shape)
        self._after.scores(mixes[..., self._failed], after)
        out[..., self._failed] += after


class _HazardsDensity(Density):
    """The period's x is its width times the hazards, so the term acts through their logarithms."""

    def __init__(self, part: GroupedSieve, local: Floats, n_classes: int) -> None:
        self._failed, self._n_local = part.failed, len(local)
        self._causes: list[tuple[slice, SieveDensity, Floats]] = []
        start = 0
        for sieve in part.before:
            own = sieve.predictor.n_own + len(sieve.spent)
            span = slice(start, start := start + n_classes * own + len(sieve.predictor.shared))
            density = SieveDensity(sieve, local[span], n_classes)
            x = np.exp(density.log_hazard[:, part.failed] + part.log_widths)
            # A stratum in which this cause never occurs has no piece.
            x *= sieve.ending[:, part.failed].any(axis=0) if len(part.before) > 1 else 1
            self._causes.append((span, density, x))
        self._link, self._x = part.link, np.sum([x for _, _, x in self._causes], axis=0)
        loss, self._slope = part.link.period(self._x)
        self.log_density = np.sum([density.log_density for _, density, _ in self._causes], axis=0)
        self.log_density[:, part.failed] += part.log_widths - loss
        for _, density, x in self._causes:
            density.events = density.events.copy()
            density.events[:, part.failed] -= self._slope * x

    def gradient(self, resp: Floats) -> Floats:
        return np.concatenate([density.gradient(resp) for _, density, _ in self._causes])

    def _log_hazard_slopes(self, density: SieveDensity) -> Floats:
        """In one class's coefficients of the predictor, and then its log rates."""
        part = density.part
        return np.vstack([part.predictor.columns[:, self._failed], part.ending[:, self._failed]])

    def information(self, resp: Floats) -> Floats:
        information = np.zeros((self._n_local,) * 2)
        bend = self._link.period_bend(self._x, self._slope)
        for span, density, _ in self._causes:
            information[span, span] = density.information(resp)
        for (span, one, x), (other_span, other, other_x) in product(self._causes, repeat=2):
            curvatures = bend * other_x + (self._slope if one is other else 0)
            slopes, other_slopes = self._log_hazard_slopes(one), self._log_hazard_slopes(other)
            for r, weights in enumerate(resp[:, self._failed] * curvatures * x):
                rows, columns = (
                    np.append(d.predictor_rows(r), d.rate_rows[r]) for d in (one, other)
                )
                block = np.ix_(span.start + rows, other_span.start + columns)
                information[block] += (slopes * weights) @ other_slopes.T
        return information

    def scores(self, mixes: Floats, out: Floats) -> None:
        for span, density, _ in self._causes:
            density.scores(mixes, out[span])
