"""A fit file with a key removed is refused: its default would quietly mean something else."""

from collections.abc import Iterator
from typing import Any

from semimix_cli import __version__
from semimix_cli.errors import InputError
from semimix_cli.latent.saved import SavedModel
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.output.result import FitResult
from semimix_cli.records import absent_keys
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.term import columns_in, functions_in

# Earlier releases did not write these. Each one's default is what those fits meant.
_LATER_KEYS = {
    "checks",
    "robust",
    "ties",
    "random",
    "association",
    "marker_effects",
    "data.n_measurements",
    "spec.markers",
    "spec.estimands",
    "blueprint.contrasts",
    "parameters.absent",
    "parameters.meaning",
    "convergence.nodes",
    "blueprint.nodes",
    "parameters.lr_scale",
    "baseline.at",
    "data.coding.interactions",
    "data.coding.knots",
    "blueprint.membership.term",
    "blueprint.membership.column",
    "blueprint.outcomes.covariates.column",
    "blueprint.outcomes.covariates.term",
    "spec.numeric",
    "spec.simulate.round_to",
    "blueprint.membership.origin",
    "blueprint.outcomes.covariates.origin",
}


def _absent_from(given: dict[str, Any], whole: dict[str, Any]) -> Iterator[str]:
    for name, value in whole.items():
        if name not in given:
            yield name
        elif isinstance(value, dict) and isinstance(given[name], dict):
            yield from (f"{name}.{path}" for path in _absent_from(given[name], value))


def _absent(result: FitResult, spec: Spec, saved: SavedModel) -> Iterator[str]:
    yield from absent_keys(result)
    yield from (f"spec.{key}" for key in _absent_from(result.spec, spec.model_dump(mode="json")))
    yield from (f"blueprint.{key}" for key in absent_keys(saved.blueprint))
    names = saved.blueprint.lay_out().space.quantities
    yield from (f"parameters.{name}" for name in names if name not in result.parameters)
    if "semimix" not in result.versions:
        yield "versions.semimix"
    # A column of numbers keeps its own name among the coded ones; categories do not.
    coded = {part for c in saved.blueprint.covariates for part in c.source.split(":")}
    coded |= {*result.data.coding.categories, *columns_in(spec.smooth_terms)}
    for factor in functions_in(spec.terms):
        coded.add(factor.column)
        if factor.df and factor.name not in result.data.coding.knots:
            yield f"data.coding.knots.{factor.name}"

    yield from (f"data.coding.categories.{c}" for c in columns_in(spec.terms) if c not in coded)


def check_whole(result: FitResult, spec: Spec, name: str) -> None:
    saved, excused = SavedModel.from_state(result.state, spec, uncertainty=False), set()
    for outcome in (
        outcomes_of(saved.blueprint) if result.versions.get("semimix") != __version__ else ()
    ):
        homes = (f"spec.{outcome.name}", "blueprint.outcomes")
        excused |= _LATER_KEYS | {f"{home}.{key}" for home in homes for key in outcome.later_keys}
    if key := next((key for key in _absent(result, spec, saved) if key not in excused), None):
        raise InputError(f"{name} is damaged: it lacks the key {key}. Run `semimix fit` again.")
