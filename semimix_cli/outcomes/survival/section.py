"""The `survival` section of a spec, and which of its keys go together."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from semimix_cli import limits
from semimix_cli.records import Ties
from semimix_cli.spec.estimands import EstimandSpec
from semimix_cli.spec.faults import event_coding, refused, repeated, required, term_faults, within
from semimix_cli.spec.outcome import FollowUpSection, SamplingKeys
from semimix_cli.spec.schema import FitSpec, Spec
from semimix_cli.spec.section import (
    Faults,
    Name,
    Names,
    Section,
    TermName,
    Terms,
    Values,
    as_list,
    key,
)
from semimix_cli.terms.term import Term, columns_in
from semimix_cli.words import fold, listed, quoted

CURE_CLASSES = ("cured", "susceptible")
_DATES = ("start_date", "end_date")


class KnotsSpec(Section):
    spline: list[float] = key(..., "The times of the knots.")


_Varying = Literal["spline"] | KnotsSpec | list[float]


def _as_varying(value: Any) -> Any:
    return value if value == "spline" else as_list(value)


def stated_times(varying: _Varying) -> list[float] | None:
    if isinstance(varying, KnotsSpec):
        return varying.spline
    return varying if isinstance(varying, list) else None


class SurvivalSpec(SamplingKeys, FollowUpSection):
    name = "survival"
    about = "The time to an event."
    predicted = "survival"
    model_keys = (
        "censoring",
        "covariates",
        "by_class",
        "time_varying",
        "causes",
        "ties",
        "cured_after",
        "class_effect",
        "association",
    )

    censoring: Literal["right", "current_status", "interval"] = key(
        "right", "How the event time is observed."
    )
    event: Name | None = key(None, "Column that says whether the event happened.")
    left: Name | None = key(None, "Column of the intervals' left ends.")
    right: Name | None = key(None, "Column of their right ends; empty when right-censored.")
    event_values: Values | None = key(None, "The values of `event` that mean an event.")
    censored_values: Values | None = key(None, "The values of `event` that mean none.")
    causes: Names | None = key(None, "The values of `event` that are competing causes.")
    covariates: Terms = key([], "Columns, and interactions written a:b.")
    by_class: Terms = key([], "The covariates with a coefficient per class.")
    time_varying: dict[TermName, Annotated[_Varying, BeforeValidator(_as_varying)]] = key(
        {}, "Covariates with an effect for each period, as {arm: [1, 3]}, or as a `spline` of time."
    )
    ties: Ties | None = key(
        None, "Tied events. Left out: efron for one-class cox, else grouped if there are any."
    )
    cured_after: float | None = key(
        None, "For model cure: the time from which survivors count as cured.", gt=0
    )
    class_effect: Literal["linear", "free", "separate"] | None = key(
        None, "linear: theta * delta0; free: a hazard ratio per class; separate: own baselines."
    )
    association: Literal["classes", "shared", "current"] | None = key(
        None, "What the hazard follows: the class, the random effects too, or current values."
    )

    @property
    def follows_visits(self) -> bool:
        return self.association == "current"

    @property
    def terms(self) -> list[Term]:
        return self.covariates

    @property
    def subject_columns(self) -> list[str]:
        keys = ("time", "start_date", "end_date", "event", "left", "right", "entry")
        return [name for key in keys if (name := getattr(self, key))]

    @property
    def simulation_keys(self) -> list[str]:
        optional = {
            "round_to": self.censoring == "right",
            "entry": self.entry,
            "clusters": self.cluster,
            "inspections": self.censoring == "interval",
        }
        return ["baseline", "censoring", "dropout", *filter(optional.get, optional)]

    def is_plain_cox(self, spec: Spec) -> bool:
        """Whether this is the ordinary Cox model: one class, right-censored."""
        return self.censoring == "right" and spec.model == "cox" and spec.classes == 1

    def has_partial_likelihood(self, spec: Spec) -> bool:
        return self.is_plain_cox(spec) and all(
            isinstance(v, list) for v in self.time_varying.values()
        )

    def has_turnbulls_baseline(self, spec: Spec) -> bool:
        """Intervals in a plain regression. In any other model their baseline is piecewise."""
        is_plain = spec.model in ("cox", "proportional_odds") and spec.classes == 1
        return self.censoring != "right" and is_plain and self.entry is None

    @property
    def is_timed(self) -> bool:
        return self.censoring == "right"

    def alone(self, spec: Spec) -> Spec:
        own = dict.fromkeys(("association", "class_effect", "ties")) | {
            "covariates": list(dict.fromkeys([*self.covariates, *spec.membership_terms])),
            "by_class": [],
        }
        others = dict.fromkeys(["membership", *(section.name for section in spec.visits)])
        keys = {
            "model": "cox",
            "classes": 1,
            "fit": FitSpec(),
            self.name: self.model_copy(update=own),
        }
        return spec.setting(others | keys)

    def effect_of_classes(self, spec: Spec) -> Literal["linear", "free", "separate"]:
        return self.class_effect or ("linear" if spec.has_trait else "free")

    def takes_episodes(self, spec: Spec) -> bool:
        return self.is_plain_cox(spec) and self.entry is not None and not self.causes

    def has_plugin_variance(self, spec: Spec) -> bool:
        is_cox_hazard = spec.model in ("cox", "joint", "cure") and self.censoring == "right"
        return is_cox_hazard and self.class_effect != "separate" and not self.time_varying

    def class_names(self, spec: Spec) -> tuple[str, ...]:
        return CURE_CLASSES if spec.model == "cure" else ()

    def estimand_faults(self, spec: Spec, estimand: EstimandSpec) -> Faults:
        if self.has_turnbulls_baseline(spec):
            yield (
                estimand.kind,
                f"has no standard error with censoring {self.censoring}. Use `predict`.",
            )
        if not self.causes:
            yield from refused(estimand, ("cause",), "needs survival.causes")
        elif estimand.incidence and estimand.cause not in self.causes:
            yield "cause", f"must be one of {listed(self.causes)}."

    def faults(self, spec: Spec) -> Faults:
        if spec.classes > 1 and spec.model == "cure":
            yield "classes", f"is {spec.classes}, but model cure has no mixture. Remove it."
        yield from within(self.name, term_faults(spec, self.covariates, self.by_class))
        yield from within(self.name, _follow_up(self))
        yield from within(self.name, _options(spec, self))
        yield from within(self.name, _association(spec, self))
        yield from (("survival.time_varying", fault) for fault in _time_varying(spec, self))


def _follow_up(survival: SurvivalSpec) -> Faults:
    kind = f"with censoring {survival.censoring}"
    if survival.censoring == "interval":
        yield from required(survival, ("left", "right"), kind)
        unused = ("time", "event", "event_values", "censored_values", *_DATES)
        yield from refused(survival, unused, f"is not used {kind}")
    else:
        yield from required(survival, ("event",), kind)
        yield from refused(survival, ("left", "right"), "needs `censoring: interval`")
        if survival.time or not (survival.start_date or survival.end_date):
            yield from required(survival, ("time",), "unless start_date and end_date are given")
            yield from refused(survival, _DATES, "belongs with dates, in place of `time`")
        else:
            yield from required(survival, _DATES, "for follow-up given as dates")
    if survival.censoring != "right":
        yield from refused(survival, ("causes",), f"is not supported {kind}")
    if survival.causes is not None:
        yield from refused(survival, ("event_values",), "cannot stand beside causes")
        if not 2 <= len(survival.causes) <= limits.CAUSES:
            yield "causes", f"needs 2 to {limits.CAUSES} values. For one, use event_values."
        yield from repeated("causes", map(fold, survival.causes))
    events = survival.causes or survival.event_values
    yield from event_coding(events, "censored_values", survival.censored_values)
    yield from repeated("strata", survival.strata)
    outcomes = [name for name in (survival.time, survival.event) if name]
    yield from repeated("event", outcomes)
    if leaked := [name for name in outcomes if name in columns_in(survival.covariates)]:
        yield "covariates", f"names the outcome {listed(leaked)}. Remove it."


def _options(spec: Spec, survival: SurvivalSpec) -> Faults:
    in_cure = ("entry", "causes") if survival.censoring == "right" else ()
    unsupported = {"cure": in_cure, "proportional_odds": ("causes",)}
    reason = f"is not supported by model {spec.model}"
    yield from refused(survival, unsupported.get(spec.model, ()), reason)
    if spec.model != "cure":
        yield from refused(survival, ("cured_after",), "is only for model cure")
    if survival.ties == "efron" and not survival.has_partial_likelihood(spec):
        yield (
            "ties",
            "efron is only for one-class right-censored cox with no spline of time. Remove it.",
        )
    if survival.ties == "grouped" and survival.censoring != "right":
        yield "ties", "grouped is only for right-censored times. Remove it."
    effect = survival.effect_of_classes(spec)
    if spec.classes == 1:
        yield from refused(survival, ("class_effect",), "needs 2 or more classes")
    elif effect == "linear" and not spec.has_trait:
        yield "class_effect", "linear needs the items of model joint. Use free or separate."
    elif effect == "linear" and survival.by_class and spec.classes > 2:
        yield (
            "by_class",
            "is not supported with class_effect linear and 3 or more classes, where the model "
            "would depend on the covariate's zero. Set `class_effect: free`.",
        )


def _association(spec: Spec, survival: SurvivalSpec) -> Faults:
    if not spec.visits:
        yield from refused(survival, ("association",), "is only for model joint")
    elif survival.association in ("shared", "current") and not spec.may_have_effects:
        yield (
            "association",
            f"{survival.association} needs random effects. Add {spec.visits[0].name}.random.",
        )
    if not survival.follows_visits:
        return
    if survival.censoring != "right":
        yield (
            "association",
            f"current is not supported with censoring {survival.censoring}. Use shared.",
        )
    usual = "linear" if spec.has_trait else "free"
    if survival.class_effect not in (None, usual):
        yield "class_effect", f"must be {usual} with `association: current`. Remove it."
    for section in spec.visits:
        terms = chain(*section.moving_terms)
        is_curved = not all(term.is_straight_in(section.time_name) for term in terms)
        if is_curved or section.time_name in spec.categorical:
            yield (
                "association",
                f"current needs {section.name} that follow a straight line in the visit time.",
            )


def _time_varying(spec: Spec, survival: SurvivalSpec) -> Iterator[str]:
    is_served = spec.model in ("cox", "joint") and survival.censoring == "right"
    if survival.time_varying and not (is_served and survival.class_effect != "separate"):
        yield "is only for right-censored cox and joint, with one baseline for all classes."
    for term, varying in survival.time_varying.items():
        if term not in survival.covariates:
            yield f"names {quoted(term)}. List it under covariates as well."
        if term in survival.by_class:
            yield f"names {quoted(term)}, as by_class does. Keep it in one."
        if (times := stated_times(varying)) is not None:
            fewest = 1 if isinstance(varying, list) else 2
            if (
                not fewest <= len(times) <= limits.SPLINE_DF
                or times != sorted(set(times))
                or times[0] <= 0
            ):
                count = f"{fewest} to {limits.SPLINE_DF}"
                yield f"needs {count} rising times above zero for {quoted(term)}."
