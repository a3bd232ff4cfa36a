"""A fitted model as it is kept in a fit file, enough to predict from or to resume."""

from dataclasses import dataclass
from typing import Any

from semimix_cli.arrays import Floats
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.baseline.packing import pack_array, pack_baseline, unpack_array, unpack_baseline
from semimix_cli.errors import InputError
from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Everything is in internal coordinates; `blueprint.lay_out()` says what they mean."""

    blueprint: Blueprint
    values: Floats
    covariance: Floats | None
    baseline: StepEstimate | None
    flat_axes: Floats  # along which an estimate is infinite or undetermined, as columns
    rivals: tuple[Floats, ...] = ()  # other local maxima close enough to widen an interval

    def to_state(self) -> dict[str, Any]:
        outcomes = {outcome.name: outcome.model_dump() for outcome in self.blueprint.outcomes}
        return {
            "blueprint": self.blueprint.model_dump(exclude={"outcomes"}) | outcomes,
            "values": pack_array(self.values),
            "covariance": None if self.covariance is None else pack_array(self.covariance),
            "baseline": self.baseline and pack_baseline(self.baseline),
            "flat_axes": pack_array(self.flat_axes),
            "rivals": [pack_array(values) for values in self.rivals],
        }

    @staticmethod
    def from_state(state: dict[str, Any], spec: Spec, *, uncertainty: bool = True) -> SavedModel:
        """Raises InputError when the state is not one that `to_state` wrote."""
        try:
            kept = state["blueprint"]
            outcomes = [kind.model_validate(kept[kind.name]) for kind in Blueprint.kinds(spec)]
            return SavedModel(
                Blueprint.model_validate(kept | {"outcomes": outcomes}),
                unpack_array(state["values"]),
                state["covariance"] and unpack_array(state["covariance"]),
                state["baseline"] and unpack_baseline(state["baseline"], uncertainty),
                unpack_array(state["flat_axes"]),
                tuple(unpack_array(values) for values in state["rivals"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                "The fit file's `state` is damaged. Run `semimix fit` again."
            ) from error
