"""The keys that every spec has. Which of them go together is settled in `rules`."""

from collections.abc import Mapping
from itertools import chain
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from semimix_cli import limits
from semimix_cli.spec.estimands import EstimandSpec
from semimix_cli.spec.outcome import FollowUpSection, OutcomeSection, SamplingKeys, VisitsSection
from semimix_cli.spec.section import (
    NAMES_OR_OPTIONS,
    ONE_OR_MORE,
    Name,
    Names,
    Section,
    Terms,
    Values,
    as_list,
    key,
)
from semimix_cli.spec.simulation import SUBJECTS_FILE, SimulateSpec
from semimix_cli.terms.term import Term, columns_in

VarianceMethod = Literal["observed", "score", "plugin", "curvature", "sandwich", "bootstrap"]


def _as_profile(value: Any) -> Any:
    return value if value in ("effects", "all", "none") else as_list(value)


class MembershipSpec(Section):
    covariates: Terms = key([], "Covariates of class membership, or of being susceptible.")


class CategoricalSpec(Section):
    reference: Name | None = key(None, "The level that the others are compared with.")
    levels: Names | None = key(None, "Every level, in order; any other value is an error.")


class FitSpec(Section):
    algorithm: Literal["newton", "em"] = key("newton", "EM then Newton steps, or EM alone.")
    starts: int = key(10, "Starting points tried for a mixture.", ge=1, le=limits.STARTS)
    seed: int = key(1, "Seed of all random work.", ge=0, lt=2**63)
    fixed: dict[Name, float] = key({}, "Parameters held at these values.")
    start: dict[Name, float] = key({}, "Starting values.")
    max_iterations: int | None = key(None, "Iterations allowed for one start.", ge=1, le=10**9)


class InferenceSpec(Section):
    level: float = key(0.95, "Confidence level, such as 0.95.", gt=0, lt=1)
    se: VarianceMethod | None = key(None, "Standard errors; the default depends on the model.")
    profile: Annotated[
        Literal["effects", "all", "none"] | list[str], BeforeValidator(_as_profile), ONE_OR_MORE
    ] = key("effects", "Likelihood-ratio intervals: effects, all, none, or a list of names.")
    resamples: int = key(1000, "Bootstrap resamples.", ge=2, le=limits.RESAMPLES)


def _data_or_plan(schema: dict[str, Any]) -> None:
    schema["required"].remove("data")
    schema["anyOf"] = [{"required": ["data"]}, {"required": ["simulate"]}]


class Spec(Section):
    """The registry of outcomes adds their sections to these keys."""

    model_config = ConfigDict(json_schema_extra=_data_or_plan)
    models: ClassVar[Mapping[str, tuple[type[OutcomeSection], ...]]]  # the sections of each

    model: str = key(..., "The model to fit.")
    classes: int = key(1, "Number of latent classes.", ge=1, le=limits.CLASSES)
    data: Name = key(..., "The table of subjects, relative to the spec; - is standard input.")
    sheet: Name | None = key(None, "The sheet to read, when `data` is a workbook.")
    where: dict[Name, Values] = key({}, "Use only the rows of `data` that hold these values.")
    id: Name | None = key(None, "Column that identifies a subject, in every table.")
    categorical: Annotated[dict[Name, CategoricalSpec], *NAMES_OR_OPTIONS] = key(
        {}, "Covariates to code as categories. Columns of words need no entry."
    )
    numeric: Names = key([], "Covariates in which a value such as 9 or 999 is a real number.")
    missing: Values = key([], "Values that mean missing, besides empty, NA, NaN and '.'.")
    decimal: Literal["point", "comma"] | None = key(
        None, "The decimal mark, for files in which it is ambiguous."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = key(
        None, "The order of day, month and year, for dates in which it is ambiguous."
    )
    membership: MembershipSpec | None = key(None, "What predicts a subject's class.")
    estimands: dict[Name, EstimandSpec] = key({}, "What to report besides the parameters, by name.")
    fit: FitSpec = Field(default_factory=FitSpec, description="How the maximum is found.")
    inference: InferenceSpec = Field(
        default_factory=InferenceSpec, description="Standard errors and intervals."
    )
    simulate: SimulateSpec | None = key(None, "True values and a design, for simulate and study.")

    @model_validator(mode="before")
    @classmethod
    def _a_plan_needs_no_data(cls, keys: Any) -> Any:
        is_plan = isinstance(keys, dict) and keys.get("simulate")
        return {"data": SUBJECTS_FILE} | keys if is_plan else keys

    @property
    def outcomes(self) -> list[OutcomeSection]:
        return [value for value in vars(self).values() if isinstance(value, OutcomeSection)]

    def of[Kind](self, kind: type[Kind]) -> Kind:
        return next(section for section in self.outcomes if isinstance(section, kind))

    @property
    def follow_up(self) -> FollowUpSection | None:
        return next((s for s in self.outcomes if isinstance(s, FollowUpSection)), None)

    @property
    def visits(self) -> list[VisitsSection]:
        return [section for section in self.outcomes if isinstance(section, VisitsSection)]

    @property
    def sampling(self) -> SamplingKeys:
        stated = (section for section in self.outcomes if isinstance(section, SamplingKeys))
        return next(stated, None) or SamplingKeys.model_construct()

    @property
    def may_have_effects(self) -> bool:
        return any(section.may_have_effects for section in self.visits)

    @property
    def has_trait(self) -> bool:
        return any(section.has_trait for section in self.visits)

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.follow_up.class_names(self) if self.follow_up else ()

    @property
    def takes_episodes(self) -> bool:
        return self.follow_up is not None and self.follow_up.takes_episodes(self)

    @property
    def membership_terms(self) -> list[Term]:
        return self.membership.covariates if self.membership else []

    @property
    def subject_terms(self) -> list[Term]:
        """Every term that takes one value on a row of subjects."""
        sections = (section for section in self.outcomes if section not in self.visits)
        terms = [term for section in sections for term in section.terms] + self.membership_terms
        if self.follow_up and self.follow_up.follows_visits:
            for section in self.visits:
                columns = columns_in(chain(*section.moving_terms))
                terms += [
                    Term.of_column(column) for column in columns if column != section.time_name
                ]

        return terms

    @property
    def terms(self) -> list[Term]:
        return self.subject_terms + [term for section in self.visits for term in section.terms]

    @property
    def smooth_terms(self) -> list[Term]:
        return [term for section in self.outcomes for term in section.smooth_terms]

    @property
    def paths(self) -> dict[str, str]:
        """Of the tables, by the key that names each."""
        return {"data": self.data} | {f"{s.name}.data": s.data for s in self.visits if s.data}

    def setting(self, values: Mapping[str, Any]) -> Self:
        """A copy with keys such as `data` or `items.data` changed, and not checked again."""
        changed: dict[str, Any] = {}
        for path, value in values.items():
            name, _, inner = path.partition(".")
            section = changed.get(name, getattr(self, name))
            changed[name] = section.model_copy(update={inner: value}) if inner else value
        return self.model_copy(update=changed)
