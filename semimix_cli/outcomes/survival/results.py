"""What a result shows of the baselines, and how they move with the parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semimix_cli.baseline.estimate import is_infinite
from semimix_cli.checks.examined import model_of
from semimix_cli.inference.diagnostics import reported_units
from semimix_cli.inference.fit import Fit
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.survival.hazards import MOST_LOG_RISK, Hazards
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.output import result


def curves(hazards: Hazards, end: float) -> Iterator[result.Baseline]:
    """As users read them: with every covariate at zero, if that is within reach."""
    plan, baseline = hazards.plan, hazards.baseline
    for cause in hazards.causes:
        at = {c.source: c.centre if c.column else c.origin for c in plan.covariates}
        if abs(hazards.log_risks_at()[cause, 0]) > MOST_LOG_RISK:
            at |= {c.source: c.centre for c in plan.covariates if not c.by_class}
        uncentring = hazards.log_risks_at(at)[cause]
        for stratum in range(plan.n_strata):
            time, by_class = baseline.corners(cause, stratum, end)
            for k, cumulative in enumerate(by_class) if len(time) else ():
                with np.errstate(all="ignore"):
                    value = cumulative * np.exp(uncentring[k])
                if plan.ties == "grouped":
                    value[is_infinite(cumulative)] = np.inf
                curve: dict[str, Any] = {
                    "kind": hazards.link.baseline_kind,
                    "shape": baseline.shape,
                    "cause": plan.causes[cause] if plan.causes else None,
                    "stratum": plan.strata[stratum] if plan.strata else None,
                    "latent_class": k + 1 if plan.class_effect == "separate" else None,
                    "at": {name: origin for name, origin in at.items() if origin},
                    "time": time.tolist(),
                    "value": value.tolist(),
                }
                yield result.Baseline.model_construct(**curve)


def directions(plan: SurvivalPlan, fit: Fit) -> dict[str, Any]:
    """The least favourable direction, for the baseline with every covariate at zero."""
    estimate, structure = fit.best.evaluation.estimate(fit.best.quadratic), model_of(fit).structure
    if estimate is None or estimate.sensitivity is None:
        return {}
    cause, stratum = np.divmod(estimate.grid.chain, plan.n_strata)
    # Class 1's predictor is linear in the coordinates, so its values on the axes are its slopes.
    on_axes = [
        Hazards(Population(structure, a)).log_risks_at()[:, 0] for a in np.eye(len(fit.values))
    ]
    slopes = estimate.grid.segments.increments(estimate.sensitivity) / estimate.jumps
    slopes += np.reshape(on_axes, (-1, plan.n_causes))[:, cause]
    columns: dict[str, Any] = {}
    for title, labels, codes in (("cause", plan.causes, cause), ("stratum", plan.strata, stratum)):
        if labels:
            columns[title] = [labels[code] for code in codes]
    units = reported_units(fit)
    named = zip((f"direction.{name}" for name in units.names), units.tangents @ slopes, strict=True)
    return columns | {"time": estimate.grid.time} | dict(named)
