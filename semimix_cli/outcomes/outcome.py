"""What the commands need of an outcome, beyond what its likelihood does."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.checks.examined import Examined
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Observed
from semimix_cli.engine.space import Space
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.functionals import Functional
from semimix_cli.inference.quantiles import Quantile
from semimix_cli.latent.blueprint import Blueprint, OutcomePlan
from semimix_cli.latent.population import Population
from semimix_cli.output.report.checks import Check
from semimix_cli.output.report.page import Block
from semimix_cli.prediction.averages import Scenario
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.records import Notice
from semimix_cli.sampling.sampler import Drawer
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding


class Outcome(OutcomePlan):
    noun: ClassVar[str]  # for its values, as in "answers and event times are independent"
    meanings: ClassVar[dict[str, str]] = {}  # of its groups of parameters, for the report
    later_keys: ClassVar[tuple[str, ...]] = ()  # that the first fit files lack

    drawer: ClassVar[type[Drawer]]

    @property
    def settled(self) -> dict[str, Any]:
        """The keys of its section whose default the data decide, with what each came to."""
        return {}

    def written_out(self, spec: Spec, but: Collection[str]) -> Spec:
        """The spec with those keys stated."""
        own = {key: value for key, value in self.settled.items() if key not in but}
        return spec.setting({f"{self.name}.{key}": value for key, value in own.items()})

    def simplified(self, fit: Fit) -> Self | None:
        """A plan to fit instead, if this fit shows that the data cannot support its own."""
        return None

    def notices(self) -> Iterator[Notice]:
        return iter(())

    def results(self, examined: Examined) -> dict[str, Any]:
        """Its own keys of a fit's result."""
        return {}

    def baseline_to_keep(self, baseline: StepEstimate, fit: Fit) -> StepEstimate:
        """The fit's baseline as a fit file holds it, if the baseline is this outcome's."""
        return baseline

    def directions(self, fit: Fit) -> dict[str, Any]:
        """The columns of its least favourable direction, if it has one."""
        return {}

    def unstated_values(self, space: Space) -> dict[str, float]:
        """The true values that a simulation takes where the spec states none."""
        return {}

    @abstractmethod
    def checks(self, examined: Examined) -> Iterator[Check]:
        """Tests of its assumptions, on its residuals."""

    @abstractmethod
    def predict(self, setting: Setting, landmark: Landmark | None) -> Draft: ...

    def average(self, scenario: Scenario) -> Functional | Quantile:
        """For an estimand that describes it. Raises NotEstimableError past its follow-up."""
        raise NotImplementedError

    def risks(
        self, population: Population, dataset: Dataset, start: float, ends: Sequence[float]
    ) -> Floats:
        """Of an event after `start` and by each end, given the visits: (n_causes, n_ends, n)."""
        raise NotImplementedError

    def landmark(self, setting: Setting) -> Landmark | None:
        """What --given tells the prediction of another outcome."""
        return None

    @abstractmethod
    def words(self, spec: Spec) -> Iterator[str]:
        """Its sentences in the report's methods."""

    def report(self, examined: Examined, coding: Coding) -> dict[str, Iterable[Block]]:
        """Its sections of the report, by their titles."""
        return {}


def outcomes_of(blueprint: Blueprint) -> list[Outcome]:
    """The likelihood knows them only as plans."""
    return cast(list[Outcome], blueprint.outcomes)


def settled_spec(spec: Spec, blueprint: Blueprint, but: Collection[str] = ()) -> Spec:
    """With every default that the data decided written out."""
    for outcome in outcomes_of(blueprint):
        spec = outcome.written_out(spec, but)
    return spec


@np.errstate(all="ignore")  # an infinite estimate overflows on the way to a residual of zero
def residual_checks(examined: Examined, only: Sequence[Observed] | None = None) -> list[Check]:
    """Of these outcomes, or of all. None is made of a failed fit."""
    if not examined.fit.identification.is_usable:
        return []
    plans = {plan.name: plan for plan in outcomes_of(examined.population.blueprint)}
    chosen = examined.dataset.outcomes if only is None else only
    return [check for outcome in chosen for check in plans[outcome.name].checks(examined)]


def settled_keys(blueprint: Blueprint) -> dict[str, Any]:
    return {key: value for o in outcomes_of(blueprint) for key, value in o.settled.items()}
