"""The studies behind docs/validation.md. Each is one `semimix study` of a spec in specs/."""

from dataclasses import dataclass, replace
from pathlib import Path

SPECS = Path(__file__).parent / "specs"
SMALL, MODERATE = 200, 1000


@dataclass(frozen=True)
class Row:
    table: str
    spec: str
    parameters: tuple[str, ...]
    n: int = MODERATE
    variances: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    draws: int = 2000
    resamples: int | None = None
    variant: str = ""  # what `settings` change, in a few words
    settings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        suffix = self.table if self.resamples else self.variant.replace(" ", "-")
        return f"{self.spec}-{self.n}" + (f"-{suffix}" if suffix else "")

    @property
    def path(self) -> Path:
        return SPECS / f"{self.spec}.yaml"


# The default method comes first.
_ANY = ("observed", "score", "sandwich", "curvature")
_INSPECTED = ("curvature", "observed", "score", "sandwich")
_COX_HAZARD = (*_ANY, "plugin")
_ARM, _X = "beta.arm.treated", "beta.x"
_MODELS = {
    "cox": ((_X,), _COX_HAZARD),
    "odds": ((_X,), _ANY),
    "status_cox": ((_X,), _INSPECTED),
    "status_odds": ((_X,), _INSPECTED),
    "interval_cox": ((_X,), _INSPECTED),
    "interval_odds": ((_X,), _INSPECTED),
    "logistic": ((_X,), _ANY),
    "cure": ((_X, "incidence.arm.treated"), _COX_HAZARD),
    "stereotype": (("effect.x",), _ANY),
    "stereotype_classes": (("theta.2",), _ANY),
    "mixture_cox": ((_ARM,), _COX_HAZARD),
    "mixture_odds": ((_ARM,), _ANY),
    "joint_separated": (("delta0",), _COX_HAZARD),
    "joint_overlapping": (("delta0",), _COX_HAZARD),
}
_EXTENSIONS = {
    "joint_scales": ("loading.second",),
    "joint_item_covariates": ("effect.visit:arm.treated",),
    "joint_trajectories": ("effect.2.visit",),
    "joint_membership": ("membership.2.x",),
    "joint_free": ("log_hr.2",),
    "joint_separate": ("delta1.arm.treated", "pi.1"),
    "joint_by_class": ("delta1.1.arm.treated",),
    "joint_strata": ("delta0",),
    "joint_entry": ("delta0", "pi.1"),
    "joint_causes": ("delta0.death", "delta0.relapse"),
}
_ASSOCIATIONS = {
    "joint_shared": ("delta0", "association.trait.visit", "delta1.arm.treated"),
    "joint_current": ("delta0", "delta1.arm.treated"),
}
_MARKERS = {
    "marker_shared": ("association.y.intercept", "association.y.visit"),
    "marker_current": ("association.y",),
    "marker_classes": ("log_hr.2",),
    "growth": ("mean.y.2.visit",),
}
_TIMES = ("estimands.alive={survival: 2, by: arm}", "estimands.rmst={restricted_mean: 2, by: arm}")
_GAINS = ("alive.treated.difference", "rmst.treated.difference")
_MEDIAN, _SCORE = (
    "estimands.median={quantile: 0.5, by: arm}",
    "estimands.score={mean: items, at: 2, by: arm}",
)
_ESTIMANDS = [
    (
        "cox",
        (*_GAINS, "alive.treated", "median.treated", "median.treated.difference"),
        2000,
        (*_TIMES, _MEDIAN),
    ),
    ("cure", _GAINS, 2000, _TIMES),
    ("joint_shared", (*_GAINS, "score.treated.difference"), 600, (*_TIMES, _SCORE)),
]
_UNSEEN = tuple(
    f"survival.{key}" for key in ("censoring=interval", "left=l", "right=r", "time=", "event=")
)
_SEEN = "simulate.inspections={{times: {}, jitter: 0.2, missed: 0.2}}"
_INSPECTIONS = {
    "joint_entry": (("delta0", "delta1.arm.treated"), _SEEN.format([1, 2, 3, 4, 5])),
    "mixture_cox": ((_ARM,), _SEEN.format([0.5, 1, 2, 3, 4, 5])),
    "cure": ((_X, "incidence.arm.treated"), _SEEN.format([0.5, 1, 1.5, 2, 3, 4, 6, 8])),
}
_LONGEST_FOLLOW_UP = {"joint_separated": 6, "odds": 6, "mixture_cox": 6, "cure": 10}
_TIED_PARAMETERS = {"mixture_cox": (_ARM, "beta.1.x")}
_RESAMPLED = Row("calibrated", "", (_X,), SMALL, draws=500, resamples=100)

ROWS = [
    *(
        Row("models", spec, parameters, n, variances)
        for spec, (parameters, variances) in _MODELS.items()
        for n in (SMALL, MODERATE)
    ),
    # The bias with current-status data fades slowly; this row shows how.
    Row("models", "status_odds", (_X,), 5000, _INSPECTED),
    *(Row("extensions", spec, parameters) for spec, parameters in _EXTENSIONS.items()),
    *(
        Row("random", spec, parameters, n, draws=600)
        for spec, parameters in _ASSOCIATIONS.items()
        for n in (300, MODERATE)
    ),
    *(
        Row("markers", spec, parameters, n, draws=600)
        for spec, parameters in _MARKERS.items()
        for n in (300, MODERATE)
    ),
    *(
        Row("estimands", spec, parameters, 300, draws=draws, variant="estimands", settings=asked)
        for spec, parameters, draws, asked in _ESTIMANDS
    ),
    *(
        Row(
            "intervals", spec, parameters, draws=600, variant="intervals", settings=(*_UNSEEN, seen)
        )
        for spec, (parameters, seen) in _INSPECTIONS.items()
    ),
    *(
        Row(
            "ties",
            spec,
            _TIED_PARAMETERS.get(spec, _MODELS[spec][0]),
            variant=f"{periods} periods",
            settings=(f"simulate.round_to={longest / periods}",),
        )
        for spec, longest in _LONGEST_FOLLOW_UP.items()
        for periods in (10, 40)
    ),
    Row("clusters", "joint_clusters", ("delta0", "delta1.arm.treated"), variant="250 clusters"),
    *(
        Row(
            "clusters",
            "cox_clusters",
            (_ARM,),
            variant=f"{MODERATE // size} clusters",
            settings=(f"simulate.clusters.size={size}",),
        )
        for size in (5, 10, 20, 50, 100)
    ),
    *(
        replace(
            _RESAMPLED, spec=spec, parameters=_MODELS[spec][0], methods=("profile", "calibrated")
        )
        for spec in ("status_cox", "status_odds", "interval_cox", "joint_overlapping")
    ),
    *(
        replace(
            _RESAMPLED,
            table="bootstrap",
            spec=spec,
            parameters=parameters,
            variances=(variances[0], "bootstrap"),
            # Many of its resamples run to infinity, which takes ten times as long.
            draws=200 if spec == "joint_overlapping" else _RESAMPLED.draws,
        )
        for spec, (parameters, variances) in _MODELS.items()
    ),
]
