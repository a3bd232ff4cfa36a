"""The baselines as users read them: with every covariate at zero."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset, Design
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.blueprint import Pieces
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.parts.sieve import exposures, split_local
from semimix_cli.models.structure import Structure


def baselines(
    structure: Structure, values: Floats, estimate: StepEstimate | None, dataset: Dataset
) -> Iterator[dict[str, Any]]:
    plan, n_classes = structure.blueprint.survival, structure.blueprint.n_classes
    if plan is None or dataset.survival is None:
        return
    names = tuple(covariate.name for covariate in plan.covariates)
    origin = Predictor.of(plan.covariates, Design(names, np.zeros((len(names), 1))))
    for cause in range(plan.n_causes):
        local = structure.local(values)[structure.block("hazard", cause).span]
        n_pieces = len(plan.pieces[cause].starts) if plan.pieces else 0
        coefficients, log_rates = split_local(local, n_classes, origin.n_own, n_pieces)
        if estimate is None:
            curves = _linear_curves(
                plan.pieces[cause], log_rates, float(dataset.survival.time.max())
            )
        else:
            curves = _step_curves(
                estimate, range(cause * plan.n_strata, (cause + 1) * plan.n_strata)
            )
        for stratum, latent_class, time, cumulative in curves:
            with np.errstate(all="ignore"):
                value = cumulative * np.exp(origin.value(coefficients, n_classes)[0, 0])
            yield {
                "kind": LINKS[plan.link].baseline_kind,
                "shape": "linear" if estimate is None else "step",
                "cause": plan.causes[cause] if plan.causes else None,
                "stratum": plan.strata[stratum] if plan.strata else None,
                "latent_class": latent_class,
                "time": time.tolist(),
                "value": value.tolist(),
            }


_Curves = Iterator[tuple[int, int | None, Floats, Floats]]


def _step_curves(estimate: StepEstimate, chains: range) -> _Curves:
    grid = estimate.grid
    for start, stop in zip(grid.segments.starts, grid.segments.stops, strict=True):
        if (chain := int(grid.chain[start])) in chains:
            yield chain - chains.start, None, grid.time[start:stop], estimate.cumulative[start:stop]


def _linear_curves(pieces: Pieces, log_rates: Floats, end: float) -> _Curves:
    for stratum in sorted(set(pieces.strata)):
        time = np.append(np.compress(np.equal(pieces.strata, stratum), pieces.starts), end)
        spent = exposures(pieces, time, np.full(len(time), stratum))[0]
        for number, cumulative in enumerate(np.exp(log_rates) @ spent, 1):
            yield stratum, number, time, cumulative
