"""The parameters that join one cause's hazard to what the visits measure."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from semimix_cli.engine.formulas import Formula
from semimix_cli.latent.space_builder import Local, SpaceBuilder, times
from semimix_cli.latent.structure import ONE
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.predictors import n_reached
from semimix_cli.words import TRAIT, dotted


def association_names(plan: SurvivalPlan, cause: str) -> list[str]:
    """Under `shared`, for each random effect."""
    is_linear = plan.class_effect in ("none", "linear")
    return [
        dotted("delta0", cause)
        if is_linear and effect == dotted(TRAIT, "intercept")
        else dotted("association", cause, effect)
        for effect in plan.covariance.names
    ]


@dataclass(frozen=True, eq=False)
class Associations:
    builder: SpaceBuilder
    plan: SurvivalPlan
    cause: str
    delta0: int | None  # its coordinate, where the classes or the current trait have brought one
    traits: dict[str, Any]

    def current(self, rows: list[list[Local]], common: list[Local]) -> list[list[Local]]:
        """Add each series' mean to the classes' `rows` and to `common`.

        Gives the coefficients of x for each of the plan's random terms.
        """
        builder, slopes = self.builder, {}
        for series in self.plan.followed:
            own, slope = builder.series[series.name], self.delta0
            if slope is None or not series.is_trait:
                slope = builder.coordinate(name := dotted("association", self.cause, series.name))
                builder.report(name, {slope: 1 / series.unit}, **self.traits)
                for row, offset in zip(rows, own.offsets, strict=True):
                    row[0].append((offset, slope, 1))
            for row, theirs in zip(rows, own.own, strict=True):
                row += times(theirs[1:], slope)
            common += times(own.shared, slope)
            slopes[series.name] = slope
        random = []
        for effects in self.plan.random_terms.values():
            random.append(local := [Local() for _ in range(n_reached(effects))])
            for series, d in effects:
                self._add_row(local, series.first + d, slopes[series.name])
        return random

    def _add_row(self, local: list[Local], row: int, multiplier: int, weight: float = 1.0) -> None:
        """Add a multiple of one internal effect to the coefficients of x."""
        start = row * (row + 1) // 2
        for terms, entry in zip(local, self.builder.root[start : start + row + 1], strict=False):
            terms.append((entry, multiplier, weight))

    def shared(self) -> list[Local]:
        """The coefficients of x."""
        plan, covariance = self.plan, self.plan.covariance
        names, local = association_names(plan, self.cause), [Local() for _ in covariance.names]
        is_tied = self.delta0 is not None and names[0] == dotted("delta0", self.cause)
        left = list(range(covariance.size))
        if plan.is_scaled:
            n_scaled = covariance.places[0] if is_tied else covariance.size
            self._scaled(local, names, n_scaled)
            left = left[n_scaled + is_tied :]
        for d in left:
            self._as_reported(local, d, names[d], self.delta0 if is_tied and not d else None)
        return local

    def _scaled(self, local: list[Local], names: list[str], n_scaled: int) -> None:
        """The first effects get coordinates that multiply x, from which the reported ones follow.

        An association then has no ridge where its effect's variance nears zero. If any effect is
        left, the next is the trait's intercept, which takes delta0.
        """
        builder, covariance = self.builder, self.plan.covariance
        own = [builder.coordinate(f"shared {self.cause} {e}") for e in range(n_scaled)]
        for e, coordinate in enumerate(own):
            local[e].append((coordinate, ONE, 1))
            builder.folds[e].append(coordinate)
        if n_scaled < covariance.size:
            assert self.delta0 is not None
            self._add_row(local, n_scaled, self.delta0)
            own.append(self.delta0)
        for d, place in enumerate(covariance.places):
            if place < n_scaled:
                builder.report(
                    names[d],
                    {},
                    kind=Formula,
                    coordinates=[*builder.root, *own],
                    poles=covariance.diagonal(builder.root)[place:n_scaled],
                    function=partial(covariance.association, d, n_scaled),
                    **self.traits,
                )

    def _as_reported(self, local: list[Local], d: int, name: str, slope: int | None) -> None:
        """One effect's association as a coordinate of its own, so that it can be held."""
        builder, covariance = self.builder, self.plan.covariance
        weights = covariance.to_reported[d]
        unit = weights[covariance.places[d]]
        if slope is None:
            slope = builder.coordinate(name, multiplier=True)
            builder.report(name, {slope: 1 / unit}, **self.traits)
        builder.zeros += [name] if name in self.plan.faint else []
        for row in np.flatnonzero(weights).tolist():
            self._add_row(local, row, slope, weights[row] / unit)
