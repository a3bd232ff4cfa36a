"""Right-censored follow-up for one cause, on a step baseline that the classes share."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.models.links import Link
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.predictor import Predictor

# Stands for the log of zero, and unlike minus infinity can be multiplied by a zero weight.
IMPOSSIBLE = -1e5


class Hazard(Part):
    """The log jumps of the events are the same in every class, and are left to the baseline."""

    def __init__(
        self,
        predictor: Predictor,
        link: Link,
        event: Flags,
        position: Integers,
        started: Flags,
        outlived: Flags | None = None,
    ) -> None:
        """`position` is that of each subject's last event time, which counts only if `started`.

        With `outlived`, class 1 never fails, and class 2 never outlives the last event.
        """
        self.predictor, self.link = predictor, link
        self.event, self.started = event.astype(float), started.astype(float)
        self.position = position
        self.span = slice(int(position.min()), int(position.max()) + 1)
        self._offsets = position - self.span.start
        self.barred = None if outlived is None else IMPOSSIBLE * np.array([event, outlived])
        self.exposed = self.started if outlived is None else self.started * [[0.0], [1.0]]

    def by_time(self, values: Floats) -> Floats:
        """Sum the subjects' values over `span`, along the last axis."""
        if values.ndim == 1:
            return sums_by(self._offsets, values)
        sums = np.empty((len(values), self.span.stop - self.span.start))
        for row, total in zip(values, sums, strict=True):
            total[:] = sums_by(self._offsets, row)
        return sums

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> HazardDensity:
        return HazardDensity(
            self, self.predictor.value(local, n_classes), cumulative[self.position]
        )


class HazardDensity(Density):
    def __init__(self, part: Hazard, eta: Floats, cumulative: Floats) -> None:
        self.part, self.cumulative = part, cumulative
        self._risk = np.exp(eta) * part.exposed
        # `rate` is minus the log density's derivative in Λ, and `cross` is rate's in η.
        loss, self.rate, self.cross = part.link.exposure(
            cumulative * self._risk, self._risk, part.event
        )
        self.log_density = part.event * eta - loss
        if part.barred is not None:
            self.log_density += part.barred

    def _residual(self) -> Floats:
        return self.part.event - self.cumulative * self.rate

    def gradient(self, resp: Floats) -> Floats:
        return self.part.predictor.gradient(resp * self._residual())

    def information(self, resp: Floats) -> Floats:
        return self.part.predictor.information(resp * self.cross * self.cumulative)

    def scores(self, mixes: Floats, out: Floats) -> None:
        self.part.predictor.scores(mixes * self._residual(), out)

    def baseline_curvature(self, resp: Floats) -> Floats:
        """Each subject's information for their own Λ, which is zero under proportional hazards."""
        if self.cross is self.rate:
            return np.zeros(len(self.cumulative))
        return -(resp * self.rate**2).sum(axis=0) / (1 + self.part.event)

    def baseline_cross(self, resp: Floats) -> Floats:
        """Each subject's information between the coefficients and their own Λ: (n_local, n)."""
        predictor = self.part.predictor
        cross = np.empty((len(resp) * predictor.n_own + len(predictor.shared), 1, resp.shape[1]))
        predictor.scores((resp * self.cross)[None], cross)
        return cross[:, 0]
