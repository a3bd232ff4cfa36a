"""A fit together with its spec, its data and its result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from semimix_cli.checks.examined import model_of, population_of
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.loaded import Loaded
from semimix_cli.inference.classes import Classification
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import Variance
from semimix_cli.latent.model import Model
from semimix_cli.latent.population import Population
from semimix_cli.output.result import FitResult
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Fitted:
    spec: Spec
    loaded: Loaded
    fit: Fit
    variance: Variance | None  # None when the fit failed
    result: FitResult

    @property
    def model(self) -> Model:
        return model_of(self.fit)

    @property
    def population(self) -> Population:
        return population_of(self.fit)


def class_summary(classes: Classification, names: tuple[str, ...]) -> dict[str, Any]:
    return {
        "names": names,
        "shares": classes.shares.tolist(),
        "sizes": classes.sizes.tolist(),
        "entropy": classes.entropy,
        "mean_posteriors": with_nulls(classes.mean_posteriors),
    }


def with_nulls(matrix: np.ndarray) -> list[list[float | None]]:
    return np.where(np.isfinite(matrix), matrix, np.array(None)).tolist()


def smooths(fit: Fit, variance: Variance | None, level: float) -> dict[str, dict[str, Any]]:
    covariance = variance.internal if variance else None
    return model_of(fit).curves(fit.values, fit.best.quadratic, covariance, normal_limit(level))
