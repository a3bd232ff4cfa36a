"""A study for every model and extension. Each is fitted once, when first asked for."""

from functools import cache

from studies import (
    MOOD,
    PAIN,
    draw,
    entering_before_intervals,
    inspected,
    joint_study,
    logistic_study,
    stereotype_study,
    survival_study,
    with_exact_times,
)

PLAIN, TIED, ODDS = draw(150), draw(150, decimals=1), draw(150, odds=True, decimals=2)
CURED = draw(250, cured=True, follow_up=12, decimals=2)
TWO = draw(200, shares=(0.6, 0.4), decimals=2)
THREE = draw(250, shares=(0.3, 0.4, 0.3), gap=3.5, decimals=2)
CROSSED = draw(300, shares=(0.7, 0.3), slopes=[2.5, -2.5], decimals=2)
CROSSED_ODDS = draw(300, shares=(0.7, 0.3), slopes=[4, -4], odds=True, decimals=2)

# In whole years. In some strata of the first, everybody who is left fails in the last.
COARSE = draw(150, decimals=0, follow_up=12)
TWO_COARSE = draw(200, shares=(0.6, 0.4), decimals=0, follow_up=3)

SCALES = {"scales": {"mood": MOOD, "pain": PAIN}}
COPIES, STRATA, ENTRY = {"frequency_weights": "copies"}, {"strata": ["site"]}, {"entry": "entry"}
SAMPLED, BY_AGE = {"sampling_weights": "weight"}, {"covariates": ["age"]}
SLOPES = {"classes": 2, "by_class": ["x"]}
SEPARATE = {"class_effect": "separate"}
BRESLOW, GROUPED = {"ties": "breslow"}, {"ties": "grouped"}
PERIODS = {"time_varying": {"arm": [0.5], "x": [0.3, 1]}}
BENDING = {"time_varying": {"x": {"spline": [0.2, 0.6, 1.5]}}}
PO = "proportional_odds"

_SMALL = {
    "cox_efron": survival_study("cox", TIED),
    "cox_breslow": survival_study("cox", TIED, ties="breslow", **STRATA, **SAMPLED),
    "cox_strata_entry_copies": survival_study("cox", TIED, **STRATA, **ENTRY, **COPIES),
    "cox_sampled": survival_study("cox", TIED, cluster="ward", **SAMPLED),
    "cox_causes": survival_study("cox", TIED, "causes", **STRATA, **ENTRY, **COPIES),
    "cox_causes_breslow": survival_study("cox", TIED, "causes", **BRESLOW, **STRATA, **ENTRY),
    "cox_grouped": survival_study("cox", COARSE, **GROUPED, **STRATA, **COPIES),
    "cox_causes_grouped": survival_study("cox", TIED, "causes", **GROUPED, **ENTRY, **SAMPLED),
    "cox_periods": survival_study("cox", TIED, **PERIODS, **STRATA, **ENTRY, **COPIES),
    "cox_causes_periods": survival_study("cox", TIED, "causes", **PERIODS, cluster="ward"),
    "cox_spline_of_time": survival_study(
        "cox", draw(150, decimals=1, follow_up=2), **BENDING, **ENTRY
    ),
    "odds": survival_study(PO, ODDS),
    "odds_breslow": survival_study(PO, ODDS, **BRESLOW),
    "odds_coarse": survival_study(PO, COARSE, **STRATA),
    "odds_strata_entry_copies": survival_study(PO, ODDS, **STRATA, **ENTRY, **COPIES),
    "status_hazards": survival_study("cox", PLAIN, "current_status"),
    "status_odds_strata_copies": survival_study(PO, ODDS, "current_status", **STRATA, **COPIES),
    "interval_hazards_strata_copies": survival_study("cox", TIED, "interval", **STRATA, **COPIES),
    "interval_hazards_exact": survival_study("cox", with_exact_times(PLAIN), "interval"),
    "interval_odds_exact_sampled": survival_study(
        PO, with_exact_times(ODDS), "interval", **SAMPLED
    ),
    "logistic": logistic_study(draw(300), smooth=["dose", "age"]),
    "cure": survival_study("cure", CURED).setting(membership={"covariates": ["arm", "x"]}),
    "cure_strata_copies": survival_study("cure", CURED, **STRATA, **COPIES),
    "cure_breslow": survival_study("cure", CURED, **BRESLOW),
    "stereotype": stereotype_study(TWO, covariates=["age", "month"]),
    "stereotype_classes": stereotype_study(THREE, classes=3),
    "stereotype_trajectories": stereotype_study(
        TWO, classes=2, covariates=["month", "x"], by_class=["month"], **SCALES
    ).setting(membership=BY_AGE),
    "mixture": survival_study("cox", CROSSED, **SLOPES),
    "mixture_membership_entry": survival_study("cox", CROSSED, **SLOPES, **ENTRY, **COPIES).setting(
        membership=BY_AGE
    ),
    "mixture_separate": survival_study("cox", CROSSED, **SLOPES, **SEPARATE, **COPIES),
    "mixture_odds_strata": survival_study(PO, CROSSED_ODDS, **SLOPES, **STRATA),
    "mixture_odds_separate_entry": survival_study(PO, CROSSED_ODDS, **SLOPES, **SEPARATE, **ENTRY),
    "joint": joint_study(THREE, classes=3),
    "joint_scales": joint_study(TWO, items=SCALES | {"covariates": ["month", "arm"]}, **COPIES),
    "joint_continuous": joint_study(
        TWO, items={"covariates": ["day", "x"], "by_class": ["day"]}, by_class=["arm"]
    ),
    "joint_free_strata_clusters": joint_study(
        THREE, classes=3, class_effect="free", by_class=["arm"], cluster="ward", **STRATA
    ).setting(membership=BY_AGE),
    "joint_separate_strata_entry": joint_study(TWO, **SEPARATE, **STRATA, **ENTRY),
    "joint_entry_sampled": joint_study(TWO, **ENTRY, **SAMPLED).setting(membership=BY_AGE),
    "joint_causes_entry_strata": joint_study(TWO, "causes", **ENTRY, **STRATA, **COPIES),
    "joint_causes_separate": joint_study(TWO, "causes", **SEPARATE),
    "joint_causes_breslow": joint_study(TWO, "causes", **BRESLOW, **ENTRY),
    "joint_separate_breslow": joint_study(TWO, **SEPARATE, **BRESLOW, **ENTRY),
    "joint_interval": joint_study(with_exact_times(TWO), "interval", **STRATA, **COPIES),
    "joint_interval_entry": joint_study(entering_before_intervals(TWO), "interval", **ENTRY),
    "joint_interval_separate": joint_study(TWO, "interval", **SEPARATE),
    "joint_status": joint_study(TWO, "current_status", class_effect="free"),
    "mixture_odds_interval": survival_study(PO, CROSSED_ODDS, "interval", **SLOPES),
    "cox_interval_entry": survival_study(
        "cox", entering_before_intervals(PLAIN), "interval", **ENTRY, **SAMPLED
    ),
    "cure_interval_entry": survival_study(
        "cure", entering_before_intervals(inspected(CURED, 0.5)), "interval", **ENTRY
    ),
    "joint_periods": joint_study(TWO, "causes", **PERIODS, **ENTRY, **BRESLOW),
    "joint_spline_of_time": joint_study(TWO, **BENDING, **STRATA, **BRESLOW),
    "joint_coarse": joint_study(TWO_COARSE, **STRATA),
    "joint_causes_coarse": joint_study(TWO_COARSE, "causes"),
}
# Enough event times for conjugate gradients, or enough subjects for several chunks.
_LARGE = {
    "interval_iterative": lambda: survival_study(
        "cox", with_exact_times(draw(1200), 0.6), "interval"
    ),
    "joint_iterative": lambda: joint_study(draw(800, shares=(0.6, 0.4)), "causes", **ENTRY),
    "joint_chunks": lambda: joint_study(
        draw(13_000, shares=(0.6, 0.4), decimals=2, n_visits=2), **STRATA, **ENTRY
    ),
    "joint_continuous_chunks": lambda: joint_study(
        draw(1500, shares=(0.6, 0.4), n_visits=12), items={"covariates": ["day"]}
    ),
}

# The outcome of each that also passes a contract of its own, at any number of classes.
ALONE = {
    "logistic": "response",
    "stereotype_classes": "items",
    "joint_scales": "items",
    "joint_continuous": "items",
    "odds_strata_entry_copies": "survival",
    "joint_causes_entry_strata": "survival",
    "joint_iterative": "survival",
    "mixture": "survival",
    "mixture_odds_separate_entry": "survival",
    "joint_causes_separate": "survival",
    "joint_separate_breslow": "survival",
    "joint_interval_entry": "survival",
    "mixture_odds_interval": "survival",
}

SMALL, LARGE = list(_SMALL), list(_LARGE)
EVERY = SMALL + LARGE
VARYING = [name for name, s in _SMALL.items() if "time_varying" in s.keys.get("survival", {})]
LATENT = [name for name, s in _SMALL.items() if s.spec.classes > 1 or s.spec.model == "cure"]


@cache
def study_of(name):
    study = _SMALL[name] if name in _SMALL else _LARGE[name]()
    return study.setting(fit={"starts": 3})
