"""The baselines as users read them: with every covariate at zero, if that is within reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.models.baseline.estimate import StepEstimate, is_infinite
from semimix_cli.models.blueprint import Pieces
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.sieve import exposures
from semimix_cli.models.population import MOST_LOG_RISK, Population


def baselines(population: Population, dataset: Dataset) -> Iterator[dict[str, Any]]:
    if dataset.survival is None:
        return
    plan, estimate = population.survival, population.baseline
    for cause in range(plan.n_causes):
        if estimate is None:
            log_rates, end = population.hazard_coefficients(cause)[1], dataset.survival.time.max()
            curves = _linear_curves(plan.pieces[cause], log_rates, float(end))
        else:
            chains = range(cause * plan.n_strata, (cause + 1) * plan.n_strata)
            curves = _step_curves(estimate, chains)
        at = {covariate.name: covariate.origin for covariate in plan.covariates}
        if abs(population.log_risks_at_origin(cause)[0]) > MOST_LOG_RISK:
            at |= {c.name: c.centre for c in plan.covariates if not c.by_class}
        uncentring = population.log_risks_at(cause, list(at.values()))
        for stratum, latent_class, time, cumulative in curves:
            with np.errstate(all="ignore"):
                value = cumulative * np.exp(uncentring[latent_class - 1 if latent_class else 0])
            if plan.ties == "grouped":
                value[is_infinite(cumulative)] = np.inf
            yield {
                "kind": LINKS[plan.link].baseline_kind,
                "shape": "linear" if estimate is None else "step",
                "cause": plan.causes[cause] if plan.causes else None,
                "stratum": plan.strata[stratum] if plan.strata else None,
                "latent_class": latent_class,
                "at": {name: origin for name, origin in at.items() if origin},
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
