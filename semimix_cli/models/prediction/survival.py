"""Survival, cumulative incidence and class probabilities, with their standard errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.part import softmax
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.blocks import block_edges
from semimix_cli.models.prediction.conditional import ByClass, Group, Prediction, groups
from semimix_cli.models.prediction.nodes import Nodes
from semimix_cli.models.prediction.survival_curve import SurvivalCurve, cumulative_hazard
from semimix_cli.models.prediction.uncertainty import Estimates, Uncertainty

_KEPT_CELLS = 5_000_000  # of the baselines' covariances, for the times that are worked on together
_Route = tuple[float | None, bool]  # its end, and whether it goes block by block


@dataclass(frozen=True)
class Target:
    """Survival to a time or a cause's incidence by then; with no time, being in the class."""

    time: float | None
    latent_class: int | None = None  # None is the average over classes
    cause: int | None = None


def predict_survival(
    population: Population,
    uncertainty: Uncertainty | None,
    dataset: Dataset,
    given: float | None,
    targets: Sequence[Target],
) -> Estimates:
    """Given survival to `given` and every answer in the dataset. A row for each target."""
    found = Estimates.blank(len(targets), dataset.n_rows)
    routes: dict[_Route, list[int]] = {}
    for index, target in enumerate(targets):
        routes.setdefault((target.time, target.cause is not None), []).append(index)
    start = -np.inf if given is None else given
    for batch in _batches(population, uncertainty, start, list(routes)):
        for rows in groups(population, dataset, max(nodes.shape[1] for nodes in batch.values())):
            group = Group(population, dataset.take(rows))
            for route, nodes in batch.items():
                prediction = Prediction(group, nodes)
                curve = SurvivalCurve(prediction.hazards)
                for index in routes[route]:
                    target = targets[index]
                    latent_class = None if target.time is None else target.latent_class
                    by_class = _by_class(curve, target)
                    estimate = prediction.estimate(by_class, latent_class, uncertainty)
                    found.fill(index, rows, estimate)

    return found


def _by_class(curve: SurvivalCurve, target: Target) -> ByClass:
    if target.time is None:
        values = np.zeros(curve.total[:, 0].shape)
        values[target.latent_class] = 1
        return ByClass(values)
    if target.cause is None:
        return ByClass(curve.survival[:, -1], curve.survival_slopes())
    return ByClass(curve.incidence[target.cause, :, -1], curve.incidence_slopes(target.cause))


def _batches(
    population: Population, uncertainty: Uncertainty | None, start: float, routes: list[_Route]
) -> Iterator[dict[_Route, Nodes]]:
    """Each route's nodes: the start, any edges of blocks on the way, and the end."""
    edges = block_edges(population)
    batch: dict[_Route, Nodes] = {}
    n_cells = 0
    for route in routes:
        time, by_blocks = route
        end = start if time is None else time
        inner = edges[:, ((edges > start) & (edges < end)).any(axis=0) & by_blocks]
        table = np.pad(inner, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        batch[route] = Nodes(population, np.clip(table, start, end), uncertainty)
        n_cells += len(table) * (population.survival.n_causes * table.shape[1]) ** 2
        if n_cells > _KEPT_CELLS or route == routes[-1]:
            yield batch
            batch, n_cells = {}, 0


def without_survival(population: Population, dataset: Dataset) -> Floats:
    """Class probabilities from the covariates and answers, and from having entered: (K, n)."""
    probabilities = np.empty((population.n_classes, dataset.n_rows))
    for rows in groups(population, dataset, 1):
        group = Group(population, dataset.take(rows))
        evidence, survival = group.evidence, group.data.survival
        if survival is not None and survival.entry is not None:
            for cause, risk in enumerate(group.risks):
                z = risk * population.cumulative(cause, survival.strata, survival.entry)
                evidence = evidence - cumulative_hazard(LINKS[population.survival.link], z)
        probabilities[:, rows] = softmax(evidence)[0]
    return probabilities
