"""Draw event times and causes, given that no event came before entry."""

from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats, Integers, Random
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset, Observed
from semimix_cli.errors import InputError
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.drawing.curves import fitted_curves, stated_curves
from semimix_cli.outcomes.survival.drawing.observation import (
    Observation,
    ResampledObservation,
    StatedObservation,
)
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.sampling.files import Files, as_words, unused_name
from semimix_cli.sampling.sampler import Draw, Drawer
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.words import fold

_WIDEST_LOG_RISK = 100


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
        log_risks = hazards.log_risks(hazards.predictor(dataset.of(Survival).design))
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

    def log_entered(self, dataset: Dataset) -> Floats:
        return -self.hazards.at_entry(dataset.of(Survival), self.curves).sum(axis=0)

    def drawn(self, draw: Draw, random: Random) -> Observed:
        blank, hazards, own = draw.dataset.of(Survival), self.hazards, draw.classes[None, None]
        risks = np.take_along_axis(hazards.risks(hazards.predictor(blank.design)), own, 1)[:, 0]
        spent = np.take_along_axis(hazards.at_entry(blank, self.curves), own, 1)[:, 0]
        times = np.empty(risks.shape)
        for cause in hazards.causes:
            more = -np.log1p(-self.scheme.uniforms(draw.cohort, random))
            with np.errstate(divide="ignore", over="ignore"):
                reached = hazards.link.inverse(spent[cause] + more) / risks[cause]
                times[cause] = self.curves.times(
                    cause, blank.stratum_numbers, draw.classes, reached
                )
        return self._observed(blank, times.min(axis=0), times.argmin(axis=0) + 1, random)

    def _observed(self, blank: Survival, time: Floats, cause: Integers, random: Random) -> Survival:
        horizon = seen = blank.time
        if blank.censoring == "interval":
            left, right = self.observation.brackets(horizon, time, random)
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
            event, keys["censored_values"] = (
                as_words(event, [censored, *survival.causes]),
                [censored],
            )
        columns = {"entry": survival.entry, "time": survival.time, "event": event}
        if survival.right is not None:
            columns = {"left": survival.time, "right": survival.right}
        for key, column in columns.items():
            if column is not None:
                # The user's name for the event may speak of a coding that is not this one.
                own = None if key == "event" else getattr(self.spec.of(SurvivalSpec), key)
                keys[key] = files.add(own or key, column)
