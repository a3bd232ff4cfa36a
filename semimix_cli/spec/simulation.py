"""The `simulate` section: the true values and the design of a study that has not been run."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from semimix_cli import limits
from semimix_cli.spec.section import Name, Section, key, with_forms

SUBJECTS_FILE = "subjects.csv"  # what `simulate` writes, and so the `data` of a plan

Positive = Annotated[float, Field(gt=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Times = Annotated[list[Annotated[float, Field(ge=0)]], Field(min_length=1)]


class DistributionSpec(Section):
    constant: float | None = key(None, "One value for everybody.")
    uniform: Pair | None = key(None, "[lowest, highest].")
    exponential: Positive | None = key(None, "The mean.")
    lognormal: Pair | None = key(None, "[mean, standard deviation] of the logarithm.")


class CovariateSpec(DistributionSpec):
    normal: Pair | None = key(None, "[mean, standard deviation].")
    bernoulli: Probability | None = key(None, "The chance of 1 rather than 0.")
    levels: dict[Name, Positive] | None = key(
        None, "Categories with their relative sizes, as {control: 1, treated: 2}."
    )
    per: Literal["subject", "cluster", "visit"] = key("subject", "What gets a value of its own.")


class BaselineSpec(Section):
    median: Positive = key(..., "The median time to the event, with every covariate at zero.")
    shape: Positive = key(1.0, "The Weibull shape: above 1 the hazard rises with time.")
    cause: Name | None = key(None, "The cause that this applies to; left out, every cause.")
    stratum: Name | None = key(None, "The stratum that this applies to; left out, every one.")
    latent_class: int | None = key(None, "The class, under class_effect separate.", ge=1)


class VisitsSpec(Section):
    times: Times = key([0.0], "When the questionnaire is due, counted from entry.")
    missed: float = key(0.0, "The chance that a visit is missed.", ge=0, lt=1)
    unanswered: float = key(0.0, "The chance that an item is left empty.", ge=0, lt=1)


class InspectionsSpec(Section):
    times: Times = key(..., "When inspections are due.")
    jitter: float = key(0.0, "Each is up to this much early or late.", ge=0)
    missed: float = key(0.0, "The chance that one is missed.", ge=0, lt=1)


class ClustersSpec(Section):
    size: int = key(..., "Subjects in a cluster.", ge=1)
    correlation: float = key(0.0, "Of the normal scores behind classes and times.", ge=0, lt=1)


class ShapeSpec(Section):
    form: Literal["line", "hump", "wave", "plateau"] = key(..., "line, hump, wave or plateau.")
    over: Pair = key(..., "[from, to]: the range that the form spans; it is flat outside.")
    height: float = key(1.0, "From its lowest to its highest logit; negative turns it over.")


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


class SimulateSpec(Section):
    n: int = key(..., "Subjects in a data set.", ge=2, le=limits.SIMULATED_SUBJECTS)
    values: dict[Name, float] = key({}, "The true value of each parameter, by its reported name.")
    covariates: dict[Name, CovariateSpec] = key({}, "How each column is distributed.")
    baseline: Annotated[
        list[BaselineSpec],
        BeforeValidator(_one_or_more),
        with_forms(lambda many: [many, many["items"]]),
    ] = key([], "A Weibull baseline, or a list of them by cause, stratum or class.")
    censoring: DistributionSpec | None = key(
        None, "The longest follow-up, counted from entry; for current status, the inspection time."
    )
    dropout: DistributionSpec | None = key(None, "The time at which a subject leaves early.")
    round_to: Positive | None = key(
        None, "Times are recorded in whole multiples of this: events upwards, the rest downwards."
    )
    entry: DistributionSpec | None = key(None, "The time of delayed entry.")
    visits: VisitsSpec | None = key(None, "When the items are asked; left out, once at entry.")
    inspections: InspectionsSpec | None = key(None, "What brackets an interval-censored event.")
    clusters: ClustersSpec | None = key(None, "Groups of subjects that resemble each other.")
    smooths: dict[Name, ShapeSpec] = key({}, "The true shape of each smooth term.")
