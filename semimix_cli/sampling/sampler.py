"""Draw the classes of a cohort from a population, and then each of its outcomes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, Integers, Random, softmax
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Observed
from semimix_cli.errors import InputError
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.spec.schema import Spec

if TYPE_CHECKING:
    from semimix_cli.sampling.files import Files


_MOST_ATTEMPTS = 100_000


@dataclass(frozen=True, eq=False)
class Draw:
    cohort: Cohort
    classes: Integers  # the true ones, from 0
    states: States  # one in each class, with the true effects
    dataset: Dataset  # with the outcomes that have been drawn so far


class Drawer(ABC):
    """Draws one outcome."""

    def __init__(self, population: Population, scheme: Scheme, dataset: Dataset) -> None:
        """`dataset` is the one that was fitted, or the pilot of a stated scheme."""
        self.population, self.scheme, self.spec = population, scheme, scheme.spec

    @staticmethod
    @abstractmethod
    def pilot(scheme: StatedScheme, cohort: Cohort, dataset: Dataset, random: Random) -> Observed:
        """Values that mean nothing, from which a stated model can be laid out."""

    def enrolled(self, cohort: Cohort, random: Random) -> list[Observed]:
        """What is settled of it before the class is."""
        return []

    def log_entered(self, dataset: Dataset, states: States) -> Floats | float:
        """Each state's log chance of having come under observation: (S, n)."""
        return 0.0

    def with_true_baseline(self, population: Population, end: float) -> Population:
        """With the baseline that it draws from, as far as `end`, if it has one."""
        return population

    @abstractmethod
    def drawn(self, draw: Draw, random: Random) -> Observed: ...

    @abstractmethod
    def write(self, files: Files, dataset: Dataset) -> None:
        """Add its columns to the tables, and their names to the spec."""


def pick(probabilities: Floats, uniforms: Floats) -> Integers:
    """A position along the first axis."""
    return (uniforms > probabilities[:-1].cumsum(axis=0)).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Sampler:
    population: Population
    scheme: Scheme
    drawers: list[Drawer]  # follow-up first, since it ends the visits

    @property
    def spec(self) -> Spec:
        return self.scheme.spec

    def _log_entered(self, dataset: Dataset, states: States) -> Floats:
        """The log chance of being in each class and coming under observation."""
        entered = sum(drawer.log_entered(dataset, states) for drawer in self.drawers)
        return self.population.log_priors(dataset) + entered

    def _effects(self, cohort: Cohort, dataset: Dataset, random: Random) -> States:
        """Under delayed entry, a subject's are drawn again until the subject would have entered."""
        n_classes = self.population.n_classes
        effects: Floats = np.empty((self.population.blueprint.n_effects, cohort.n))
        waiting: Integers = np.arange(cohort.n if len(effects) else 0)
        for attempt in range(_MOST_ATTEMPTS):
            if not len(waiting):
                return States.known(n_classes, effects)
            effects[:, waiting] = random.standard_normal((len(effects), len(waiting)))
            if not attempt:
                effects = self.scheme.alike(effects, cohort, random)
            states = States.known(n_classes, effects[:, waiting])
            chances = np.exp(self._log_entered(dataset.take(waiting), states)).sum(axis=0)
            waiting = waiting[random.random(len(waiting)) > chances]
        raise InputError("Some subjects have next to no chance of surviving until their entry.")

    def draw(self, n: int, random: Random) -> Draw:
        cohort = self.scheme.cohort(n, random)
        enrolled = [each for drawer in self.drawers for each in drawer.enrolled(cohort, random)]
        dataset = Dataset.assembled(self.spec, cohort, enrolled)
        states = self._effects(cohort, dataset, random)
        shares = softmax(self._log_entered(dataset, states))[0]
        draw = Draw(cohort, pick(shares, self.scheme.uniforms(cohort, random)), states, dataset)
        for drawer in self.drawers:
            draw = replace(draw, dataset=draw.dataset.having(drawer.drawn(draw, random)))
        return draw
