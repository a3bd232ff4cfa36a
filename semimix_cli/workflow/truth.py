"""The true model that data are drawn from: stated in a spec, or fitted."""

import hashlib
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from semimix_cli import __version__
from semimix_cli.arrays import Floats
from semimix_cli.checks.examined import population_of
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.loaded import Loaded
from semimix_cli.engine.space import Space
from semimix_cli.engine.step import project
from semimix_cli.errors import InputError
from semimix_cli.inference.fit import Fit
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.outcome import outcomes_of, settled_spec
from semimix_cli.output.result import DEPENDENCE
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.sampling.resampled import ResampledScheme
from semimix_cli.sampling.sampler import Draw, Drawer, Sampler
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.spec.estimands import ESTIMANDS
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.simulation import SimulateSpec
from semimix_cli.workflow.inputs import SavedInput, SpecInput
from semimix_cli.workflow.names import check_values
from semimix_cli.workflow.notices import origin_notices
from semimix_cli.workflow.targets import Measures, Targets

_PILOT_SIZE = 2000
_MANY_SUBJECTS = 100_000
_INDEPENDENT = Notice(
    code="clusters_independent",
    message="The fit does not say how subjects in a cluster resemble each other, so their outcomes "
    "are drawn independently. To plan with dependence, state simulate.clusters in a spec.",
)
_INDEPENDENT_ANSWERS = Notice(
    code="answers_independent",
    message="Visits are drawn as independent as the model has them, unlike those that were fitted. "
    "Real data would give wider intervals and less power than these draws.",
)


@dataclass(frozen=True, eq=False)
class Truth:
    sampler: Sampler
    source: Literal["stated", "fit"]
    values: dict[str, float | None]  # None where a fit left one infinite or undetermined
    n: int  # the size that was stated or fitted
    identity: tuple[object, ...] = ()  # with the spec, everything that determines the draws
    warnings: tuple[Notice, ...] = ()

    @property
    def spec(self) -> Spec:
        return self.sampler.spec

    def resume_key(self, *settings: object) -> str:
        identity = (__version__, self.spec.model_dump_json(), self.identity, settings)
        return hashlib.sha256(repr(identity).encode()).hexdigest()


def draw_for(sampler: Sampler, n: int, seeds: Sequence[int]) -> tuple[Draw, int]:
    """A draw, and the seed for its own random work."""
    random = np.random.default_rng(seeds)
    return sampler.draw(n, random), int(random.integers(2**31))


def true_estimands(truth: Truth) -> dict[str, float | None]:
    """Of those that are averages, over a large draw of subjects."""
    if all(asked.contrast for asked in truth.spec.estimands.values()):
        return {}
    draw, population = draw_for(truth.sampler, _MANY_SUBJECTS, [0])[0], truth.sampler.population
    if follow_up := draw.dataset.follow_up:
        for drawer in truth.sampler.drawers:
            population = drawer.with_true_baseline(population, float(follow_up.time.max()))
    targets = Targets(truth.spec, draw.cohort, draw.dataset)
    measures = Measures(targets, population)
    return {name: measures.value(name) for name in targets.by_name}


def _true_coordinates(stated: dict[str, float], optional: dict[str, float], space: Space) -> Floats:
    shares = space.shares
    unstated = [name for name in shares if name not in stated]
    total = sum(stated.get(name, 0.0) for name in shares)
    if shares and (total >= 1 if unstated else abs(total - 1) > 1e-9):
        raise InputError(
            f"simulate.values: the stated shares add up to {total:g}. All of them must add up to "
            "1; leave one out to give it the rest."
        )
    # The last share follows from the others.
    values = {name: value for name, value in stated.items() if unstated or name not in shares[-1:]}
    check_values(values, space, "simulate.values")
    absent = [n for n, q in space.quantities.items() if n not in stated and q.part != ESTIMANDS]
    required = [n for n in absent if n not in optional and [n] != unstated]
    if required:
        raise InputError(f"simulate.values lacks {', '.join(required)}. Give each its true value.")
    defaults = {name: optional[name] for name in absent if name in optional}
    check_values(defaults | values, space, "simulate.values, with its defaults")
    return project(space.initial, space.region(defaults | values))


def _with_origin(spec: Spec, usual: str) -> Spec:
    """With the origin of the visit times written out, since drawn data may not show it."""
    for section in spec.visits if spec.follow_up and spec.follow_up.entry else ():
        if section.time_name and not section.time_origin:
            origin = "survival" if section.date else usual
            spec = spec.setting({f"{section.name}.time_origin": origin})
    return spec


def _drawers(spec: Spec) -> list[type[Drawer]]:
    return [section.load("outcome", "OUTCOME").drawer for section in spec.outcomes]


def _sampler(population: Population, scheme: Scheme, dataset: Dataset) -> Sampler:
    drawers = [drawer(population, scheme, dataset) for drawer in _drawers(scheme.spec)]
    return Sampler(population, scheme, drawers)


def _pilot(scheme: StatedScheme) -> Dataset:
    random = np.random.default_rng(0)
    cohort = scheme.cohort(_PILOT_SIZE, random)
    dataset = Dataset.assembled(scheme.spec, cohort, [])
    for drawer in _drawers(scheme.spec):
        dataset = dataset.having(drawer.pilot(scheme, cohort, dataset, random))
    return dataset


def stated_truth(spec: Spec, stated: SimulateSpec) -> Truth:
    if not any(name.startswith("sd.") for name in spec.fit.fixed | stated.values):
        # Values that give no variance describe subjects without random effects.
        unstated = (s for s in spec.visits if "random" not in s.model_fields_set)
        spec = spec.setting({f"{section.name}.random": "none" for section in unstated})
    scheme = StatedScheme(_with_origin(spec, "entry"), stated)
    pilot = _pilot(scheme)
    structure = Blueprint.draft(spec, pilot).lay_out()
    scheme = StatedScheme(settled_spec(scheme.spec, structure.blueprint, but=["ties"]), stated)
    space, given = structure.space, spec.fit.fixed | stated.values
    optional = [outcome.unstated_values(space) for outcome in outcomes_of(structure.blueprint)]
    population = Population(structure, _true_coordinates(given, dict(ChainMap(*optional)), space))
    shares = np.exp(population.log_priors(pilot)).mean(axis=1)
    is_by_share = structure.blueprint.exchangeable and not structure.series
    if is_by_share and (np.diff(shares) > 1e-9).any():
        raise InputError(
            f"simulate.values gives the classes shares of about {np.round(shares, 2).tolist()}, "
            "but a fit numbers them by falling share. Number them so."
        )
    sampler = _sampler(population, scheme, pilot)
    shown = {name: round(v, 12) + 0.0 for name, v in space.shown(population.values).items()}
    warnings = tuple(origin_notices(structure.blueprint))
    return Truth(sampler, "stated", {**shown, **given}, stated.n, warnings=warnings)


def fitted_truth(spec: Spec, loaded: Loaded, fit: Fit) -> Truth:
    dataset, provenance = loaded.dataset, loaded.provenance
    if dataset.subject is not None:
        raise InputError(
            "Data cannot be drawn from a fit to (start, stop] rows: they do not say how the "
            "covariates would have gone on. State a `simulate` section in the spec instead."
        )
    population = population_of(fit)
    spec = settled_spec(spec, population.blueprint)  # once, for every draw
    scheme = ResampledScheme(_with_origin(spec, "survival"), dataset, loaded.cohort)
    shown, lost = fit.likelihood.space.shown(fit.values), fit.identification.lost
    return Truth(
        _sampler(population, scheme, dataset),
        "fit",
        {name: None if name in lost else v for name, v in shown.items()},
        int(scheme.copies.sum()),
        (fit.values.tolist(), [source.sha256 for source in provenance.sources]),
        (_INDEPENDENT,) if dataset.cluster is not None else (),
    )


def truth_of(opened: SpecInput | SavedInput, runner: Runner) -> Truth:
    """A spec's stated values if it has them; else its fit, or the saved one."""
    if isinstance(opened, SpecInput) and opened.spec.simulate:
        return stated_truth(opened.spec, opened.spec.simulate)
    fitted = opened.fitted(runner)
    if not fitted.fit.identification.is_usable:
        raise InputError(
            f"The fit of {opened.name} is {fitted.result.status}, so data cannot be drawn from "
            "it. `semimix fit` says why."
        )
    truth = fitted_truth(fitted.spec, fitted.loaded, fitted.fit)
    warnings = [*fitted.result.warnings, *truth.warnings]
    if any(notice.code in DEPENDENCE for notice in warnings):
        warnings.append(_INDEPENDENT_ANSWERS)
    return replace(truth, warnings=tuple(warnings))
