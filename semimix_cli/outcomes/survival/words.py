"""What is said of a survival model in words."""

from collections.abc import Iterator

from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import in_words
from semimix_cli.words import counted, in_prose

_CENSORING = {
    "right": "right-censored",
    "current_status": "current-status",
    "interval": "interval-censored",
}
_CLASS_EFFECTS = {
    "linear": "A class shifts the {0} in proportion to its trait, theta, with slope delta0.",
    "free": "Each class has its own shift of the {0}.",
    "separate": "Each class has its own baseline, linear between quantiles of the event times.",
    "immune": "Only the susceptible can have the event, and none of them outlives the last one.",
    "none": "",
}

_ASSOCIATIONS = {
    "classes": "The hazard does not depend on the random effects.",
    "shared": "The log hazard is linear in the subject's random effects.",
    "current": "The log hazard is linear in the subject's current {}.",
}
MEANINGS = {
    "association": "the log hazard ratio for one unit of a random effect or a marker",
    "delta0": "the log hazard ratio for one unit of the trait",
    "delta1": "a covariate's log hazard ratio",
    "beta": "the logarithm of a covariate's ratio",
    "log_hr": "the logarithm of a class's ratio against class 1",
}


def words(plan: SurvivalPlan, spec: Spec) -> Iterator[str]:
    covariates = f" in {in_words(plan.covariates)}" if plan.covariates else ""
    baseline = ", with a nonparametric baseline"
    if plan.pieces:
        baseline = "" if plan.class_effect == "separate" else ", with a piecewise linear baseline"
    strata = f" for each of {len(plan.strata):,} strata" if plan.strata and baseline else ""
    yield (
        f"The {_CENSORING[plan.censoring]} event times follow a proportional-{plan.link} "
        f"model{covariates}{baseline}{strata}."
    )
    for timing in plan.timings:
        how = "is a natural cubic spline of time with knots" if timing.is_spline else "changes"
        yield f"The effect of {timing.term} {how} at {in_prose([f'{t:g}' for t in timing.times])}."
    if plan.causes:
        yield f"The causes {in_prose(plan.causes)} compete, each with its own baseline and effects."
    yield _CLASS_EFFECTS[plan.class_effect].format(
        "log hazard" if plan.link == "hazards" else "log odds"
    )
    if plan.series:
        yield _ASSOCIATIONS[plan.association].format(in_prose([s.name for s in plan.series]))
    if plan.faint:
        yield f"The data could not estimate {in_prose(plan.faint)}, which was held at zero."
    if plan.ties == "grouped":
        yield "Times are taken as grouped: an event lies in the period that ends at its time."
    elif plan.censoring == "right" and not plan.pieces:
        yield f"Tied times are handled by {plan.ties.capitalize()}'s method."
    if plan.plateau and len(starts := set(plan.plateau.starts)) == 1:
        yield f"Subjects who are free of the event at time {starts.pop():g} count as cured."
    if entry := spec.of(SurvivalSpec).entry:
        yield f"Entry is delayed until the time in {entry}."


def notices(plan: SurvivalPlan) -> Iterator[Notice]:
    if plan.faint:
        yield Notice(
            code="faint_effects",
            message=f"The data cannot estimate {in_prose(plan.faint)}: that random effect may "
            "not vary at all, or only with another. The association is held at 0, so that it "
            "cannot distort the hazard ratios. `association: current` needs no such hold.",
        )
    if (plateau := plan.plateau) and plateau.n_later_events:
        starts = set(plateau.starts)
        when = f"time {starts.pop():g}" if len(starts) == 1 else "the start of the plateau"
        yield Notice(
            code="late_events",
            message=f"Survivors count as cured from {when}, including "
            f"{counted(plateau.n_later_events, 'subjects')} with an event after it. "
            "survival.cured_after sets that time.",
        )
