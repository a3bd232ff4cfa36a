"""Subjects' latent states, and the delta method for what is averaged over them.

Shapes use S for latent states and n for subjects.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, softmax
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.factor import PLAIN_ROWS, Factor, parts_of
from semimix_cli.latent.mixes import EachState
from semimix_cli.latent.part import Density, Parts
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.prediction.uncertainty import Estimate, Uncertainty

_CELLS = 60_000  # of an array over classes and subjects that stays in the cache


def _at_visits(population: Population, dataset: Dataset) -> list[Factor]:
    names = [visits.name for visits in dataset.visits if len(visits.subject)]
    return [
        plan.factor(population.blueprint, dataset)
        for plan in population.blueprint.outcomes
        if plan.name in names
    ]


def with_spans(groups: Iterable[Group]) -> Iterator[tuple[Group, slice]]:
    """Each group, and where its rows lie among those of all the groups."""
    start = 0
    for group in groups:
        yield group, slice(start, start + len(group.rows))
        start += len(group.rows)


def in_groups(
    population: Population, dataset: Dataset, rows: Integers, width: int = 1
) -> Iterator[Group]:
    """The rows in groups that are worked on together, with `width` numbers for each state."""
    sizes = (factor.chunk_size for factor in _at_visits(population, dataset))
    n_states = population.blueprint.latent.for_predictions().states(0).size
    size = min(
        max(_CELLS // (width * n_states), 256 * population.n_classes // n_states, 8),
        PLAIN_ROWS,
        *sizes,
    )
    return (Group(population, dataset, own) for own in np.array_split(rows, -(-len(rows) // size)))


@dataclass(frozen=True, eq=False)
class Group:
    """What the covariates of some rows, and the visits that they have, say of them."""

    population: Population
    dataset: Dataset
    rows: Integers
    is_spread: bool = False  # for what depends on every one of the random effects

    @cached_property
    def _parts(self) -> Parts:
        population, dataset = self.population, self.dataset
        factors = [population.blueprint.latent.prior(dataset), *_at_visits(population, dataset)]
        return parts_of(factors, self.rows)

    def _log_density(self, densities: list[tuple[slice, Density]], states: States) -> Floats:
        return sum((d.log_density for _, d in densities), np.zeros((states.size, len(self.rows))))

    @cached_property
    def states(self) -> States:
        def outcomes(states: States) -> Floats:
            return self._log_density(self.population.densities(self._parts, states), states)

        population, n = self.population, len(self.rows)
        frame = population.frame(self._parts, n)
        states = population.blueprint.latent.for_predictions().states(n, outcomes, frame=frame)
        return states.spread() if self.is_spread else states

    @cached_property
    def _densities(self) -> list[tuple[slice, Density]]:
        return self.population.densities(self._parts, self.states) if self.states.size > 1 else []

    @cached_property
    def evidence(self) -> Floats:
        """The log probability of each state and the visits, up to a constant: (S, n)."""
        return self._log_density(self._densities, self.states) + self.states.log_weights

    @cached_property
    def evidence_scores(self) -> list[tuple[slice, Floats]]:
        """Each part's derivatives of `evidence`: (its coefficients, K, n)."""
        each_class, found = EachState(self.states, len(self.rows)), []
        for span, density in self._densities:
            found.append((span, np.empty((span.stop - span.start, *self.evidence.shape))))
            density.scores(each_class, found[-1][1])
        return found


@dataclass(frozen=True, eq=False)
class ByClass:
    """A probability or a mean in each state, and its derivatives."""

    values: Floats  # (S, n)
    condition_slopes: Floats | None = None  # in what the prediction's `Condition` is made from
    # Adds the other derivatives, mixed with state weights (S, n), to a gradient (n_local, n).
    add_slopes: Callable[[Floats, Floats], None] | None = None
    is_probability: bool = True


class Condition(ABC):
    """Something more that is known of a group, such as survival to some time."""

    log_chance: Floats  # of it in each state: (S, n)
    impossible: Flags  # where that chance is zero

    @abstractmethod
    def slopes(
        self, by_class: ByClass, weights: Floats, weight_slopes: Floats | None, gradient: Floats
    ) -> Floats:
        """A prediction's, in the baseline. Those in local coefficients are added to `gradient`."""

    @abstractmethod
    def moves(self, slopes: Floats) -> tuple[Floats, Floats | float]:
        """From those, its moves along the uncertainty's axes, and its further variance."""


@dataclass(frozen=True, eq=False)
class Prediction:
    group: Group
    condition: Condition | None

    @cached_property
    def _log_weights(self) -> Floats:
        evidence = self.group.evidence
        return evidence + self.condition.log_chance if self.condition else evidence

    @cached_property
    def weights(self) -> Floats:
        """The probabilities of the states: (S, n)."""
        if self.group.states.size == 1:
            return np.ones(self.group.evidence.shape)
        return softmax(self._log_weights)[0]

    def _mixed(
        self, by_class: ByClass, latent_class: int | None
    ) -> tuple[Floats, Floats, Floats | None]:
        """The value, the states' weights, and the value's derivatives in their logarithms."""
        weights, weight_slopes, states = self.weights, None, self.group.states
        if latent_class is not None:
            own = states.repeat(np.eye(states.n_classes)[:, [latent_class]])
            weights = states.within_classes(self._log_weights)[0] * own
        value = np.einsum("kn,kn->n", weights, by_class.values)
        if by_class.is_probability:
            value = np.clip(value, 0, 1)
        if (states.size if latent_class is None else states.n_nodes) > 1:
            # Measured from the likeliest state, so that equal values leave a slope of exactly zero.
            gaps = by_class.values - by_class.values[self._likeliest]
            weight_slopes = weights * (gaps - np.einsum("kn,kn->n", weights, gaps))
            value[(by_class.values == 1).all(axis=0)] = 1
        if self.condition is not None:
            value[(self.condition.impossible & (weights > 0)).any(axis=0)] = np.nan
        return value, weights, weight_slopes

    @cached_property
    def _likeliest(self) -> tuple[Integers, Integers]:
        return self.weights.argmax(axis=0), np.arange(self.weights.shape[1])

    def linearised(
        self, by_class: ByClass, latent_class: int | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """The value, and its slopes in the local coefficients and in the condition's baseline."""
        (value, weights, weight_slopes), group = self._mixed(by_class, latent_class), self.group
        gradient = np.zeros((group.population.structure.n_local, weights.shape[1]))
        if weight_slopes is not None:
            for span, scores in group.evidence_scores:
                np.einsum("pkn,kn->pn", scores, weight_slopes, out=gradient[span])
        if by_class.add_slopes is not None:
            by_class.add_slopes(weights, gradient)
        if self.condition is None:
            return value, gradient, np.empty(0)
        return value, gradient, self.condition.slopes(by_class, weights, weight_slopes, gradient)

    def estimate(
        self, by_class: ByClass, latent_class: int | None, uncertainty: Uncertainty | None
    ) -> Estimate:
        """In one class, or over all of them."""
        if uncertainty is None:
            return self._mixed(by_class, latent_class)[0], np.nan, False
        value, gradient, slopes = self.linearised(by_class, latent_class)
        moves, variance = self.condition.moves(slopes) if self.condition else (0.0, 0.0)
        return value, *uncertainty.errors(moves + uncertainty.local.T @ gradient, variance)


def before_follow_up(population: Population, dataset: Dataset) -> Floats:
    """Class probabilities from the covariates and visits, and from having entered: (K, n)."""
    found = []
    for group in in_groups(population, dataset, np.arange(dataset.n_rows)):
        own, states = dataset.take(group.rows), group.states
        entered = sum(
            plan.log_entered(population, own, states) for plan in population.blueprint.outcomes
        )
        found.append(states.collapse(softmax(group.evidence + entered)[0]))
    return np.concatenate(found, axis=1)
