"""Predicted risks for subjects whom the fit behind them has not seen."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.checks.examined import model_of, population_of
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.climb import maximum_near
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.step import InfeasibleError
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.history import visits_until
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Risks are (n_landmarks, n_causes, n_horizons, n), and NaN for whoever is not at risk."""

    spec: Spec
    fit: Fit
    landmarks: tuple[float, ...]
    horizons: tuple[float, ...]

    def risks(self, dataset: Dataset, population: Population | None = None) -> Floats:
        population = population or population_of(self.fit)
        follow_up = dataset.follow_up
        assert follow_up is not None
        outcome = next(o for o in outcomes_of(population.blueprint) if o.name == follow_up.name)
        found = self._blank(dataset)
        for own, landmark in zip(found, self.landmarks, strict=True):
            if len(rows := np.flatnonzero(follow_up.at_risk_after(landmark))):
                known = visits_until(self.spec, dataset.take(rows), landmark)[0]
                ends = [landmark + horizon for horizon in self.horizons]
                own[..., rows] = outcome.risks(population, known, landmark, ends)
        return found

    def _blank(self, dataset: Dataset) -> Floats:
        shape = (len(self.landmarks), len(dataset.event_counts), len(self.horizons), dataset.n_rows)
        return np.full(shape, np.nan)

    def cross_validated(self, dataset: Dataset, folds: Integers, runner: Runner) -> Floats:
        """For the data that were fitted. NaN too in a fold whose fit fails."""
        found, numbers = self._blank(dataset), range(int(folds.max()) + 1)
        for fold, risks in enumerate(
            runner.map(_held_out, (self, dataset, folds), numbers, "Folds")
        ):
            if risks is not None:
                found[..., folds == fold] = risks
        return found


def assign_folds(dataset: Dataset, count: int, seed: int) -> Integers:
    """At random, with the rows of a cluster together."""
    unit = np.arange(dataset.n_rows) if dataset.unit is None else dataset.unit
    if count > (n_units := int(unit.max()) + 1):
        raise InputError(f"--folds is {count}, but there are {n_units} subjects or clusters.")
    return (np.random.default_rng(seed).permutation(n_units) % count)[unit]


def _held_out(shared: tuple[Forecaster, Dataset, Integers], fold: int) -> Floats | None:
    """The climb starts from the whole fit, and ends at the maximum for the other folds."""
    forecaster, dataset, folds = shared
    fit = forecaster.fit
    try:
        model = model_of(fit).on(dataset.take(np.flatnonzero(folds != fold)))
        start = model.adopt(fit.values, fit.best.evaluation.estimate())
        top = maximum_near(model, start, fit.plan)
    except InfeasibleError, InputError, UndefinedError:
        return None
    if top is None:
        return None
    population = Population(model.structure, top.point.values, top.estimate())
    return forecaster.risks(dataset.take(np.flatnonzero(folds == fold)), population)
