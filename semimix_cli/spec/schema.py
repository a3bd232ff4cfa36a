"""The keys of a spec."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ModelName = Literal[
    "joint", "cox", "proportional_odds", "cure", "partly_linear_logistic", "stereotype"
]
VarianceMethod = Literal["observed", "score", "plugin", "curvature", "sandwich", "bootstrap"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SurvivalSpec(Section):
    censoring: Literal["right", "current_status", "interval"] = "right"
    time: str | None = None
    event: str | None = None
    left: str | None = None
    right: str | None = None
    entry: str | None = None
    event_values: list[str] | None = None
    censored_values: list[str] | None = None
    causes: list[str] | None = None
    covariates: list[str] = []
    by_class: list[str] = []
    strata: list[str] = []
    cluster: str | None = None
    frequency_weights: str | None = None
    sampling_weights: str | None = None
    ties: Literal["efron", "breslow"] | None = None
    class_effect: Literal["linear", "free", "separate"] | None = None


class ScaleSpec(Section):
    columns: list[str]
    levels: list[str]


class ItemsSpec(Section):
    data: str | None = None
    time: str | None = None
    columns: list[str] | None = None
    levels: list[str] | None = None
    scales: dict[str, ScaleSpec] | None = None
    covariates: list[str] = []
    by_class: list[str] = []
    after_event: Literal["error", "drop", "keep"] = "error"


class MembershipSpec(Section):
    covariates: list[str] = []


class ResponseSpec(Section):
    column: str
    covariates: list[str] = []
    smooth: list[str] = []


class CategoricalSpec(Section):
    reference: str | None = None


class FitSpec(Section):
    algorithm: Literal["newton", "em"] = "newton"
    starts: int = 10
    seed: int = 1
    fixed: dict[str, float] = {}
    start: dict[str, float] = {}
    max_iterations: int | None = None


class InferenceSpec(Section):
    level: float = 0.95
    se: VarianceMethod | None = None
    profile: Literal["effects", "all", "none"] | list[str] = "effects"
    resamples: int = 1000


class Spec(Section):
    model: ModelName
    classes: int = 1
    data: str
    id: str | None = None
    categorical: dict[str, CategoricalSpec] = {}
    missing: list[str] = []
    survival: SurvivalSpec | None = None
    items: ItemsSpec | None = None
    membership: MembershipSpec | None = None
    response: ResponseSpec | None = None
    fit: FitSpec = FitSpec()
    inference: InferenceSpec = InferenceSpec()
