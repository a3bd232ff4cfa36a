"""Draw the classes of a cohort from a population, and then each of its outcomes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from semimix_cli.arrays import Floats, Integers, Random, softmax
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset, Observed
from semimix_cli.latent.population import Population
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.spec.schema import Spec

if TYPE_CHECKING:
    from semimix_cli.sampling.files import Files


@dataclass(frozen=True, eq=False)
class Draw:
    cohort: Cohort
    classes: Integers  # the true ones, from 0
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

    def log_entered(self, dataset: Dataset) -> Floats | float:
        """Each class's log chance of having come under observation: (K, n)."""
        return 0.0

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

    def draw(self, n: int, random: Random) -> Draw:
        cohort = self.scheme.cohort(n, random)
        enrolled = [each for drawer in self.drawers for each in drawer.enrolled(cohort, random)]
        dataset = Dataset.assembled(self.spec, cohort, enrolled)
        entered = sum(drawer.log_entered(dataset) for drawer in self.drawers)
        shares = softmax(self.population.log_priors(dataset) + entered)[0]
        draw = Draw(cohort, pick(shares, self.scheme.uniforms(cohort, random)), dataset)
        for drawer in self.drawers:
            draw = replace(draw, dataset=draw.dataset.having(drawer.drawn(draw, random)))
        return draw
