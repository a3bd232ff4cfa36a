"""The right-censored log density, for every cause and on any baseline.

A row is exposed to each cause's baseline up to the last time that it survived. A row whose event
is grouped also loses the link's `period` term, which involves the baseline at the period's end.
The log of the baseline's rise at an event is left to the baseline.
"""

from functools import cached_property
from itertools import combinations

import numpy as np

from semimix_cli.arrays import Floats, Rows
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.links import Link

_HOPELESS = 100.0  # a log cumulative hazard that nobody survives


ALL_CAUSES = ("hazard", None)  # one part serves them all, since a grouped event ties them together


class Events:
    """One cause's, as 0 or 1 for each row."""

    def __init__(self, survival: Survival, cause: int, grouped: Rows) -> None:
        self.all, self.grouped = (survival.event == cause + 1).astype(float), grouped
        self.exact = self.all.copy()
        self.exact[grouped] = 0


class Exposure:
    """One cause's terms. `reach` is the link's, for the grouped rows, or None if there are none."""

    def __init__(
        self,
        link: Link,
        events: Events,
        eta: Floats,
        cumulative: Floats,
        reach: Floats | None,
        exposed: Floats | None = None,
    ) -> None:
        self.events, self.cumulative = events, cumulative
        if link.is_memoryless and eta.max() > _HOPELESS:
            # An outlier that a class cannot hold must not overflow: its weight there is zero.
            eta = np.minimum(eta, _HOPELESS - np.log(np.minimum(cumulative, 1)))
        risk = np.exp(eta)
        held = risk if exposed is None else risk * exposed
        loss, self.rate, self.cross = link.exposure(cumulative * held, held, events.exact)
        self.log_density = events.all * eta - loss
        self.x = None
        if reach is not None:
            self.period_risk = risk[:, events.grouped]
            self.x = reach * self.period_risk


class Exposures:
    """All causes' terms. A period's x is the sum of theirs."""

    def __init__(self, link: Link, causes: list[Exposure]) -> None:
        self.link, self.causes = link, causes
        first, *others = causes
        self.log_density = sum((cause.log_density for cause in others), first.log_density)
        self.grouped, self.xs = first.events.grouped, [c.x for c in causes if c.x is not None]
        if self.xs:
            self._x = sum(self.xs[1:], self.xs[0])
            loss, self.slope = link.period(self._x)
            self.log_density[:, self.grouped] -= loss

    @cached_property
    def bend(self) -> Floats:
        """The derivative of `slope`, which is the period term's in x."""
        return self.link.period_bend(self._x, self.slope)

    @cached_property
    def residuals(self) -> list[Floats]:
        """The log densities' derivatives in each cause's predictor."""
        residuals = [cause.events.all - cause.cumulative * cause.rate for cause in self.causes]
        for residual, x in zip(residuals, self.xs, strict=False):
            residual[:, self.grouped] -= self.slope * x
        return residuals

    def rates(self, cause: Exposure, started: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """Minus the derivatives in the baseline at a period's start (if `started`) and end."""
        at_start, at_end = cause.rate, self.slope * cause.period_risk
        if self.link.is_memoryless:
            at_start = at_start.copy()
            at_start[:, self.grouped] -= at_end * started
        return at_start, at_end


class HazardDensity(Density):
    """As a function of the coefficients of the causes' predictors."""

    def __init__(self, predictor: StatePredictor, terms: Exposures) -> None:
        self.predictor, self.terms, self.log_density = predictor, terms, terms.log_density
        size = predictor.size
        self.spans = [slice(c * size, (c + 1) * size) for c in range(len(terms.causes))]
        self.size = size * len(self.spans)

    def gradient(self, resp: Floats) -> Floats:
        return np.concatenate([self.predictor.gradient(resp * r) for r in self.terms.residuals])

    def information(self, resp: Floats) -> Floats:
        information, predictor, terms = np.zeros((self.size,) * 2), self.predictor, self.terms
        for span, cause in zip(self.spans, terms.causes, strict=True):
            curvatures = cause.cross * cause.cumulative
            if cause.x is not None:
                curvatures[:, terms.grouped] += (terms.slope + terms.bend * cause.x) * cause.x
            information[span, span] = predictor.information(resp * curvatures)
        for (span, x), (later, other) in combinations(zip(self.spans, terms.xs, strict=False), 2):
            curvatures = resp[:, terms.grouped] * terms.bend * x * other
            information[span, later] = predictor.first(curvatures.shape[1]).information(curvatures)
            information[later, span] = information[span, later].T
        return information

    def scores(self, mixes: Mixes, out: Floats) -> None:
        for span, residual in zip(self.spans, self.terms.residuals, strict=True):
            self.predictor.scores(mixes, residual, out[span])
