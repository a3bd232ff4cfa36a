"""Draw event times and causes, given that no event came before entry."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from semimix_cli.arrays import Floats, Integers, Random
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Observed
from semimix_cli.errors import InputError
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.baseline import merged
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.drawing.curves import fitted_curves, stated_curves
from semimix_cli.outcomes.survival.drawing.observation import (
    Observation,
    ResampledObservation,
    StatedObservation,
)
from semimix_cli.outcomes.survival.hazards import Hazards, Risks
from semimix_cli.outcomes.survival.links import cumulative_hazard
from semimix_cli.outcomes.survival.predictors import HazardColumns, MovingPredictor
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.sampling.files import Files, as_words, unused_name
from semimix_cli.sampling.sampler import Draw, Drawer
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.words import fold

_WIDEST_LOG_RISK = 100
_STEPS = 200  # into which follow-up is cut where the hazard ratio moves
_TRUE_STEPS = 10_000  # of a baseline from which the true values of estimands are computed
_BATCH = 2000  # subjects


def _batches(survival: Survival) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, len(survival.time), _BATCH))


class SurvivalDrawer(Drawer):
    def __init__(self, population: Population, scheme: Scheme, dataset: Dataset) -> None:
        super().__init__(population, scheme, dataset)
        self.hazards = hazards = Hazards(population)
        self.observation: Observation
        if not isinstance(scheme, StatedScheme):
            self.observation = seen = ResampledObservation(dataset)
            end, is_rounded = float(seen.censoring.seen.max()), seen.calendar is not None
            self.curves = fitted_curves(hazards, end, is_rounded)
            return
        log_risks = hazards.log_risks(
            HazardColumns.at(hazards.plan, dataset.of(Survival), np.zeros(1))
        )
        if np.ptp(log_risks, axis=(1, 2)).max() > _WIDEST_LOG_RISK:
            raise InputError(
                f"simulate.values makes subjects' risks differ by over exp({_WIDEST_LOG_RISK}). "
                "Give each coefficient per unit of its covariate, on the log scale."
            )
        self.observation = StatedObservation(scheme.stated)
        self.curves = stated_curves(hazards, scheme.stated.baseline)

    @staticmethod
    def pilot(scheme: StatedScheme, cohort: Cohort, dataset: Dataset, random: Random) -> Observed:
        section = scheme.spec.of(SurvivalSpec)
        entry, time = StatedObservation(scheme.stated).window(cohort, random)
        if section.cured_after:  # so that the pilot reaches it, whatever the censoring
            time = np.full(cohort.n, section.cured_after)
        event = 1 + np.arange(cohort.n) % len(section.causes or [""])
        return Survival.of(section, time, entry=entry, event=event).coded(scheme.spec, cohort)

    def enrolled(self, cohort: Cohort, random: Random) -> list[Observed]:
        entry, horizon = self.observation.window(cohort, random)
        return [Survival.of(self.spec.of(SurvivalSpec), horizon, entry=entry)]

    def _accumulated(
        self, blank: Survival, states: States, start: Floats, end: Floats
    ) -> tuple[Floats, Floats]:
        """Where the hazard ratio moves: times (m, n), and what it adds up to (C, S, m, n)."""
        hazards = self.hazards
        times = start + np.linspace(0, 1, _STEPS + 1)[:, None] * (end - start)
        cuts = np.clip(np.reshape(hazards.plan.cuts, (-1, 1)), start, end)
        times = np.sort(np.concatenate([times, cuts]), axis=0)
        predictor = MovingPredictor(hazards.plan, blank, states)
        shares = predictor.shares((times[1:] + times[:-1]) / 2)
        risks = hazards.moving_risks(predictor, [shares] * len(hazards.causes))
        strata = np.tile(blank.stratum_numbers, len(times))
        baseline = np.array(
            [self.curves.cumulative(c, strata, times.ravel())[0] for c in hazards.causes]
        )
        rises = np.diff(baseline.reshape(-1, 1, *times.shape), axis=2) * risks
        return times, np.pad(rises.cumsum(axis=2), [(0, 0), (0, 0), (1, 0), (0, 0)])

    def _at_entry(self, blank: Survival, states: States) -> Floats:
        """The cumulative hazards: (C, K, n)."""
        hazards = self.hazards
        if blank.entry is None:
            return np.zeros((len(hazards.causes), states.size, 1))
        if hazards.plan.is_moving:
            pieces = (
                (blank.take(rows), states.take(rows), blank.entry[rows]) for rows in _batches(blank)
            )
            return np.concatenate(
                [self._accumulated(b, s, 0 * t, t)[1][:, :, -1] for b, s, t in pieces], axis=-1
            )
        reached = np.array(
            [self.curves.cumulative(c, blank.strata, blank.entry) for c in hazards.causes]
        )
        return cumulative_hazard(hazards.link, reached * Risks(hazards, blank, states).values)

    def log_entered(self, dataset: Dataset, states: States) -> Floats:
        return -self._at_entry(dataset.of(Survival), states).sum(axis=0)

    def with_true_baseline(self, population: Population, end: float) -> Population:
        """As many small steps, each at the time that would be recorded."""
        plan = self.hazards.plan
        if plan.pieces and isinstance(self.scheme, StatedScheme):
            raise InputError(
                "Estimands on piecewise baselines cannot be studied from stated values. Study a "
                "fit."
            )
        if plan.pieces:
            return population
        # The steps run past the end, since nobody at risk outlives a cure model's last.
        edges = np.linspace(0, 1.01 * end, _TRUE_STEPS + 1)
        chains = np.arange(plan.n_causes * plan.n_strata)
        jumps = [
            np.diff(self.curves.cumulative(cause, np.full(len(edges), stratum), edges)[-1])
            for cause, stratum in product(range(plan.n_causes), range(plan.n_strata))
        ]
        times = np.tile(self.observation.recorded((edges[1:] + edges[:-1]) / 2), len(chains))
        steps = merged(np.repeat(chains, _TRUE_STEPS), times, np.concatenate(jumps) + 1e-300)
        return replace(population, baseline=StepEstimate(*steps))

    def drawn(self, draw: Draw, random: Random) -> Observed:
        blank, hazards, own = draw.dataset.of(Survival), self.hazards, draw.classes[None, None]
        more = np.array(
            [-np.log1p(-self.scheme.uniforms(draw.cohort, random)) for _ in hazards.causes]
        )
        times: Floats = np.empty(more.shape)
        if hazards.plan.is_moving:
            for rows in _batches(blank):
                times[:, rows] = self._reaching(
                    blank.take(rows), draw.states.take(rows), own[..., rows], more[:, rows]
                )
        else:
            risks = np.take_along_axis(Risks(hazards, blank, draw.states).values, own, 1)[:, 0]
            spent = np.take_along_axis(self._at_entry(blank, draw.states), own, 1)[:, 0]
            with np.errstate(divide="ignore", over="ignore"):
                for cause, reached in enumerate(hazards.link.inverse(spent + more) / risks):
                    times[cause] = self.curves.times(
                        cause, blank.stratum_numbers, draw.classes, reached
                    )
        return self._observed(blank, times.min(axis=0), times.argmin(axis=0) + 1, random)

    def _reaching(self, blank: Survival, states: States, own: Integers, more: Floats) -> Floats:
        """When a hazard whose ratio moves has added so much since entry, if it does."""
        times, totals = self._accumulated(
            blank, states, 0 * blank.time if blank.entry is None else blank.entry, blank.time
        )
        totals = np.take_along_axis(totals, own[:, :, None], 1)[:, 0]
        step = np.minimum((totals < more[:, None]).sum(axis=1, keepdims=True), len(times) - 1)
        low, high = (np.take_along_axis(totals, place, 1)[:, 0] for place in (step - 1, step))
        first, last = (np.take_along_axis(times, place[:, 0], 0) for place in (step - 1, step))
        share = (more - low) / np.maximum(high - low, 1e-300)
        return np.where(more <= high, first + np.minimum(share, 1) * (last - first), np.inf)

    def _observed(self, blank: Survival, time: Floats, cause: Integers, random: Random) -> Survival:
        horizon = seen = blank.time
        if blank.censoring == "interval":
            start = 0.0 if blank.entry is None else blank.entry
            ends = self.observation.brackets(horizon - start, time - start, random)
            left, right = (start + end for end in ends)
            return replace(blank, time=left, right=right, event=np.isfinite(right).astype(np.int64))
        if blank.censoring == "right":
            time = self.observation.recorded(time)
            seen = np.minimum(time, horizon)
        return replace(blank, time=seen, event=np.where(time <= horizon, cause, 0))

    def write(self, files: Files, dataset: Dataset) -> None:
        survival = dataset.of(Survival)
        keys, event = files.spec[survival.name], survival.event
        if survival.causes:
            censored = unused_name("censored", set(map(fold, survival.causes)))
            event = as_words(event, [censored, *survival.causes])
            keys["censored_values"] = [censored]
        columns = {"entry": survival.entry, "time": survival.time, "event": event}
        if survival.right is not None:
            columns = {"entry": survival.entry, "left": survival.time, "right": survival.right}
        for key, column in columns.items():
            if column is not None:
                # The user's name for the event may speak of a coding that is not this one.
                own = None if key == "event" else getattr(self.spec.of(SurvivalSpec), key)
                keys[key] = files.add(own or key, column)
