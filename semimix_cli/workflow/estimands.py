"""A fit's standardised estimands, with their standard errors and likelihood-ratio limits."""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import Any

from semimix_cli.checks.examined import population_of
from semimix_cli.data.cohort import Cohort
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.functional_profile import Profiles, in_the_models_terms
from semimix_cli.inference.functionals import Difference, Functional
from semimix_cli.inference.lr_intervals import lr_limits
from semimix_cli.inference.quantiles import Quantile
from semimix_cli.inference.variance import sandwich_variance
from semimix_cli.inference.walk import Limit
from semimix_cli.output.result import Parameter
from semimix_cli.parallel.runner import Runner
from semimix_cli.prediction.averages import NotEstimableError
from semimix_cli.records import Notice
from semimix_cli.spec.estimands import ESTIMANDS
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow import estimates
from semimix_cli.workflow.targets import Measure, Measures, Targets


class Estimands:
    """Nothing is computed until it is asked for."""

    def __init__(self, spec: Spec, cohort: Cohort, fit: Fit) -> None:
        self._fit, self._targets = fit, Targets(spec, cohort, fit.likelihood.dataset)
        self.names = list(self._targets.by_name)
        self._fits: dict[str, Fit | None] = {}

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self._targets, population_of(self._fit))

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles(self._fit)

    def _functional(self, measure: Measure) -> Functional | None:
        if isinstance(measure, Quantile):
            return measure.linearised(self._profiles)
        return measure if isinstance(measure, Functional) else None

    def _fit_of(self, name: str) -> Fit | None:
        if name not in self._fits:
            parts = list(map(self._functional, self._measures.parts(name)))
            self._fits[name] = None
            # A difference would otherwise take an arm without events as known exactly.
            if all(part and self._profiles.has_variance(part) for part in parts):
                functional = reduce(Difference, filter(None, parts))
                self._fits[name] = self._profiles.of(functional, name, is_difference=len(parts) > 1)
        return self._fits[name]

    def _absence(self, name: str) -> NotEstimableError | None:
        for part in self._measures.parts(name):
            if isinstance(part, NotEstimableError):
                return part
            if isinstance(part, Quantile) and part.value is None:
                return NotEstimableError("not reached", f"it is not reached, and {part.ending}")
        return None

    def parameter(self, name: str, level: float) -> Parameter:
        known: dict[str, Any] = {"part": ESTIMANDS, "meaning": self._targets.by_name[name].meaning}
        if not self._fit.identification.is_usable:
            return Parameter(estimate=None, **known)
        if absence := self._absence(name):
            return Parameter(estimate=None, absent=absence.note, **known)
        if (fit := self._fit_of(name)) is None:
            return Parameter(estimate=self._measures.value(name), **known)
        found = estimates.parameters(fit, sandwich_variance(fit), level)[name]
        return found.model_copy(update=known | {"estimate": self._measures.value(name)})

    def parameters(self, level: float) -> dict[str, Parameter]:
        return {name: self.parameter(name, level) for name in self.names}

    def notices(self) -> Iterator[Notice]:
        for name in self.names if self._fit.identification.is_usable else ():
            if absence := self._absence(name):
                if self._targets.by_name[name].reference is None:
                    yield Notice(
                        code="no_estimate", message=f"{name} has no estimate: {absence.reason}."
                    )
            elif self._fit_of(name) is None:
                cause = "too few events bear on it, or it rests on an infinite estimate"
                if isinstance(self._measures.parts(name)[0], Quantile):
                    cause = "the curve must fall further, and in more steps, to give one"
                message = f"{name} has no standard error: {cause}."
                yield Notice(code="no_standard_error", message=message)

    def limits(self, name: str, level: float) -> tuple[Limit, Limit] | None:
        """Raises HigherPointError if the profile rises above the fit."""
        first, *others = self._measures.parts(name)
        if isinstance(first, Quantile):
            return None if others else first.limits(self._profiles, level)
        if (fit := self._fit_of(name)) is None:
            return None
        with in_the_models_terms(fit):
            return lr_limits(fit, {name: fit.lr_width(name, level)}, Runner())[name]

    def profile(self, name: str) -> Fit:
        """A fit that has this estimand as its one parameter."""
        if isinstance(self._measures.parts(name)[0], Quantile):
            raise InputError(
                f"{name} is a quantile, which moves in steps and has no profile or test. Test a "
                "survival at one time."
            )
        if (fit := self._fit_of(name)) is None:
            raise InputError(
                f"{name} has no estimate or no variance, so it has no profile or test."
            )
        return fit
