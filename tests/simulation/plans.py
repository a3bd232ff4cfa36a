"""Specs with stated values, and fits of what is drawn from them."""

from pathlib import Path

import numpy as np

from semimix_cli.inference.fit import find_fit
from semimix_cli.inference.variance import estimate_variance
from semimix_cli.latent.build import build
from semimix_cli.parallel.runner import Runner
from semimix_cli.workflow.fitting import plan_of
from semimix_cli.workflow.inputs import open_fit
from semimix_cli.workflow.truth import truth_of

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "validation" / "specs"


def plan(name):
    return SPECS / f"{name}.yaml"


def truth_in(path, *overrides):
    return truth_of(open_fit(str(path), overrides), Runner())


def drawn(truth, n, seed=1):
    return truth.sampler.draw(n, np.random.default_rng(seed))


def fit_to(spec, dataset):
    model = build(spec, dataset)
    return find_fit(model, plan_of(spec, model.space), Runner())


def distances(truth, dataset):
    """From each estimate to its true value, in standard errors."""
    fit = fit_to(truth.spec, dataset)
    assert fit.identification.is_usable
    estimates = fit.likelihood.space.shown(fit.values)
    errors = estimate_variance(fit, "sandwich", Runner(), 0).errors
    return np.array([estimates[name] - value for name, value in truth.values.items()]) / errors
