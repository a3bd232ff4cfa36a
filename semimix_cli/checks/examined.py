"""What the checks need of a fit, each part computed once and only if it is asked for."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from semimix_cli.arrays import Floats, Integers, sample
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.inference.fit import Fit
from semimix_cli.latent.mixture_evaluation import MixtureEvaluation
from semimix_cli.latent.model import Model
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.spec.schema import Spec

_ENOUGH_EVENTS = 5000  # to find any departure that matters
_FEWEST_ROWS = 2000
_SMALL_SAMPLE = 6  # times smaller than the data


def model_of(fit: Fit) -> Model:
    """The inference knows it only as a likelihood."""
    return cast(Model, fit.likelihood)


def population_of(fit: Fit) -> Population:
    return Population(model_of(fit).structure, fit.values, fit.best.evaluation.estimate())


@dataclass(frozen=True, eq=False)
class Examined:
    fit: Fit
    spec: Spec
    level: float

    @property
    def dataset(self) -> Dataset:
        return self.fit.likelihood.dataset

    @cached_property
    def population(self) -> Population:
        return population_of(self.fit)

    @cached_property
    def posteriors(self) -> Floats:
        return self.fit.posteriors()

    def states(self, rows: Integers, spread: bool = False) -> tuple[States, Floats]:
        """Of these ascending rows, with their posterior probabilities (S, n)."""
        if self.population.blueprint.has_classes_alone:
            return States(self.population.n_classes), self.posteriors[:, rows]
        evaluation = cast(MixtureEvaluation, self.fit.best.evaluation)
        return evaluation.posterior_states(
            rows, self.population.blueprint.latent.for_residuals(), spread
        )

    def scores(self, rows: Integers) -> Floats:
        """In the directions in which the estimate is free and finite."""
        fit, axes = self.fit, self.fit.identification.axes
        if self.dataset.visits and _SMALL_SAMPLE * len(rows) < self.dataset.n_rows:
            # The sample's own scores cost far less, and serve as well.
            with suppress(UndefinedError):
                model = fit.likelihood.on(self.dataset.take(rows))
                evaluation = model.evaluate(model.adopt(fit.values, self.population.baseline))
                return axes.T @ evaluation.scores(evaluation.quadratic())
        return axes.T @ fit.scores[:, rows]

    @cached_property
    def own_checks(self) -> dict[str, Any]:
        """Those that only this kind of model has, by their name in the result."""
        best = self.fit.best
        is_usable = self.fit.identification.is_usable
        return model_of(self.fit).checks(best.evaluation, best.quadratic) if is_usable else {}

    def rows_for(self, count: float, enough: float = _ENOUGH_EVENTS) -> Integers:
        """All the rows, or a sample that holds enough of what all hold `count` of."""
        n_rows = self.dataset.n_rows
        return sample(n_rows, max(int(n_rows * enough / max(count, 1)), _FEWEST_ROWS))

    def sample_notes(self, rows: Integers) -> list[str]:
        if len(rows) == self.dataset.n_rows:
            return []
        return [f"Made on a random sample of {len(rows):,} of the {self.dataset.n_rows:,} rows."]
