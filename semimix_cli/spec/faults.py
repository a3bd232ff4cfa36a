"""The kinds of rule that the sections of a spec share."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from semimix_cli import limits
from semimix_cli.spec.section import Faults, RandomTerms, Section, slope_terms
from semimix_cli.terms.term import Term, columns_in, functions_in
from semimix_cli.words import fold, listed, quoted

if TYPE_CHECKING:
    from semimix_cli.spec.schema import Spec


def within(section: str, faults: Faults) -> Faults:
    return ((f"{section}.{key}", message) for key, message in faults)


def refused(section: Section, keys: Iterable[str], reason: str) -> Faults:
    for key in keys:
        if getattr(section, key) not in (None, type(section).model_fields[key].default):
            yield key, f"{reason}. Remove it."


def required(section: Section, keys: Iterable[str], reason: str) -> Faults:
    for key in keys:
        if not getattr(section, key):
            yield key, f"is required {reason}. {type(section).model_fields[key].description}"


def repeated(key: str, values: Iterable[str]) -> Faults:
    if repeats := [value for value, count in Counter(values).items() if count > 1]:
        yield key, f"repeats {listed(repeats)}. Give each once."


def filter_faults(where: dict[str, list[str]]) -> Faults:
    for column, values in where.items():
        if not values:
            yield "where", f"lists no value for {quoted(column)}. List the values to keep."


def event_coding(events: list[str] | None, key: str, others: list[str] | None) -> Faults:
    if events == []:
        yield "event_values", "is empty. List the values that mean an event."
    if others is not None and events is None:
        yield key, "needs event_values as well. List the values that mean an event."
    event_folds = set(map(fold, events or []))
    if both := [value for value in others or [] if fold(value) in event_folds]:
        yield key, f"lists {listed(both)}, which also means an event. Keep it in one list."


def term_faults(spec: Spec, terms: list[Term], by_class: list[Term]) -> Faults:
    yield from repeated("covariates", (":".join(sorted(term.split(":"))) for term in terms))
    yield from repeated("by_class", by_class)
    if len(terms) > limits.COEFFICIENTS:
        yield "covariates", f"has {len(terms)} terms. The limit is {limits.COEFFICIENTS}."
    if unfinished := [term for term in terms if "" in term.columns]:
        yield "covariates", f"has {listed(unfinished)}. Write an interaction as a:b."
    for term in terms:
        if term.startswith("spline(") and term.count("(") > term.count(")"):
            yield (
                "covariates",
                f'has {quoted(term)}. Put a spline in quotes, as in "spline(age, 3)".',
            )
    for factor in functions_in(terms):
        if factor.function == "spline" and not 2 <= factor.df <= limits.SPLINE_DF:
            sizes = f"from 2 to {limits.SPLINE_DF} degrees of freedom"
            yield "covariates", f"has {factor.name}. Give it {sizes}, as in spline(age, 3)."
    if spec.id in columns_in(terms):
        yield "covariates", f"names the id column {quoted(spec.id)}. Remove it."
    if by_class and spec.classes == 1:
        yield "by_class", "needs 2 or more classes. Remove it, or set classes."
    if strangers := [term for term in by_class if term not in terms]:
        yield "by_class", f"names {listed(strangers)}. List each under covariates as well."


def random_faults(spec: Spec, random: RandomTerms) -> Faults:
    if isinstance(random, list):
        if "intercept" not in random:
            yield "random", "needs `intercept` among its terms, or must be `none`."
        yield from repeated("random", random)
        yield from (
            ("random", message) for _, message in term_faults(spec, slope_terms(random), [])
        )
