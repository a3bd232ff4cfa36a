"""The least favourable direction: how the fitted baseline moves with the parameters."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.population import Population
from semimix_cli.models.structure import Structure


def log_jump_slopes(structure: Structure, estimate: StepEstimate) -> Floats:
    """For the baseline with every covariate at zero: (n_coordinates, n_jumps)."""
    plan, grid = structure.blueprint.survival, estimate.grid
    assert plan is not None and estimate.sensitivity is not None
    # Class 1's predictor is linear in the coordinates, so its values on the axes are its slopes.
    on_axes = (Population(structure, axis) for axis in np.eye(structure.space.size))
    uncentring = np.array(
        [[one.log_risks_at_origin(cause)[0] for cause in range(plan.n_causes)] for one in on_axes]
    ).reshape(-1, plan.n_causes)
    centred = grid.segments.increments(estimate.sensitivity) / estimate.jumps
    return centred + uncentring[:, grid.chain // plan.n_strata]
