"""From a spec's estimands to the numbers that each reports: by level, and as differences."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial

from semimix_cli.arrays import Floats
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.scenarios import Scenarios
from semimix_cli.engine.space import Space
from semimix_cli.errors import InputError
from semimix_cli.inference.functionals import Functional
from semimix_cli.inference.quantiles import Quantile
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.prediction.averages import NotEstimableError, Scenario
from semimix_cli.spec.estimands import ESTIMANDS, EstimandSpec
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.words import dotted
from semimix_cli.workflow.names import unknown_name

Measure = Functional | Quantile | NotEstimableError
_WORDS = {
    "survival": "Survival to {value:g}",
    "incidence": "Incidence{cause} by {value:g}",
    "restricted_mean": "Restricted mean to {value:g}",
    "quantile": "Time by which {value:.0%} have an event",
    "mean": "Mean of {value}{at}",
}


@dataclass(frozen=True)
class Target:
    estimand: str
    level: str
    meaning: str
    reference: str | None = None  # the level that a difference is taken from


def _words(asked: EstimandSpec, level: str, reference: str | None) -> str:
    cause, at = f" of {asked.cause}" if asked.cause else "", f" at {asked.at}" if asked.at else ""
    words = _WORDS[asked.kind].format(value=getattr(asked, asked.kind), cause=cause, at=at)
    words += "".join(f", {column} {' or '.join(own)}" for column, own in asked.where.items())
    if asked.by:
        words += f": {asked.by} {level}" + (f" minus {reference}" if reference else "")
    return words


@contextmanager
def _naming(estimand: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"estimands.{estimand}: {error.problems[0]}") from None


class Targets:
    """Those that are averages over the subjects. A contrast is a quantity of the model's."""

    def __init__(self, spec: Spec, cohort: Cohort, dataset: Dataset) -> None:
        self.spec, self.dataset = spec, dataset
        self.by_name: dict[str, Target] = {}
        self._subjects: dict[str, tuple[Scenarios, Floats]] = {}
        for name, asked in spec.estimands.items():
            if asked.contrast is None:
                with _naming(name):
                    self._add(name, asked, cohort)

    def _add(self, name: str, asked: EstimandSpec, cohort: Cohort) -> None:
        section = asked.section(self.spec)
        needed = [*asked.where, *filter(None, [asked.by])]
        needed += section.covariate_columns if isinstance(section, VisitsSection) else []
        scenarios = Scenarios(self.spec, cohort, self.dataset, needed)
        self._subjects[name] = scenarios, scenarios.weights(asked.where)
        first, *others = scenarios.levels(asked.by) if asked.by else [""]
        for level in (first, *others):
            self.by_name[dotted(name, level)] = Target(name, level, _words(asked, level, None))
        for level in others:
            words = _words(asked, level, first)
            self.by_name[dotted(name, level, "difference")] = Target(name, level, words, first)

    def measure(self, estimand: str, level: str, population: Population) -> Measure:
        asked, (scenarios, weights) = self.spec.estimands[estimand], self._subjects[estimand]
        section = asked.section(self.spec)
        outcome = next(
            o for o in outcomes_of(population.blueprint) if section and o.name == section.name
        )
        try:
            with _naming(estimand):
                cohort = scenarios.with_level(asked.by, level)
                found = outcome.average(
                    Scenario(self.spec, asked, population, self.dataset, cohort, weights)
                )
        except NotEstimableError as absence:
            return absence.with_traceback(None)  # which would keep the whole fit alive
        return found


def value_of(measure: Measure) -> float | None:
    if isinstance(measure, NotEstimableError):
        return None
    return measure.value if isinstance(measure, Quantile) else measure.estimate.value


class Measures:
    """The targets under one population."""

    def __init__(self, targets: Targets, population: Population) -> None:
        self._targets = targets.by_name
        self._measure = cache(partial(targets.measure, population=population))

    def parts(self, name: str) -> list[Measure]:
        """Its level's, and for a difference then the reference's."""
        target = self._targets[name]
        levels = [target.level] if target.reference is None else [target.level, target.reference]
        return [self._measure(target.estimand, level) for level in levels]

    def value(self, name: str) -> float | None:
        values = [value for part in self.parts(name) if (value := value_of(part)) is not None]
        return values[0] - sum(values[1:]) if len(values) == len(self.parts(name)) else None


def check_names(spec: Spec, space: Space) -> None:
    own = [name for name, quantity in space.quantities.items() if quantity.part != ESTIMANDS]
    for name, asked in spec.estimands.items():
        if name in {known.partition(".")[0] for known in (*space.keys, *own)}:
            raise InputError(f"estimands.{name}: parameters have that name. Use another.")
        for term in (term for term in asked.contrast or () if term not in own):
            raise InputError(unknown_name(term, own, f"estimands.{name}.contrast"))
