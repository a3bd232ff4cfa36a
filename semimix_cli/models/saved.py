"""A fitted model as it is kept in a fit file, enough to predict from or to resume."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.errors import InputError
from semimix_cli.models.baseline.chains import ChainSystem, Couplings
from semimix_cli.models.baseline.estimate import StepEstimate
from semimix_cli.models.baseline.grid import Grid
from semimix_cli.models.baseline.knots import Excess, Knots, spaced_knots
from semimix_cli.models.blueprint import Blueprint

# The baseline's sensitivity is smooth, so beyond this many jumps it is kept at knots.
_MOST_KNOTS = 1000
_KNOTS_A_CHAIN = 16


def _pack(array: Floats | Integers) -> dict[str, Any]:
    """Little-endian bytes in base 64: exact, and far faster than decimal text."""
    kind = "<f8" if array.dtype.kind == "f" else "<i4"
    data = base64.b64encode(np.asarray(array, dtype=kind).tobytes()).decode("ascii")
    return {"type": kind, "shape": list(array.shape), "base64": data}


def _unpack(packed: dict[str, Any]) -> Any:
    kind, native = {"<f8": ("<f8", float), "<i4": ("<i4", np.intp)}[packed["type"]]
    data = base64.b64decode(packed["base64"], validate=True)
    return np.frombuffer(data, dtype=kind).reshape(packed["shape"]).astype(native)


def _knots(grid: Grid) -> Integers:
    if len(grid) <= _MOST_KNOTS:
        return np.arange(len(grid))
    return spaced_knots(grid, max(_MOST_KNOTS // len(grid.segments.starts), _KNOTS_A_CHAIN))


def _pack_baseline(baseline: StepEstimate) -> dict[str, Any]:
    grid, system = baseline.grid, baseline.information
    arrays: dict[str, Any] = {
        "chains": grid.chain[grid.segments.starts],
        "lengths": grid.segments.stops - grid.segments.starts,
        "time": grid.time,
        "jumps": baseline.jumps,
    }
    if system is not None and baseline.sensitivity is not None:
        knots = _knots(grid)
        with np.errstate(all="ignore"):
            relative = baseline.sensitivity[:, knots] / baseline.cumulative[knots]
        arrays |= {"diagonal": system.diagonal, "neighbours": system.neighbours}
        arrays |= {"knots": knots, "log_sensitivity": relative}
        if system.couplings is not None:
            # Summed by pair of event times, so that no entry belongs to one subject.
            pairs, pair = np.unique(
                system.couplings.rows * len(grid) + system.couplings.columns, return_inverse=True
            )
            arrays["rows"], arrays["columns"] = np.divmod(pairs, len(grid))
            arrays["couplings"] = sums_by(pair, system.couplings.values)
    if (excess := baseline.excess) is not None:
        arrays |= {"excess": excess.covariance}
        arrays |= {"excess_knots": excess.knots.positions, "excess_strata": excess.knots.strata}
    return {name: _pack(array) for name, array in arrays.items()}


def _unpack_baseline(packed: dict[str, Any], uncertainty: bool) -> StepEstimate:
    def array(name: str) -> Any:
        return _unpack(packed[name])

    grid = Grid(np.repeat(array("chains"), array("lengths")), array("time"))
    plain = StepEstimate(grid, array("jumps"))
    if not uncertainty or set(packed) == {"chains", "lengths", "time", "jumps"}:
        return plain
    couplings = None
    if {"rows", "couplings"} & set(packed):
        couplings = Couplings(array("rows"), array("columns"), array("couplings"))
    positions, knots = np.arange(len(grid)), array("knots")
    rows = [np.interp(positions, knots, row) for row in array("log_sensitivity")]
    sensitivity = np.reshape(rows, (len(rows), len(grid))) * plain.cumulative
    system = ChainSystem(array("diagonal"), array("neighbours"), couplings)
    excess = None
    if {"excess", "excess_knots"} & set(packed):
        excess = Excess(Knots(array("excess_knots"), array("excess_strata")), array("excess"))
    return StepEstimate(grid, plain.jumps, system, sensitivity, excess)


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Everything is in internal coordinates; `lay_out(blueprint)` says what they mean."""

    blueprint: Blueprint
    values: Floats
    covariance: Floats | None
    baseline: StepEstimate | None
    flat_axes: Floats  # along which an estimate is infinite or undetermined, as columns
    rivals: tuple[Floats, ...] = ()  # other local maxima close enough to widen an interval

    def to_state(self) -> dict[str, Any]:
        return {
            "blueprint": self.blueprint.model_dump(),
            "values": _pack(self.values),
            "covariance": None if self.covariance is None else _pack(self.covariance),
            "baseline": self.baseline and _pack_baseline(self.baseline),
            "flat_axes": _pack(self.flat_axes),
            "rivals": [_pack(values) for values in self.rivals],
        }

    @staticmethod
    def from_state(state: dict[str, Any], *, uncertainty: bool = True) -> SavedModel:
        """Raises InputError when the state is not one that `to_state` wrote."""
        try:
            return SavedModel(
                Blueprint.model_validate(state["blueprint"]),
                _unpack(state["values"]),
                state["covariance"] and _unpack(state["covariance"]),
                state["baseline"] and _unpack_baseline(state["baseline"], uncertainty),
                _unpack(state["flat_axes"]),
                tuple(_unpack(values) for values in state["rivals"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                "The fit file's `state` is damaged. Run `semimix fit` again."
            ) from error
