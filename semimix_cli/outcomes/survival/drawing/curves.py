"""Baselines that can be inverted, to turn a drawn cumulative hazard into a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers, groups
from semimix_cli.errors import InputError
from semimix_cli.outcomes.survival.baseline import Baseline
from semimix_cli.outcomes.survival.hazards import MOST_LOG_RISK, Hazards
from semimix_cli.spec.simulation import BaselineSpec
from semimix_cli.words import listed, quoted


@dataclass(frozen=True)
class Weibull:
    median: float
    shape: float
    at_median: float

    def at(self, time: Floats) -> Floats:
        return self.at_median * (time / self.median) ** self.shape

    def inverse(self, cumulative: Floats) -> Floats:
        return self.median * (cumulative / self.at_median) ** (1 / self.shape)


@dataclass(frozen=True, eq=False)
class Polyline:
    time: Floats
    cumulative: Floats
    last_event: float = np.inf  # the time given to those who outlast the line

    def at(self, time: Floats) -> Floats:
        return np.interp(time, self.time, self.cumulative)

    def inverse(self, cumulative: Floats) -> Floats:
        return np.interp(cumulative, self.cumulative, self.time, right=self.last_event)


NEVER = Polyline(np.zeros(1), np.zeros(1))


class Curves(Baseline):
    def __init__(
        self, curves: Mapping[tuple[int, int, int], Weibull | Polyline], n_classes: int
    ) -> None:
        """By cause, stratum and class, each from 0."""
        self._curves, self._n_classes = curves, n_classes

    def cumulative(self, cause: int, strata: Integers | None, time: Floats) -> Floats:
        values = np.empty((self._n_classes, len(time)))
        for stratum, rows in groups(np.zeros(len(time), int) if strata is None else strata):
            for number, own in enumerate(values):
                own[rows] = self._curves[cause, stratum, number].at(time[rows])
        return values

    def times(self, cause: int, strata: Integers, classes: Integers, cumulative: Floats) -> Floats:
        """At which each row's own baseline reaches this value."""
        times = np.empty(len(cumulative))
        for label, rows in groups(strata * self._n_classes + classes):
            times[rows] = self._curves[cause, *divmod(label, self._n_classes)].inverse(
                cumulative[rows]
            )
        return times


def fitted_curves(hazards: Hazards, end: float, is_rounded: bool) -> Curves:
    """The fitted baselines up to `end`, as straight lines between knots."""
    curves = {}
    for cause, stratum in product(hazards.causes, range(hazards.plan.n_strata)):
        knots = hazards.baseline.knots(cause, stratum, end, is_rounded)
        # One look past the last knot tells whether anybody can outlive it.
        times = np.append(knots, end + 1)
        by_class = hazards.baseline.cumulative(cause, np.full(len(times), stratum), times)
        for number, curve in enumerate(by_class):
            finite = np.isfinite(curve[:-1])
            curves[cause, stratum, number] = Polyline(
                np.append(0.0, knots[finite]),
                np.append(0.0, curve[:-1][finite]),
                float(knots[-1]) if len(knots) and np.isinf(curve[-1]) else np.inf,
            )
    return Curves(curves, hazards.population.n_classes)


def stated_curves(hazards: Hazards, baselines: list[BaselineSpec]) -> Curves:
    plan, n_classes = hazards.plan, hazards.population.n_classes
    numbers = list(range(1, n_classes + 1)) if plan.class_effect == "separate" else []
    known: dict[str, list] = {"cause": plan.causes, "stratum": plan.strata, "latent_class": numbers}
    for baseline, (key, choices) in product(baselines, known.items()):
        if (label := getattr(baseline, key)) not in (None, *choices):
            fix = f"Choose from {listed(choices)}." if choices else "Remove it."
            raise InputError(
                f"simulate.baseline: the model has no baseline for {key} {quoted(label)}. {fix}"
            )
    half = hazards.link.inverse(np.log([2.0]))[0]
    curves: dict[tuple[int, int, int], Weibull | Polyline] = {}
    for place in product(range(plan.n_causes), range(plan.n_strata), range(n_classes)):
        cause, stratum, number = place
        labels = {k: c[i] for (k, c), i in zip(known.items(), place, strict=True) if c}
        matching = [
            baseline
            for baseline in baselines
            if all(getattr(baseline, key) in (None, label) for key, label in labels.items())
        ]
        if len(matching) != 1:
            where = ", ".join(f"{key} {quoted(label)}" for key, label in labels.items())
            raise InputError(
                f"simulate.baseline: {len(matching)} entries apply to {where or 'the model'}. "
                "Give exactly one."
            )
        at_origin = hazards.log_risks_at()[cause, number if numbers else 0]
        if abs(at_origin) > MOST_LOG_RISK:
            raise InputError(
                "simulate.baseline holds with every covariate at zero, which is too far from these "
                "covariates to compute. Draw them around zero, such as years since 2000."
            )
        at_median = float(half / np.exp(at_origin))
        is_immune = plan.class_effect == "immune" and number == 0
        weibull = Weibull(matching[0].median, matching[0].shape, at_median)
        curves[cause, stratum, number] = NEVER if is_immune else weibull
    return Curves(curves, n_classes)
