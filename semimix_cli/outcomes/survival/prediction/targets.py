"""Survival, cumulative incidence and class probabilities, with their standard errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.population import Population
from semimix_cli.latent.states import States
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.hazards import Hazards
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.prediction.nodes import Nodes, by_stratum, survived
from semimix_cli.outcomes.survival.prediction.survival_curve import SurvivalCurve
from semimix_cli.prediction.conditional import ByClass, Prediction
from semimix_cli.prediction.uncertainty import Estimates, Uncertainty

_KEPT_CELLS = 5_000_000  # of the baselines' covariances, for the times that are worked on together
_Route = tuple[float | None, bool]  # its end, and whether it goes block by block


@dataclass(frozen=True)
class Target:
    """Survival to a time or a cause's incidence by then; with no time, being in the class."""

    time: float | None
    latent_class: int | None = None  # None is the average over classes
    cause: int | None = None


def predict_survival(
    hazards: Hazards,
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
    for batch in _batches(hazards, uncertainty, start, list(routes)):
        n_times = max(nodes.times.shape[1] for nodes in batch.values())
        for group, risks in by_stratum(hazards, dataset, n_times):
            for route, nodes in batch.items():
                condition = survived(risks, nodes)
                prediction, curve = Prediction(group, condition), SurvivalCurve(condition.hazards)
                for index in routes[route]:
                    target = targets[index]
                    latent_class = None if target.time is None else target.latent_class
                    by_class = _by_class(curve, target, group.states)
                    estimate = prediction.estimate(by_class, latent_class, uncertainty)
                    found.fill(index, group.rows, estimate)

    return found


def _by_class(curve: SurvivalCurve, target: Target, states: States) -> ByClass:
    if target.time is None:
        values = np.zeros(curve.total[:, 0].shape)
        states.split(values)[target.latent_class] = 1
        return ByClass(values)
    if target.cause is None:
        return ByClass(curve.survival[:, -1], curve.survival_slopes())
    return ByClass(curve.incidence[target.cause, :, -1], curve.incidence_slopes(target.cause))


def _batches(
    hazards: Hazards, uncertainty: Uncertainty | None, start: float, routes: list[_Route]
) -> Iterator[dict[_Route, Nodes]]:
    """Each route's nodes: the start, any edges of blocks on the way, and the end."""
    edges = hazards.block_edges()
    batch: dict[_Route, Nodes] = {}
    n_cells = 0
    for route in routes:
        time, by_blocks = route
        end = start if time is None else time
        inner = edges[:, ((edges > start) & (edges < end)).any(axis=0) & by_blocks]
        table = np.pad(inner, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        batch[route] = Nodes(hazards, np.clip(table, start, end), uncertainty)
        n_cells += len(table) * (len(hazards.causes) * table.shape[1]) ** 2
        if n_cells > _KEPT_CELLS or route == routes[-1]:
            yield batch
            batch, n_cells = {}, 0


@dataclass(frozen=True, eq=False)
class ClassCurves:
    survival: Floats  # (n_classes, n_times, n_subjects)
    incidence: Floats  # (n_causes, n_classes, n_times, n_subjects); 1 - survival for one cause


def class_curves(hazards: Hazards, dataset: Dataset, times: Floats) -> ClassCurves:
    """Each class's, from the start of follow-up to each of `times`, without their uncertainty."""
    edges, unseen = hazards.block_edges(), replace(dataset, outcomes=(dataset.of(Survival),))
    asked = np.tile(np.append(-np.inf, times), (len(edges), 1))
    merged = np.concatenate([asked, np.minimum(edges, times.max())], axis=1)
    order = np.argsort(merged, axis=1, kind="stable")
    nodes = Nodes(hazards, np.take_along_axis(merged, order, axis=1))
    places = np.argsort(order, axis=1)[:, 1 : len(times) + 1].T
    shape = (len(hazards.causes), hazards.population.n_classes, len(times), dataset.n_rows)
    curves = ClassCurves(np.empty(shape[1:]), np.empty(shape))
    for group, risks in by_stratum(hazards, unseen, nodes.times.shape[1]):
        curve, rows = SurvivalCurve(survived(risks, nodes).hazards), group.rows
        place, subject = places[:, risks.strata], np.arange(len(rows))
        states, within = group.states, group.states.within_classes(group.evidence)[0][:, None]
        for whole, own in (
            (curves.survival, curve.survival[:, place, subject]),
            (curves.incidence, curve.incidence[:, :, place - 1, subject]),
        ):
            whole[..., rows] = states.collapse((own * within).swapaxes(-2, -3)).swapaxes(-2, -3)
    return curves


def risks(
    plan: SurvivalPlan,
    population: Population,
    dataset: Dataset,
    start: float,
    ends: Sequence[float],
) -> Floats:
    causes = range(len(plan.causes)) or [None]
    targets = [Target(end, None, cause) for cause in causes for end in ends]
    values = predict_survival(Hazards(population), None, dataset, start, targets).value
    return (values if plan.causes else 1 - values).reshape(len(causes), len(ends), -1)
