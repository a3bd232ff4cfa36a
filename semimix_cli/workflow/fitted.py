"""A fit together with its spec, its data and its result."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.checks.examined import model_of, population_of
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.loaded import Loaded
from semimix_cli.errors import InputError
from semimix_cli.inference.classes import Classification
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.functional_profile import in_the_models_terms
from semimix_cli.inference.variance import Variance, sandwich_variance
from semimix_cli.latent.model import Model
from semimix_cli.latent.population import Population
from semimix_cli.output.result import FitResult
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.estimands import Estimands
from semimix_cli.workflow.names import expand


@dataclass(frozen=True, eq=False)
class Fitted:
    spec: Spec
    loaded: Loaded
    fit: Fit
    variance: Variance | None  # None when the fit failed
    result: FitResult
    estimands: Estimands

    @property
    def model(self) -> Model:
        return model_of(self.fit)

    @property
    def population(self) -> Population:
        return population_of(self.fit)

    def expand(self, names: Iterable[str], where: str) -> list[str]:
        return expand(names, self.model.space, where, self.estimands.names)

    @contextmanager
    def about(self, names: Collection[str]) -> Iterator[Fitted]:
        """Itself, or for a standardised estimand a fit in which that is the parameter."""
        own = [name for name in names if name in self.estimands.names]
        if not own:
            yield self
            return
        if len(names) > 1:
            raise InputError(
                f"{own[0]} is an average over the subjects, and is tested or profiled alone. Give "
                "one name."
            )
        with in_the_models_terms(fit := self.estimands.profile(own[0])):
            yield replace(self, fit=fit, variance=sandwich_variance(fit))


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
