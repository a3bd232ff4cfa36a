"""Each class's survival and cumulative incidence for given subjects, without their uncertainty."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.models.links import LINKS
from semimix_cli.models.population import Population


@dataclass(frozen=True, eq=False)
class ClassCurves:
    survival: Floats  # (n_classes, n_times, n_subjects)
    incidence: Floats  # (n_causes, n_classes, n_times, n_subjects); 1 - survival for one cause


def class_curves(population: Population, dataset: Dataset, times: Floats) -> ClassCurves:
    """From time zero, at ascending `times`."""
    assert dataset.survival is not None
    plan, survival = population.survival, dataset.survival
    strata = np.zeros(dataset.n_rows, int) if survival.strata is None else survival.strata
    cells = np.repeat(np.arange(plan.n_strata), len(times)), np.tile(times, plan.n_strata)
    hazards = []
    for cause in range(plan.n_causes):
        table = population.cumulative(cause, *cells).reshape(-1, plan.n_strata, len(times))
        risk = np.exp(population.log_risk(cause, survival.design))[:, None]
        hazards.append(LINKS[plan.link].cumulative_hazard(table.swapaxes(1, 2)[..., strata] * risk))
    surviving = np.exp(-np.sum(hazards, axis=0))
    if plan.n_causes == 1:
        return ClassCurves(surviving, 1 - surviving[None])
    steps = np.diff(hazards, axis=2, prepend=0)
    falls = -np.diff(surviving, axis=1, prepend=1)
    return ClassCurves(surviving, np.cumsum(falls * steps / (steps.sum(axis=0) + 1e-300), axis=2))
