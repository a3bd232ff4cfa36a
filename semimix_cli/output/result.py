"""The fit file. `None` is a value that is infinite, not defined or not asked for."""

from typing import Any, Literal

from semimix_cli import __version__
from semimix_cli.data.provenance import Provenance
from semimix_cli.records import LimitKind, Notice, Record, Status, Ties

SCHEMA_VERSION = 1

Interval = tuple[float | None, float | None]
Reason = Literal[
    "clusters",
    "sampling_weights",
    "recurrent_events",
    "dependent_answers",
    "dependent_measurements",
]
# Found by the checks, and never a reason for shorter intervals.
DEPENDENCE: tuple[Reason, ...] = ("dependent_answers", "dependent_measurements")


Absence = Literal["outside follow-up", "not reached"]


class Parameter(Record):
    estimate: float | None
    se: float | None = None
    wald_ci: Interval | None = None
    lr_ci: Interval | None = None
    lr_limits: tuple[LimitKind, LimitKind] | None = None
    lr_scale: float | None = None  # what its LR statistic is divided by, if anything
    bootstrap_ci: Interval | None = None
    calibrated_ci: Interval | None = None
    calibrated_limits: tuple[LimitKind, LimitKind] | None = None
    p_value: float | None = None
    fixed: bool = False
    infinite: Literal["+", "-"] | None = None
    on_constraint: bool = False
    part: str = ""  # an outcome's section, membership or estimands
    meaning: str | None = None  # of an estimand, in words
    absent: Absence | None = None  # why an estimand has no estimate


class Ratio(Record):
    """The exponential of a coefficient, or of a contrast between two classes."""

    kind: str  # such as hazard ratio or odds ratio
    estimate: float | None
    wald_ci: Interval | None = None
    lr_ci: Interval | None = None


class Covariance(Record):
    names: list[str]
    matrix: list[list[float | None]]


class Baseline(Record):
    """A cumulative hazard or odds: class 1's, or a class's own."""

    kind: Literal["cumulative_hazard", "odds"]
    shape: Literal["step", "linear"]
    cause: str | None = None
    stratum: str | None = None
    latent_class: int | None = None
    at: dict[str, float] = {}  # the covariates' values; those not named are zero
    time: list[float]
    value: list[float | None]


class Classes(Record):
    names: list[str] = []  # only where classes have a fixed meaning
    shares: list[float]  # mean posterior probability
    sizes: list[float]  # subjects whose most probable class this is
    entropy: float | None  # 1 is certain membership, 0 is none
    mean_posteriors: list[list[float | None]]  # a row for each assigned class

    @property
    def entropy_notes(self) -> list[str]:
        if self.entropy is None:
            return []
        return [f"Entropy {self.entropy:.3f} (1 is certain membership, 0 is none)."]


class Criteria(Record):
    n_parameters: float
    aic: float
    bic: float
    sabic: float
    icl: float


class Convergence(Record):
    algorithm: str
    iterations: int
    newton_decrement: float | None
    starts_tried: int
    starts_at_best: int
    screened_on: int | None = None  # the subsample's size, when starts were compared on one
    nodes: int | None = None  # of the quadrature, for each random effect
    classes_supported: int | None = None  # when the classes asked for are too many

    @property
    def starts_clause(self) -> str:
        """To end a sentence about the search; empty if it had one start."""
        if self.starts_tried == 1:
            return ""
        return f"; {self.starts_at_best} of {self.starts_tried} starts reached the best"


class Smooth(Record):
    """A smooth term on the logit scale, centred over the data, with its pointwise band."""

    edf: float
    penalty_weight: float
    x: list[float]
    estimate: list[float]
    lower: list[float | None]
    upper: list[float | None]


class ChiSquare(Record):
    statistic: float | None
    df: int
    p_value: float | None


class CheckResult(Record):
    """A family of tests on the residuals."""

    title: str
    n_tests: int  # that the data allowed
    p_value: float | None  # the smallest, after Holm's adjustment
    flagged: list[str]  # strongest first
    borderline: list[str]


class Robust(Record):
    """Present when likelihood ratios are scaled by the sandwich variance."""

    reasons: list[Reason]  # empty when only the spec asks for it
    few_clusters: int | None  # their number, when intervals and tests allow for its being small
    # The least and the most that an effect's robust standard error is of its model-based one.
    se_ratios: tuple[float, float] | None


class Concordance(Record):
    estimate: float | None


class Origin(Record):
    """The spec file that a fit came from."""

    path: str  # as typed
    absolute_path: str
    sha256: str
    overrides: list[str]


class FitResult(Record):
    schema_version: int = SCHEMA_VERSION
    model: str
    status: Status
    loglik: float | None
    loglik_kind: Literal["full", "partial", "penalised", "piecewise"]
    n_subjects: int
    n_events: int | None
    n_classes: int
    level: float
    se_method: str
    robust: Robust | None = None
    ties: Ties | None = None
    random: Literal["none"] | list[str] | None = None  # the terms with random effects
    marker_effects: dict[str, list[str]] | None = None  # the same for each marker
    association: Literal["classes", "shared", "current"] | None = None  # where there are any
    parameters: dict[str, Parameter]
    ratios: dict[str, Ratio] = {}  # by parameter name, or as `class 2 vs 1`
    warnings: list[Notice] = []
    criteria: Criteria | None = None
    classes: Classes | None = None
    convergence: Convergence
    checks: dict[str, CheckResult] | None = None  # None in a fit that was made without them
    proportional_hazards: dict[str, ChiSquare] | None = None  # by parameter name, and `global`
    concordance: Concordance | None = None
    smooths: dict[str, Smooth] = {}
    covariance: Covariance | None = None
    data: Provenance
    origin: Origin
    spec: dict[str, Any]
    seed: int
    versions: dict[str, str]
    baseline: list[Baseline] = []
    state: dict[str, Any]  # what later commands resume from; not for other programs

    def reusable_limits(self, name: str) -> tuple[Interval, tuple[LimitKind, LimitKind]] | None:
        """A saved LR interval, unless another version found it, whose search may have differed."""
        saved = self.parameters[name]
        if self.versions["semimix"] == __version__ and saved.lr_ci and saved.lr_limits:
            return saved.lr_ci, saved.lr_limits
        return None
