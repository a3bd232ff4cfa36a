"""The keys of a spec. Which of them go together is settled in `rules`."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from semimix_cli.records import Ties
from semimix_cli.spec import limits
from semimix_cli.spec.section import SCALAR, Label, Name, Section, key, with_forms
from semimix_cli.spec.simulation import SUBJECTS_FILE, SimulateSpec

ModelName = Literal[
    "joint", "cox", "proportional_odds", "cure", "partly_linear_logistic", "stereotype"
]
VarianceMethod = Literal["observed", "score", "plugin", "curvature", "sandwich", "bootstrap"]
ClassEffect = Literal["linear", "free", "separate"]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _as_profile(value: Any) -> Any:
    return value if value in ("effects", "all", "none") else _as_list(value)


def _as_names_or_none(value: Any) -> Any:
    return value if value == "none" else _as_list(value)


def _as_categorical(value: Any) -> Any:
    """`[stage]` and `{stage: }` are short for `{stage: {}}`."""
    value = _as_list(value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {} for name in value}
    if isinstance(value, dict):
        return {name: {} if options is None else options for name, options in value.items()}
    return value


def _categorical_forms(full: Any) -> list[Any]:
    options = {"anyOf": [full["additionalProperties"], {"type": "null"}]}
    return [{"type": "object", "additionalProperties": options}, *_SCALARS]


def _tidy_terms(terms: list[str]) -> list[str]:
    return [":".join(column.strip() for column in term.split(":")) for term in terms]


_SCALARS = [SCALAR, {"type": "array", "items": SCALAR}]
_ONE_OR_MORE = WithJsonSchema({"anyOf": _SCALARS})

Labels = Annotated[list[Label], BeforeValidator(_as_list), _ONE_OR_MORE]
Names = Annotated[list[Name], BeforeValidator(_as_list), _ONE_OR_MORE]
Terms = Annotated[Names, AfterValidator(_tidy_terms)]


class SurvivalSpec(Section):
    censoring: Literal["right", "current_status", "interval"] = key(
        "right", "How the event time is observed."
    )
    time: Name | None = key(None, "Column of follow-up times, or of inspection times.")
    start_date: Name | None = key(None, "Column of dates on which follow-up starts.")
    end_date: Name | None = key(None, "Column of dates on which it ends, in place of `time`.")
    time_unit: Literal["days", "weeks", "months", "years"] | None = key(
        None, "The unit of the time between the two dates; days by default."
    )
    event: Name | None = key(None, "Column that says whether the event happened.")
    left: Name | None = key(None, "Column of the intervals' left ends.")
    right: Name | None = key(None, "Column of their right ends; empty when right-censored.")
    entry: Name | None = key(None, "Column of times at which a row comes under observation.")
    event_values: Labels | None = key(None, "The values of `event` that mean an event.")
    censored_values: Labels | None = key(None, "The values of `event` that mean none.")
    causes: Names | None = key(None, "The values of `event` that are competing causes.")
    covariates: Terms = key([], "Columns, and interactions written a:b.")
    by_class: Terms = key([], "The covariates with a coefficient per class.")
    strata: Names = key([], "Columns whose combinations each have their own baseline.")
    cluster: Name | None = key(None, "Column that groups dependent rows.")
    frequency_weights: Name | None = key(None, "Column of how many times each row stands.")
    sampling_weights: Name | None = key(None, "Column of inverse sampling probabilities.")
    ties: Ties | None = key(
        None, "Tied events. Left out: efron for one-class cox, else grouped if there are any."
    )
    cured_after: float | None = key(
        None, "For model cure: the time from which survivors count as cured.", gt=0
    )
    class_effect: ClassEffect | None = key(
        None, "linear: theta * delta0; free: a hazard ratio per class; separate: own baselines."
    )


class ScaleSpec(Section):
    columns: Names = key(..., "The items of this scale.")
    levels: Names = key(..., "Their possible answers, in order.")


class ItemsSpec(Section):
    data: Name | None = key(None, "The table of answers; left out, they are in `data`.")
    sheet: Name | None = key(None, "The sheet to read, when that table is a workbook.")
    where: dict[Name, Labels] = key({}, "Use only the answers on rows that hold these values.")
    time: Name | None = key(None, "Column of visit times or visit names.")
    date: Name | None = key(None, "Column of visit dates, counted from survival.start_date.")
    time_factor: float = key(1.0, "Units of follow-up time in one unit of visit time.", gt=0)
    time_origin: Literal["entry", "survival"] | None = key(
        None, "With survival.entry: visit times count from entry, or from the zero of survival."
    )
    columns: Names | None = key(None, "The items.")
    levels: Names | None = key(None, "Their possible answers, in order.")
    reverse: Annotated[
        Literal["none"] | list[Name], BeforeValidator(_as_names_or_none), _ONE_OR_MORE
    ] = key([], "Items worded the other way round; none insists that there are none.")
    missing: Labels = key([], "More values that mean missing, for the answers alone.")
    scales: dict[Name, ScaleSpec] | None = key(None, "Named groups of items with their levels.")
    item: Name | None = key(None, "With a row per answer: the column that names the item.")
    answer: Name | None = key(None, "With a row per answer: the column that holds it.")
    wide: dict[Name, Name] | None = key(
        None, "With a row per subject: each visit's column names, as {0: '{item}_base'}."
    )
    covariates: Terms = key([], "Columns of either table, and interactions written a:b.")
    by_class: Terms = key([], "The covariates with an effect per class.")
    random: Literal["none"] | None = key(None, "none: subjects differ by their class alone.")
    after_event: Literal["error", "drop", "keep"] = key(
        "error", "What to do with visits dated after the subject's event."
    )

    @property
    def time_name(self) -> str | None:
        """What covariates call the visit's time. In a wide table no column holds it."""
        return self.time or self.date or ("visit" if self.wide else None)

    @property
    def all_scales(self) -> dict[str, ScaleSpec]:
        """The scales; plain `columns` and `levels` are one scale with an empty name."""
        return self.scales or {"": ScaleSpec(columns=self.columns or [], levels=self.levels or [])}

    @property
    def reversed_items(self) -> list[str]:
        return [] if self.reverse == "none" else self.reverse

    @property
    def all_items(self) -> list[str]:
        return [item for scale in self.all_scales.values() for item in scale.columns]


class MembershipSpec(Section):
    covariates: Terms = key([], "Covariates of class membership, or of being susceptible.")


class ResponseSpec(Section):
    column: Name = key(..., "Column of the yes-or-no outcome.")
    event_values: Labels | None = key(None, "The values of `column` that mean yes.")
    other_values: Labels | None = key(None, "The values of `column` that mean no.")
    covariates: Terms = key([], "Columns with a linear effect, and interactions written a:b.")
    smooth: Names = key([], "Numeric columns with a smooth effect.")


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
        Literal["effects", "all", "none"] | list[str], BeforeValidator(_as_profile), _ONE_OR_MORE
    ] = key("effects", "Likelihood-ratio intervals: effects, all, none, or a list of names.")
    resamples: int = key(1000, "Bootstrap resamples.", ge=2, le=limits.RESAMPLES)


def _data_or_plan(schema: dict[str, Any]) -> None:
    schema["required"].remove("data")
    schema["anyOf"] = [{"required": ["data"]}, {"required": ["simulate"]}]


class Spec(Section):
    model_config = ConfigDict(json_schema_extra=_data_or_plan)

    model: ModelName = key(..., "The model to fit.")
    classes: int = key(1, "Number of latent classes.", ge=1, le=limits.CLASSES)
    data: Name = key(..., "The table of subjects, relative to the spec; - is standard input.")
    sheet: Name | None = key(None, "The sheet to read, when `data` is a workbook.")
    where: dict[Name, Labels] = key({}, "Use only the rows of `data` that hold these values.")
    id: Name | None = key(None, "Column that identifies a subject, in every table.")
    categorical: Annotated[
        dict[Name, CategoricalSpec],
        BeforeValidator(_as_categorical),
        with_forms(_categorical_forms),
    ] = key({}, "Covariates to code as categories. Columns of words need no entry.")
    numeric: Names = key([], "Covariates in which a value such as 9 or 999 is a real number.")
    missing: Labels = key([], "Values that mean missing, besides empty, NA, NaN and '.'.")
    decimal: Literal["point", "comma"] | None = key(
        None, "The decimal mark, for files in which it is ambiguous."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = key(
        None, "The order of day, month and year, for dates in which it is ambiguous."
    )
    survival: SurvivalSpec | None = key(None, "The time to an event.")
    items: ItemsSpec | None = key(None, "Ordinal answers.")
    membership: MembershipSpec | None = key(None, "What predicts a subject's class.")
    response: ResponseSpec | None = key(None, "The outcome of partly_linear_logistic.")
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
    def is_plain_cox(self) -> bool:
        """Whether this is the ordinary Cox model: one class, right-censored."""
        survival = self.survival
        is_right = survival is not None and survival.censoring == "right"
        return is_right and self.model == "cox" and self.classes == 1

    @property
    def takes_episodes(self) -> bool:
        """Whether a subject may have several (start, stop] rows."""
        survival = self.survival
        return bool(self.is_plain_cox and survival and survival.entry and not survival.causes)

    @property
    def class_effect(self) -> ClassEffect:
        stated = self.survival.class_effect if self.survival else None
        return stated or ("linear" if self.model == "joint" else "free")

    @property
    def subject_terms(self) -> list[str]:
        """Every term that takes one value on a row of subjects."""
        parts = (self.survival, self.membership, self.response)
        terms = [term for part in parts if part for term in part.covariates]
        return terms + (self.response.smooth if self.response else [])
