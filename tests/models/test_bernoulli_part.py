"""The part that the manual gives as the pattern for a new one, at any number of classes."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from semimix_cli.data.dataset import Design, Response
from semimix_cli.models.blueprint import Covariate, ResponsePlan
from semimix_cli.models.parts.bernoulli import Bernoulli

N = 40


@pytest.mark.parametrize("n_classes", [1, 2, 3])
def test_its_derivatives_match_finite_differences(n_classes):
    random = np.random.default_rng(n_classes)
    response = Response(
        outcome=random.integers(2, size=N).astype(float),
        design=Design(("x",), random.normal(size=(1, N))),
        smooth=Design.empty(N),
    )
    plan = ResponsePlan(covariates=[Covariate(name="x", centre=0, spread=1)], smooths=[])
    part, resp = Bernoulli(plan, response), random.dirichlet(np.ones(n_classes), N).T
    local = random.normal(size=n_classes + 1)

    def at(values):
        return part.at(values, n_classes, np.empty(0))

    gradient = approx_fprime(local, lambda values: (resp * at(values).log_density).sum())
    hessian = approx_fprime(local, lambda values: at(values).gradient(resp))
    assert at(local).gradient(resp) == pytest.approx(gradient, abs=1e-5)
    assert at(local).information(resp) == pytest.approx(-hessian, abs=1e-5)
