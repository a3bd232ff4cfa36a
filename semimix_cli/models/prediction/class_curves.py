"""Each class's survival and cumulative incidence for given subjects, without their uncertainty."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.models.population import Population
from semimix_cli.models.prediction.blocks import block_edges
from semimix_cli.models.prediction.conditional import Group, Prediction, groups
from semimix_cli.models.prediction.nodes import Nodes
from semimix_cli.models.prediction.survival_curve import SurvivalCurve


@dataclass(frozen=True, eq=False)
class ClassCurves:
    survival: Floats  # (n_classes, n_times, n_subjects)
    incidence: Floats  # (n_causes, n_classes, n_times, n_subjects); 1 - survival for one cause


def class_curves(population: Population, dataset: Dataset, times: Floats) -> ClassCurves:
    """From the start of follow-up to each of `times`."""
    edges = block_edges(population)
    asked = np.tile(np.append(-np.inf, times), (len(edges), 1))
    merged = np.concatenate([asked, np.minimum(edges, times.max())], axis=1)
    order = np.argsort(merged, axis=1, kind="stable")
    nodes = Nodes(population, np.take_along_axis(merged, order, axis=1))
    places = np.argsort(order, axis=1)[:, 1 : len(times) + 1].T
    shape = (population.survival.n_causes, population.n_classes, len(times), dataset.n_rows)
    curves = ClassCurves(np.empty(shape[1:]), np.empty(shape))
    for rows in groups(population, dataset, merged.shape[1]):
        group = Group(population, dataset.take(rows))
        curve = SurvivalCurve(Prediction(group, nodes).hazards)
        place, subject = places[:, group.strata], np.arange(len(rows))
        curves.survival[..., rows] = curve.survival[:, place, subject]
        curves.incidence[..., rows] = curve.incidence[:, :, place - 1, subject]
    return curves
