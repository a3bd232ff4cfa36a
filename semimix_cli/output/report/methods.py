"""The methods paragraph, and what is needed to make the fit again."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from semimix_cli.models.blueprint import Blueprint, Covariate, ItemsPlan, ResponsePlan, SurvivalPlan
from semimix_cli.output.estimate_tables import INTERVAL_NAMES
from semimix_cli.output.report.page import Block, Text
from semimix_cli.output.result import FitResult
from semimix_cli.output.table import facts
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.words import counted

_MOST_NAMED = 8
CENSORING = {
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
_ERRORS = {
    "observed": "the observed information of the profile likelihood",
    "score": "the outer products of the efficient scores",
    "plugin": "the closed-form score, which holds the class probabilities fixed",
    "curvature": "second differences of the profile likelihood",
    "sandwich": "the sandwich estimator",
    "bootstrap": "the bootstrap",
}
_INTERVALS = {
    "wald_ci": "Wald intervals",
    "lr_ci": "likelihood-ratio (LR) intervals from the profile likelihood",
    "bootstrap_ci": "bootstrap intervals",
    "calibrated_ci": "LR intervals whose cut-off is calibrated by the bootstrap",
}


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _on(covariates: list[Covariate]) -> str:
    own = [covariate.name for covariate in covariates if covariate.by_class]
    each = f" (with a coefficient per class for {_listed(own)})" if own else ""
    return _listed([covariate.name for covariate in covariates]) + each


def _items(plan: ItemsPlan, n_classes: int) -> Iterator[str]:
    items = counted(sum(len(scale.items) for scale in plan.scales), "ordinal items")
    scales = f" on {len(plan.scales)} scales" if len(plan.scales) > 1 else ""
    yield f"The answers to {items}{scales} follow an ordered stereotype model."
    if plan.covariates:
        yield f"The trait behind them is shifted by {_on(plan.covariates)}."
    given = "the class" if n_classes > 1 else "the covariates"
    yield f"Answers are independent given {given}, and missing ones are taken as missing at random."


def _survival(plan: SurvivalPlan, spec: Spec) -> Iterator[str]:
    assert spec.survival is not None
    covariates = f" in {_on(plan.covariates)}" if plan.covariates else ""
    baseline = "" if plan.pieces else ", with a nonparametric baseline"
    strata = f" for each of {len(plan.strata):,} strata" if plan.strata and baseline else ""
    yield (
        f"The {CENSORING[plan.censoring]} event times follow a proportional-{plan.link} "
        f"model{covariates}{baseline}{strata}."
    )
    if plan.causes:
        yield f"The causes {_listed(plan.causes)} compete, each with its own baseline and effects."
    yield _CLASS_EFFECTS[plan.class_effect].format(
        "log hazard" if plan.link == "hazards" else "log odds"
    )
    if plan.ties == "grouped":
        yield "Times are taken as grouped: an event lies in the period that ends at its time."
    elif plan.censoring == "right" and not plan.pieces:
        yield f"Tied times are handled by {plan.ties.capitalize()}'s method."
    if plan.plateau and len(starts := set(plan.plateau.starts)) == 1:
        yield f"Subjects who are free of the event at time {starts.pop():g} count as cured."
    roles = {
        "Entry is delayed until the time in {}.": spec.survival.entry,
        "Rows have the frequency weights in {}.": spec.survival.frequency_weights,
        "Rows have the sampling weights in {}.": spec.survival.sampling_weights,
        "Rows are clustered by {}.": spec.survival.cluster,
    }
    yield from (text.format(column) for text, column in roles.items() if column)


def _response(plan: ResponsePlan) -> Iterator[str]:
    linear = f", linear in {_on(plan.covariates)}" if plan.covariates else ""
    yield f"The outcome follows a logistic model{linear}."
    if plan.smooths:
        yield (
            f"It is smooth in {_listed([smooth.name for smooth in plan.smooths])}, by cubic "
            "splines with a curvature penalty whose weight is chosen by REML."
        )


def _model(blueprint: Blueprint, spec: Spec) -> Iterator[str]:
    if blueprint.n_classes > 1:
        kinds = f"in one of {blueprint.n_classes} latent classes"
        kinds = kinds if blueprint.exchangeable else "either cured or susceptible"
        odds = (
            f", with log odds linear in {_on(blueprint.membership)}" if blueprint.membership else ""
        )
        yield f"Each subject is {kinds}{odds}."
    if blueprint.items:
        yield from _items(blueprint.items, blueprint.n_classes)
    if spec.items and spec.items.reversed_items:
        yield f"The levels of {_listed(spec.items.reversed_items)} are reversed."
    if blueprint.survival:
        yield from _survival(blueprint.survival, spec)
    if blueprint.items and blueprint.survival:
        yield "Answers and event times are independent given the class."
    if blueprint.response:
        yield from _response(blueprint.response)


def _inference(result: FitResult, has_classes: bool) -> Iterator[str]:
    search = result.convergence
    steps = "EM and then Newton's method" if has_classes else "Newton's method"
    if search.algorithm == "em":
        steps = "EM"
    starts = ""
    if search.starts_tried > 1:
        starts = f"; {search.starts_at_best} of {search.starts_tried} starts reached the best"
    yield f"The {result.loglik_kind} likelihood was maximised by {steps}{starts}."
    parameters = result.parameters
    if fixed := [f"{name} = {p.estimate:g}" for name, p in parameters.items() if p.fixed]:
        yield f"The fit holds {_listed(fixed)}."
    if any(found.se for found in parameters.values()):
        yield f"Standard errors come from {_ERRORS[result.se_method]}, and p-values are Wald's."
    if result.robust:
        yield "Likelihood-ratio statistics are scaled by the sandwich variance (Rao and Scott)."
    kinds = [
        _INTERVALS[f] for f in INTERVAL_NAMES if any(getattr(p, f) for p in parameters.values())
    ]
    if kinds:
        yield f"The tables give {100 * result.level:g}% {_listed(kinds)}."
    yield f"The analysis used semimix {result.versions['semimix']}."


def _spec_text(spec: Spec, result: FitResult, blueprint: Blueprint) -> str:
    import yaml

    keys: dict[str, Any] = spec.model_dump(mode="json", exclude_defaults=True)
    if blueprint.survival and blueprint.survival.censoring == "right":
        keys["survival"]["ties"] = blueprint.survival.ties
    if result.checks is None:  # a fit that was made without checks did not follow them
        keys["inference"] = keys.get("inference", {}) | {"se": result.se_method}
    keys["fit"] = keys.get("fit", {}) | {"seed": spec.fit.seed}
    for section in (keys, keys.get("items", {})):
        if "data" in section:
            section["data"] = PurePath(section["data"]).name
    return yaml.safe_dump(
        keys, sort_keys=False, default_flow_style=None, allow_unicode=True, width=90
    ).rstrip()


def methods_blocks(result: FitResult, blueprint: Blueprint, spec: Spec) -> Iterator[Block]:
    yield Text(" ".join(filter(None, _model(blueprint, spec))))
    yield Text(" ".join(_inference(result, blueprint.n_classes > 1)))
    yield Text("Reproducing the fit", "heading")
    yield Text("Save this spec in a folder with the data, and run semimix fit on it.")
    yield Text(_spec_text(spec, result, blueprint), "code")
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    known: dict[str, str | None] = {"Seed": str(result.seed), "Versions": versions}
    for source in result.data.sources:
        name = "standard input" if source.path == "-" else PurePath(source.path).name
        known[f"SHA-256 of {source.key}"] = f"{source.sha256} ({name})"
    yield facts("", known)
