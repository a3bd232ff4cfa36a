"""Right-censored follow-up for every cause, on step baselines that the classes share.

A row is exposed to each cause's baseline up to the last time that it survived. The first rows,
whose events are grouped, also lose the link's `period` term, which involves the next value.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by
from semimix_cli.models.links import Link
from semimix_cli.models.parts.part import Density, Part
from semimix_cli.models.parts.predictor import Predictor

# Stands for the log of zero, and unlike minus infinity can be multiplied by a zero weight.
IMPOSSIBLE = -1e5
_LONG_RUN = 16  # rows, on average
_HOPELESS = 100.0  # a log cumulative hazard that nobody survives


class Places:
    """Where each of the first rows meets the baseline. A row counts only if it is `live`."""

    def __init__(self, position: Integers, live: Flags) -> None:
        self.position, self.live, self.rows = position, live.astype(float), slice(len(position))
        self._span = slice(int(position.min()), int(position.max()) + 1)
        self._offsets = position - self._span.start
        # Tied rows lie together, and are summed far faster as runs.
        starts = np.flatnonzero(np.diff(position, prepend=-1))
        self._runs = starts if _LONG_RUN * len(starts) < len(position) else None

    def add(self, totals: Floats, values: Floats) -> None:
        """Add the first rows' values to the totals at their places, along the last axis."""
        offsets, size = self._offsets[: values.shape[-1]], self._span.stop - self._span.start
        if self._runs is not None:
            starts = self._runs[self._runs < len(offsets)]
            offsets, values = offsets[starts], np.add.reduceat(values, starts, axis=-1)
        if values.ndim == 1:
            totals[self._span] += sums_by(offsets, values, size)
            return
        for total, row in zip(totals[:, self._span], values, strict=True):
            total += sums_by(offsets, row, size)


@dataclass(frozen=True, eq=False)
class CauseRows:
    event: Floats  # 0 or 1
    survived: Places
    period_ends: Places | None  # of the grouped rows; live where this cause has a jump there

    @cached_property
    def exact_event(self) -> Floats:
        """Without the grouped events."""
        event = self.event.copy()
        if self.period_ends is not None:
            event[self.period_ends.rows] = 0
        return event

    @property
    def event_position(self) -> Integers:
        position = self.survived.position.copy()
        if self.period_ends is not None:
            position[self.period_ends.rows] = self.period_ends.position
        return position


class Hazard(Part):
    """The log jumps of the events are the same in every class, and are left to the baseline."""

    def __init__(
        self, predictor: Predictor, link: Link, causes: list[CauseRows], cured: Flags | None = None
    ) -> None:
        """With `cured`, class 1 never fails, and holds all of these rows."""
        self.predictor, self.link, self.causes = predictor, link, causes
        self.exposed = [cause.survived.live for cause in causes]
        self.barred = None
        if cured is not None:
            self.barred = IMPOSSIBLE * np.array([causes[0].event, cured])
            self.exposed = [self.exposed[0] * np.array([np.zeros(len(cured)), ~cured])]

    def at(self, local: Floats, n_classes: int, cumulative: Floats) -> HazardDensity:
        return HazardDensity(self, local, n_classes, cumulative)


@dataclass(frozen=True, eq=False)
class Touch:
    """How the log densities depend on one value of the baseline each: (K, n_rows)."""

    cause: int
    places: Places
    rate: Floats  # minus their derivative in that value
    cross: Floats  # the rate's derivative in the cause's predictor, with the period's x held
    lever: Floats | None  # the derivative of the period's x in that value
    is_end: bool = False


class _Exposure:
    """One cause, up to the last time survived."""

    def __init__(self, part: Hazard, cause: int, eta: Floats, cumulative: Floats) -> None:
        self.rows = rows = part.causes[cause]
        self.cumulative = cumulative[rows.survived.position]
        if part.link.is_memoryless and eta.max() > _HOPELESS:
            # An outlier that a class cannot hold must not overflow: its weight there is zero.
            eta = np.minimum(eta, _HOPELESS - np.log(np.minimum(self.cumulative, 1)))
        risk = np.exp(eta)
        exposed = risk * part.exposed[cause]
        loss, self.rate, self.cross = part.link.exposure(
            self.cumulative * exposed, exposed, rows.exact_event
        )
        self.log_density = rows.event * eta - loss
        if (ends := rows.period_ends) is not None:
            reach = cumulative[ends.position]
            if part.link.is_memoryless:
                reach -= self.cumulative[ends.rows] * rows.survived.live[ends.rows]
            self.period_risk = risk[:, ends.rows]
            if len(part.causes) > 1:
                self.period_risk *= ends.live
            self.x = reach * self.period_risk


class HazardDensity(Density):
    def __init__(self, part: Hazard, local: Floats, n_classes: int, cumulative: Floats) -> None:
        self.part, self._n_local = part, len(local)
        size = len(local) // len(part.causes)
        self._spans = [slice(start, start + size) for start in range(0, len(local), size)]
        self._causes = [
            _Exposure(part, cause, part.predictor.value(local[span], n_classes), cumulative)
            for cause, span in enumerate(self._spans)
        ]
        first, *others = self._causes
        self.log_density = sum((cause.log_density for cause in others), first.log_density)
        ends = first.rows.period_ends
        self._has_periods, self._grouped = ends is not None, ends.rows if ends else slice(0)
        if self._has_periods:
            self._x = sum((cause.x for cause in others), first.x)
            loss, self._slope = part.link.period(self._x)
            self.log_density[:, self._grouped] -= loss
        if part.barred is not None:
            self.log_density += part.barred

    @cached_property
    def _bend(self) -> Floats:
        return self.part.link.period_bend(self._x, self._slope)

    def add_exits(self, exits: Floats, resp: Floats) -> None:
        """Add the `touches`' weighted rates at their places, without the cost of building them."""
        for cause in self._causes:
            survived, ends = cause.rows.survived, cause.rows.period_ends
            rates = np.einsum("kn,kn->n", resp, cause.rate)
            if ends is not None:
                at_end = np.einsum(
                    "kn,kn,kn->n", resp[:, ends.rows], self._slope, cause.period_risk
                )
                ends.add(exits, at_end)
                if self.part.link.is_memoryless:
                    rates[ends.rows] -= at_end * survived.live[ends.rows]
            survived.add(exits, rates)

    @cached_property
    def touches(self) -> list[Touch]:
        """In the order of the baseline's chains, and by time within each."""
        touches = []
        for index, cause in enumerate(self._causes):
            survived, ends = cause.rows.survived, cause.rows.period_ends
            if ends is None:
                touches.append(Touch(index, survived, cause.rate, cause.cross, None))
                continue
            rate, cross, lever = cause.rate, cause.cross, None
            if self.part.link.is_memoryless:
                lever = cause.period_risk * -survived.live[ends.rows]
                cross = rate = rate.copy()
                rate[:, ends.rows] += self._slope * lever
            at_end = self._slope * cause.period_risk
            touches.append(Touch(index, survived, rate, cross, lever))
            touches.append(Touch(index, ends, at_end, at_end, cause.period_risk, is_end=True))
        return touches

    @cached_property
    def _residuals(self) -> list[Floats]:
        """The log densities' derivatives in each cause's predictor."""
        residuals: list[Floats] = []
        for cause in self._causes:
            residuals.append(cause.rows.event - cause.cumulative * cause.rate)
            if self._has_periods:
                residuals[-1][:, self._grouped] -= self._slope * cause.x
        return residuals

    def gradient(self, resp: Floats) -> Floats:
        return np.concatenate([self.part.predictor.gradient(resp * r) for r in self._residuals])

    def information(self, resp: Floats) -> Floats:
        information, predictor = np.zeros((self._n_local,) * 2), self.part.predictor
        causes, grouped = list(zip(self._spans, self._causes, strict=True)), self._grouped
        for span, cause in causes:
            curvatures = cause.cross * cause.cumulative
            if self._has_periods:
                curvatures[:, grouped] += (self._slope + self._bend * cause.x) * cause.x
            information[span, span] = predictor.information(resp * curvatures)
        for (span, cause), (later, other) in combinations(causes, 2) if self._has_periods else ():
            curvatures = resp[:, grouped] * self._bend * cause.x * other.x
            information[span, later] = predictor.first(curvatures.shape[1]).information(curvatures)
            information[later, span] = information[span, later].T
        return information

    def scores(self, mixes: Floats, out: Floats) -> None:
        for span, residual in zip(self._spans, self._residuals, strict=True):
            self.part.predictor.scores(mixes * residual, out[span])

    def baseline_curvature(self, first: Touch, second: Touch, resp: Floats) -> Floats:
        """The information between two values, for each row that touches both."""
        curvature = np.zeros(min(first.rate.shape[1], second.rate.shape[1]))
        if first is second and not (first.is_end or self.part.link.is_memoryless):
            power = 1 + self.part.causes[first.cause].exact_event
            curvature -= np.einsum("kn,kn,kn->n", resp, first.rate, first.rate) / power
        if first.lever is not None and second.lever is not None:
            curvature[self._grouped] += np.einsum(
                "kn,kn,kn->n", resp[:, self._grouped] * self._bend, first.lever, second.lever
            )
        return curvature

    def baseline_cross(self, touch: Touch, resp: Floats) -> Floats:
        """Each row's information between the coefficients and the value: (n_local, n_rows)."""
        resp = resp[:, touch.places.rows]
        predictor = self.part.predictor.first(resp.shape[1])
        cross = np.empty((self._n_local, 1, resp.shape[1]))
        for index, (span, cause) in enumerate(zip(self._spans, self._causes, strict=True)):
            slopes = resp * touch.cross if index == touch.cause else np.zeros(resp.shape)
            if touch.lever is not None:
                grouped = self._grouped
                slopes[:, grouped] += resp[:, grouped] * self._bend * touch.lever * cause.x
            predictor.scores(slopes[None], cross[span])
        return cross[:, 0]
