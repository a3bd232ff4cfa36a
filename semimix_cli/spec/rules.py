"""Which keys go together. A combination that is not supported is refused by name."""

from collections import Counter
from collections.abc import Iterable

from semimix_cli.spec import limits
from semimix_cli.spec.schema import ItemsSpec, ResponseSpec, Spec, SurvivalSpec
from semimix_cli.spec.section import Faults, Section
from semimix_cli.spec.simulation_rules import broken_simulation_rules
from semimix_cli.spec.words import ALWAYS_MISSING, columns_in, fold, listed, quoted, tidy

SECTIONS = {
    "joint": ("survival", "items"),
    "cox": ("survival",),
    "proportional_odds": ("survival",),
    "cure": ("survival",),
    "partly_linear_logistic": ("response",),
    "stereotype": ("items",),
}
_DATES = ("start_date", "end_date", "time_unit")


def broken_rules(spec: Spec) -> Faults:
    for name in ("survival", "items", "response"):
        needed, given = name in SECTIONS[spec.model], getattr(spec, name) is not None
        if needed and not given:
            yield name, f"is required for model {spec.model}. Add that section."
        if given and not needed:
            yield name, f"is not used by model {spec.model}. Remove it, or change the model."
    yield from _classes(spec)
    yield from _covariates(spec)
    yield from _inference(spec)
    if spec.survival:
        yield from _within("survival", _follow_up(spec.survival))
        yield from _within("survival", _survival_options(spec, spec.survival))
    if spec.items:
        yield from _within("items", _scales(spec, spec.items))
        yield from _within("items", _layout(spec, spec.items))
    if spec.response:
        yield from _within("response", _response(spec.response))
    if spec.simulate:
        yield from _within("simulate", broken_simulation_rules(spec, spec.simulate))
    for name in spec.fit.fixed:
        if name in spec.fit.start:
            yield "fit.start", f"names {quoted(name)}, which fit.fixed holds. Keep one of them."
    yield from _filter(spec.where)
    if spec.date_order and not (spec.survival and spec.survival.end_date):
        yield "date_order", "is used only with survival.start_date and end_date. Remove it."


def _within(section: str, faults: Faults) -> Faults:
    return ((f"{section}.{key}", message) for key, message in faults)


def _refused(section: Section, keys: Iterable[str], reason: str) -> Faults:
    for key in keys:
        if getattr(section, key) not in (None, type(section).model_fields[key].default):
            yield key, f"{reason}. Remove it."


def _required(section: Section, keys: Iterable[str], reason: str) -> Faults:
    for key in keys:
        if not getattr(section, key):
            yield key, f"is required {reason}. {type(section).model_fields[key].description}"


def _repeated(key: str, values: Iterable[str]) -> Faults:
    if repeats := [value for value, count in Counter(values).items() if count > 1]:
        yield key, f"repeats {listed(repeats)}. Give each once."


def _filter(where: dict[str, list[str]]) -> Faults:
    for column, values in where.items():
        if not values:
            yield "where", f"lists no value for {quoted(column)}. List the values to keep."


def _classes(spec: Spec) -> Faults:
    censoring = spec.survival.censoring if spec.survival else "right"
    if spec.classes == 1:
        if spec.model == "joint":
            yield "classes", "must be 2 or more for model joint. Add `classes: 2`."
        elif spec.membership and spec.membership.covariates and spec.model != "cure":
            yield "membership", "needs 2 or more classes, or model cure. Remove it or set classes."
    elif spec.model in ("cure", "partly_linear_logistic"):
        yield "classes", f"is {spec.classes}, but model {spec.model} has no mixture. Remove it."
    elif censoring != "right":
        yield "classes", f"is {spec.classes}, but censoring {censoring} has no mixture. Remove it."


def _covariates(spec: Spec) -> Faults:
    for name in ("survival", "items", "membership", "response"):
        if section := getattr(spec, name):
            by_class = getattr(section, "by_class", [])
            yield from _within(name, _terms(spec, section.covariates, by_class))
    for column, options in spec.categorical.items():
        key = f"categorical.{column}"
        if spec.response and column in spec.response.smooth:
            yield key, "is a smooth term, which must be numeric. Remove it from one of them."
        yield from _repeated(f"{key}.levels", map(tidy, options.levels or []))
    if both := [column for column in spec.numeric if column in spec.categorical]:
        yield "numeric", f"names {listed(both)}, which is also categorical. Keep it in one."
    if spec.membership and "intercept" in spec.membership.covariates:
        yield "membership.covariates", "names 'intercept', which is always there. Remove it."


def _terms(spec: Spec, terms: list[str], by_class: list[str]) -> Faults:
    yield from _repeated("covariates", (":".join(sorted(term.split(":"))) for term in terms))
    yield from _repeated("by_class", by_class)
    if len(terms) > limits.COEFFICIENTS:
        yield "covariates", f"has {len(terms)} terms. The limit is {limits.COEFFICIENTS}."
    if unfinished := [term for term in terms if "" in term.split(":")]:
        yield "covariates", f"has {listed(unfinished)}. Write an interaction as a:b."
    if spec.id in columns_in(terms):
        yield "covariates", f"names the id column {quoted(spec.id)}. Remove it."
    if by_class and spec.classes == 1:
        yield "by_class", "needs 2 or more classes. Remove it, or set classes."
    if strangers := [term for term in by_class if term not in terms]:
        yield "by_class", f"names {listed(strangers)}. List each under covariates as well."


def _follow_up(survival: SurvivalSpec) -> Faults:
    kind = f"with censoring {survival.censoring}"
    if survival.censoring == "interval":
        yield from _required(survival, ("left", "right"), kind)
        unused = ("time", "event", "event_values", "censored_values", *_DATES)
        yield from _refused(survival, unused, f"is not used {kind}")
    else:
        yield from _required(survival, ("event",), kind)
        yield from _refused(survival, ("left", "right"), "needs `censoring: interval`")
        if survival.time or not (survival.start_date or survival.end_date):
            yield from _required(survival, ("time",), "unless start_date and end_date are given")
            yield from _refused(survival, _DATES, "belongs with dates, in place of `time`")
        else:
            yield from _required(survival, _DATES[:2], "for follow-up given as dates")
    if survival.censoring != "right":
        yield from _refused(survival, ("entry", "causes"), f"is not supported {kind}")
    if survival.causes is not None:
        yield from _refused(survival, ("event_values",), "cannot stand beside causes")
        if not 2 <= len(survival.causes) <= limits.CAUSES:
            yield "causes", f"needs 2 to {limits.CAUSES} values. For one, use event_values."
        yield from _repeated("causes", map(fold, survival.causes))
    events = survival.causes or survival.event_values
    yield from _event_coding(events, "censored_values", survival.censored_values)
    yield from _repeated("strata", survival.strata)
    outcomes = [name for name in (survival.time, survival.event) if name]
    yield from _repeated("event", outcomes)
    if leaked := [name for name in outcomes if name in columns_in(survival.covariates)]:
        yield "covariates", f"names the outcome {listed(leaked)}. Remove it."


def _event_coding(events: list[str] | None, key: str, others: list[str] | None) -> Faults:
    if events == []:
        yield "event_values", "is empty. List the values that mean an event."
    if others is not None and events is None:
        yield key, "needs event_values as well. List the values that mean an event."
    event_folds = set(map(fold, events or []))
    if both := [value for value in others or [] if fold(value) in event_folds]:
        yield key, f"lists {listed(both)}, which also means an event. Keep it in one list."


def _survival_options(spec: Spec, survival: SurvivalSpec) -> Faults:
    if spec.model in ("joint", "cure") and survival.censoring != "right":
        yield "censoring", f"is {survival.censoring}, but model {spec.model} supports only right."
    unsupported = {"cure": ("entry", "causes"), "proportional_odds": ("causes",)}
    reason = f"is not supported by model {spec.model}"
    yield from _refused(survival, unsupported.get(spec.model, ()), reason)
    if spec.model != "cure":
        yield from _refused(survival, ("cured_after",), "is only for model cure")
    if survival.ties == "efron" and not spec.is_plain_cox:
        yield "ties", "efron is only for one-class right-censored cox. Remove it."
    if survival.ties == "grouped" and survival.censoring != "right":
        yield "ties", "grouped is only for right-censored times. Remove it."
    if spec.classes == 1:
        yield from _refused(survival, ("class_effect",), "needs 2 or more classes")
    elif spec.class_effect == "linear" and spec.model != "joint":
        yield "class_effect", "linear needs the items of model joint. Use free or separate."
    elif spec.class_effect == "linear" and survival.by_class and spec.classes > 2:
        yield (
            "by_class",
            "is not supported with class_effect linear and 3 or more classes, where the model "
            "would depend on the covariate's zero. Set `class_effect: free`.",
        )


def _scales(spec: Spec, items: ItemsSpec) -> Faults:
    if items.scales:
        yield from _refused(items, ("columns", "levels"), "cannot stand beside scales")
    missing = set(map(fold, [*ALWAYS_MISSING, *spec.missing, *items.missing]))
    for name, scale in items.all_scales.items():
        prefix = f"scales.{name}." if name else ""
        if not scale.columns:
            yield f"{prefix}columns", "is required. List the items."
        if not 2 <= len(scale.levels) <= limits.ITEM_LEVELS:
            yield f"{prefix}levels", f"needs 2 to {limits.ITEM_LEVELS} answers, listed in order."
        yield from _repeated(f"{prefix}levels", map(fold, scale.levels))
        if absent := [level for level in scale.levels if fold(level) in missing]:
            yield f"{prefix}levels", f"lists {listed(absent)}, which means missing. Remove it."
    key = "scales" if items.scales else "columns"
    yield from _repeated(key, items.all_items)
    yield from _repeated("reverse", items.reversed_items)
    if strangers := [item for item in items.reversed_items if item not in items.all_items]:
        yield "reverse", f"names {listed(strangers)}. List only items."
    if len(items.all_items) > limits.ITEMS:
        yield key, f"has {len(items.all_items)} items. The limit is {limits.ITEMS}."
    if leaked := sorted(set(columns_in(items.covariates)) & set(items.all_items)):
        yield "covariates", f"names the item {listed(leaked)}. Remove it."


def _layout(spec: Spec, items: ItemsSpec) -> Faults:
    if spec.id is None:
        reason = "needs `id` at the top of the spec, to tell whose answers these are. Add `id`."
        yield from ((key, reason) for key in ("data", "item") if getattr(items, key))
    if items.data is None:
        yield from _refused(items, ("sheet",), "needs items.data")
    elif items.data == spec.data == "-":
        yield "data", "is standard input, and so is `data`. Read one of them from a file."
    if items.item or items.answer:
        yield from _required(items, ("item", "answer"), "with a row per answer")
        yield from _refused(items, ("wide",), "cannot stand beside item and answer")
    if items.wide is not None:
        if not items.wide or any("{item}" not in name for name in items.wide.values()):
            yield "wide", "needs a column pattern for each visit, as {0: '{item}_base'}."
        yield from _repeated("wide", items.wide.values())
    if items.date:
        yield from _refused(items, ("time", "time_factor", "wide"), "cannot stand beside date")
        if items.time_origin == "entry":
            yield "time_origin", "is entry, but dates count from survival.start_date. Remove it."
        if not (spec.survival and spec.survival.start_date):
            yield "date", "needs survival.start_date to count from. Add it, or use items.time."
        if items.date in spec.categorical:
            yield "date", "gives a number, and cannot be categorical. Use items.time for that."
    if spec.survival is None or not items.time_name:
        reason = "applies only to model joint with items.time"
        yield from _refused(items, ("after_event", "time_factor", "time_origin"), reason)
    elif items.time_origin == "entry" and not spec.survival.entry:
        yield "time_origin", "is entry, but there is no survival.entry. Add that, or remove this."
    yield from _filter(items.where)


def _response(response: ResponseSpec) -> Faults:
    yield from _required(response, ("smooth",), "for this model")
    yield from _repeated("smooth", response.smooth)
    yield from _event_coding(response.event_values, "other_values", response.other_values)
    if products := [name for name in response.smooth if ":" in name]:
        yield "smooth", f"has {listed(products)}, but a smooth term takes one column."
    if both := [name for name in response.smooth if name in response.covariates]:
        yield "covariates", f"names {listed(both)}, whose smooth term holds a line. Remove it."
    if response.column in columns_in(response.covariates + response.smooth):
        yield "column", f"is {quoted(response.column)}, which is also a term. Remove the term."


def _inference(spec: Spec) -> Faults:
    method, survival = spec.inference.se, spec.survival
    is_cox_hazard = spec.model in ("cox", "joint", "cure") and spec.class_effect != "separate"
    if method == "plugin" and not (is_cox_hazard and survival and survival.censoring == "right"):
        yield (
            "inference.se",
            "plugin is only for right-censored cox, joint and cure with a shared baseline. "
            "Use observed or score.",
        )
    for key in ("cluster", "sampling_weights"):
        if getattr(survival, key, None) and method not in (None, "sandwich", "bootstrap"):
            yield (
                "inference.se",
                f"{method} is not valid with survival.{key}. Use sandwich or bootstrap.",
            )
