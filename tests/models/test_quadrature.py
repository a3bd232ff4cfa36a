"""The integrals over posteriors that are narrow, and far from the prior's centre."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp

import semimix
from semimix_cli.latent.quadrature import gauss_hermite, on_the_prior, placed
from semimix_cli.latent.states import States


@pytest.mark.parametrize(("n_answers", "sd"), [(5, 1.2), (60, 1.2), (60, 3.0), (600, 0.8)])
def test_a_level_and_slope_are_integrated_from_a_cold_start(n_answers, sd):
    """Binary answers at ten visits, for subjects up to four standard deviations out."""
    columns = sd * np.array([np.ones(10), np.linspace(0, 3, 10)])
    effects = np.reshape(np.meshgrid([-4, -1, 0, 2, 4], [-4, 0, 1, 4]), (2, -1))
    counts = np.round(n_answers * expit(columns.T @ effects))

    def log_density(effects):
        logits = np.tensordot(columns, effects, (0, 0))
        return (counts[:, None] * logits - n_answers * np.logaddexp(0, logits)).sum(axis=0)

    placement = placed(lambda states: log_density(states.effects), on_the_prior(2, 1, 20))
    states = States(1, gauss_hermite(7, 2), placement)
    found = logsumexp(log_density(states.effects) + states.log_weights, axis=0)

    line, spacing = np.linspace(-7, 7, 1001, retstep=True)
    grid = np.reshape(np.meshgrid(line, line), (2, -1))
    logits = columns.T @ grid
    shared = n_answers * np.logaddexp(0, logits).sum(axis=0) + (grid**2).sum(axis=0) / 2
    expected = [logsumexp(own @ logits - shared) for own in counts.T]
    assert_allclose(found, expected + np.log(spacing**2 / (2 * np.pi)), rtol=0, atol=0.02)


@pytest.mark.parametrize(("n", "typical"), [(400, 400), (400, 20_000), (5_500, 60_000)])
def test_large_counts_give_the_mean_of_the_subjects_own_slopes(n, typical):
    """Such counts show each subject's line almost exactly, so least squares is the answer."""
    random, time = np.random.default_rng(1), np.arange(5)
    level, slope = random.normal([[0], [-0.1]], [[1.0], [0.3]], (2, n))
    counts = random.poisson(typical * np.exp(level[:, None] + slope[:, None] * time))
    visits = pd.DataFrame(
        {"id": np.repeat(range(n), 5), "t": np.tile(time, n), "y": counts.ravel()}
    )
    markers = {"columns": ["y"], "family": "count", "time": "t", "covariates": ["t"]}
    spec = {"model": "mixed", "id": "id", "markers": markers | {"random": ["intercept", "t"]}}
    fit = semimix.fit(spec, visits[["id"]].drop_duplicates(), markers=visits)

    slopes = np.polyfit(time, np.log(counts.T), 1)[0]
    se, found = slopes.std() / np.sqrt(n), fit.parameters.loc["mean.y.t"]
    assert fit.status == "converged"
    assert found["estimate"] == pytest.approx(slopes.mean(), abs=0.1 * se)
    assert found["se"] == pytest.approx(se, rel=0.02)
