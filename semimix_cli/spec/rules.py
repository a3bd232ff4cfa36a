"""Which keys go together. A combination that is not supported is refused by name."""

from semimix_cli.spec.estimands import estimand_faults
from semimix_cli.spec.faults import filter_faults, refused, repeated, required, term_faults, within
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.spec.simulation_rules import broken_simulation_rules
from semimix_cli.terms.term import columns_in, functions_in
from semimix_cli.words import STDIN, listed, quoted, tidy


def broken_rules(spec: Spec) -> Faults:
    needed = [section.name for section in spec.models[spec.model]]
    given = [section.name for section in spec.outcomes]
    # Any one of a model's sections at visits is enough.
    at_visits = [each.name for each in spec.models[spec.model] if issubclass(each, VisitsSection)]
    for name in needed:
        if name not in given and name not in at_visits:
            yield name, f"is required for model {spec.model}. Add that section."
    if at_visits and not set(at_visits) & set(given):
        others = "".join(f", or {name}" for name in at_visits[1:])
        yield at_visits[0], f"is required for model {spec.model}. Add that section{others}."
    for name in given:
        if name not in needed:
            yield name, f"is not used by model {spec.model}. Remove it, or change the model."
    if spec.classes == 1 and len(needed) > 1 and not spec.may_have_effects:
        yield (
            "classes",
            f"must be 2 or more for model {spec.model} without random effects. Add `classes: 2`, "
            f"or `random: [intercept]` under {(spec.visits or spec.models[spec.model])[-1].name}.",
        )
    elif spec.classes == 1 and spec.membership_terms and not spec.class_names:
        yield "membership", "needs 2 or more classes, or model cure. Remove it or set classes."
    yield from _covariates(spec)
    yield from _inference(spec)
    for section in spec.outcomes:
        yield from section.faults(spec)
    for section in spec.visits:
        yield from within(section.name, _layout(spec, section))
    yield from within("estimands", estimand_faults(spec))
    if spec.simulate:
        yield from within("simulate", broken_simulation_rules(spec, spec.simulate))
    for name in spec.fit.fixed:
        if name in spec.fit.start:
            yield "fit.start", f"names {quoted(name)}, which fit.fixed holds. Keep one of them."
    yield from filter_faults(spec.where)
    if spec.date_order and not (spec.follow_up and spec.follow_up.end_date):
        yield "date_order", "is used only with survival.start_date and end_date. Remove it."


def _covariates(spec: Spec) -> Faults:
    yield from within("membership", term_faults(spec, spec.membership_terms, []))
    for column, options in spec.categorical.items():
        key = f"categorical.{column}"
        if column in columns_in(spec.smooth_terms):
            yield key, "is a smooth term, which must be numeric. Remove it from one of them."
        for factor in (f for f in functions_in(spec.terms) if f.column == column):
            yield key, f"cannot be categorical, since {factor.name} needs numbers. Remove one."
        yield from repeated(f"{key}.levels", map(tidy, options.levels or []))
    if both := [column for column in spec.numeric if column in spec.categorical]:
        yield "numeric", f"names {listed(both)}, which is also categorical. Keep it in one."
    if "intercept" in spec.membership_terms:
        yield "membership.covariates", "names 'intercept', which is always there. Remove it."


def _first_piped(spec: Spec) -> str:
    return next(key for key, path in spec.paths.items() if path == STDIN)


def _layout(spec: Spec, visits: VisitsSection) -> Faults:
    yield from term_faults(spec, visits.covariates, visits.by_class)
    if spec.id is None:
        reason = (
            f"needs `id` at the top of the spec, to tell whose {visits.noun} these are. Add `id`."
        )
        yield from ((key, reason) for key in ("data", "item") if getattr(visits, key))
    if visits.data is None:
        yield from refused(visits, ("sheet",), f"needs {visits.name}.data")
    elif visits.data == STDIN and (first := _first_piped(spec)) != f"{visits.name}.data":
        yield "data", f"is standard input, and so is `{first}`. Read one of them from a file."
    if visits.item or visits.answer:
        yield from required(visits, ("item", "answer"), "with a row per answer")
        yield from refused(visits, ("wide",), "cannot stand beside item and answer")
    if visits.wide is not None:
        if not visits.wide or any("{item}" not in name for name in visits.wide.values()):
            yield "wide", "needs a column pattern for each visit, as {0: '{item}_base'}."
        yield from repeated("wide", visits.wide.values())
    if visits.date:
        yield from refused(visits, ("time", "time_factor", "wide"), "cannot stand beside date")
        if visits.time_origin == "entry":
            yield "time_origin", "is entry, but dates count from survival.start_date. Remove it."
        if not (spec.follow_up and spec.follow_up.start_date):
            yield (
                "date",
                f"needs survival.start_date to count from. Add it, or use {visits.name}.time.",
            )
        if visits.date in spec.categorical:
            yield (
                "date",
                f"gives a number, and cannot be categorical. Use {visits.name}.time for that.",
            )
    if spec.follow_up is None or not visits.time_name:
        reason = f"applies only to model joint with {visits.name}.time"
        yield from refused(visits, ("after_event", "time_factor", "time_origin"), reason)
    elif visits.time_origin == "entry" and not spec.follow_up.entry:
        yield "time_origin", "is entry, but there is no survival.entry. Add that, or remove this."
    yield from filter_faults(visits.where)


def _inference(spec: Spec) -> Faults:
    method = spec.inference.se
    if method == "plugin" and not (spec.follow_up and spec.follow_up.has_plugin_variance(spec)):
        yield (
            "inference.se",
            "plugin is only for right-censored cox, joint and cure with a shared baseline "
            "and no random effects. Use observed or score.",
        )
    for key in ("cluster", "sampling_weights"):
        if getattr(spec.sampling, key) and method not in (None, "sandwich", "bootstrap"):
            yield (
                "inference.se",
                f"{method} is not valid with survival.{key}. Use sandwich or bootstrap.",
            )
