"""What the `simulate` section must state for the model beside it, and what it may not."""

from itertools import pairwise

from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.spec.simulation import DistributionSpec, SimulateSpec
from semimix_cli.terms.term import columns_in
from semimix_cli.words import listed

_CALLED_FOR_BY = {
    "baseline": "a survival section",
    "censoring": "a survival section",
    "dropout": "a survival section",
    "round_to": "right-censored times",
    "entry": "survival.entry",
    "clusters": "survival.cluster",
    "inspections": "interval censoring",
    "visits": "an items or markers section",
}
_OPTIONAL = ("dropout", "round_to", "visits")


def broken_simulation_rules(spec: Spec, stated: SimulateSpec) -> Faults:
    """Keys are relative to the section."""
    yield from _parts(spec, stated)
    yield from _covariates(spec, stated)
    for key in ("censoring", "dropout", "entry"):
        if (time := getattr(stated, key)) is not None:
            yield from _distribution(key, time)
            if min(time.uniform or [time.constant or 0]) < 0:
                yield key, "gives negative times. Raise its lowest value."
            if time.constant == 0:
                yield key, "is always 0. Raise it."
    for key in ("visits", "inspections"):
        if (schedule := getattr(stated, key)) and any(a >= b for a, b in pairwise(schedule.times)):
            yield f"{key}.times", "must rise. List each time once, in order."
    if stated.inspections and stated.inspections.jitter > stated.inspections.times[0]:
        yield "inspections.jitter", "could put the first inspection before time 0. Lower it."
    if set(smooths := spec.smooth_terms) != set(stated.smooths):
        yield "smooths", f"needs one shape for each smooth term: {listed(smooths) or 'none'}."
    for name, shape in stated.smooths.items():
        if shape.over[0] >= shape.over[1]:
            yield f"smooths.{name}.over", "must rise. Write it as [from, to]."


def _parts(spec: Spec, stated: SimulateSpec) -> Faults:
    used = [key for section in spec.outcomes for key in section.simulation_keys]
    for key, cause in _CALLED_FOR_BY.items():
        if getattr(stated, key) and key not in used:
            yield key, f"is used only with {cause}. Remove it."
        if key in used and key not in _OPTIONAL and not getattr(stated, key):
            yield key, f"is required with {cause}. {SimulateSpec.model_fields[key].description}"


def _covariates(spec: Spec, stated: SimulateSpec) -> Faults:
    strata = spec.sampling.strata
    of_subjects = columns_in(spec.subject_terms) + strata
    of_visits = [column for section in spec.visits for column in section.covariate_columns]
    needed = list(dict.fromkeys(of_subjects + of_visits))
    if absent := [name for name in needed if name not in stated.covariates]:
        yield "covariates", f"lacks {listed(absent)}. Add each, as age: {{normal: [60, 10]}}."
    for name, covariate in stated.covariates.items():
        key = f"covariates.{name}"
        yield from _distribution(key, covariate)
        if name not in needed:
            yield key, "is not a covariate or stratum of the model. Remove it."
        elif covariate.per == "visit" and name in of_subjects:
            yield key, "is drawn per visit, but only items.covariates may change. Remove `per`."
        elif covariate.per == "cluster" and not stated.clusters:
            yield key, "is drawn per cluster, but there is no simulate.clusters. Remove `per`."
        elif (name in strata or name in spec.categorical) and not covariate.levels:
            yield key, "is a stratum or a category. Give it `levels`, as {a: 1, b: 1}."
        elif covariate.levels and name in spec.smooth_terms:
            yield key, "is a smooth term, which must be numeric. Give it `uniform` or the like."


def _distribution(key: str, distribution: DistributionSpec) -> Faults:
    forms = [name for name in type(distribution).model_fields if name != "per"]
    given = distribution.model_dump(exclude_none=True, exclude={"per"})
    if len(given) != 1 or {} in given.values():
        yield key, f"needs exactly one of {', '.join(forms)}."
    if distribution.uniform and distribution.uniform[0] >= distribution.uniform[1]:
        yield f"{key}.uniform", "must rise. Write it as [lowest, highest]."
    for form in ("normal", "lognormal"):
        if form in given and given[form][1] <= 0:
            yield f"{key}.{form}", "needs a positive standard deviation, after the mean."
