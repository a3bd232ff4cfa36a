"""Arrays, and a fitted step baseline, as a fit file keeps them."""

import base64
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.chains import ChainSystem, Couplings
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.baseline.grid import Grid
from semimix_cli.baseline.knots import Excess, Knots, spaced_knots

# The baseline's sensitivity is smooth, so beyond this many jumps it is kept at knots.
_MOST_KNOTS = 1000
_KNOTS_A_CHAIN = 16


def pack_array(array: Floats | Integers) -> dict[str, Any]:
    """Little-endian bytes in base 64: exact, and far faster than decimal text."""
    kind = "<f8" if array.dtype.kind == "f" else "<i4"
    data = base64.b64encode(np.asarray(array, dtype=kind).tobytes()).decode("ascii")
    return {"type": kind, "shape": list(array.shape), "base64": data}


def unpack_array(packed: dict[str, Any]) -> Any:
    kind, native = {"<f8": ("<f8", float), "<i4": ("<i4", np.intp)}[packed["type"]]
    data = base64.b64decode(packed["base64"], validate=True)
    return np.frombuffer(data, dtype=kind).reshape(packed["shape"]).astype(native)


def _knots(grid: Grid) -> Integers:
    if len(grid) <= _MOST_KNOTS:
        return np.arange(len(grid))
    return spaced_knots(grid, max(_MOST_KNOTS // len(grid.segments.starts), _KNOTS_A_CHAIN))


def pack_baseline(baseline: StepEstimate) -> dict[str, Any]:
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
    return {name: pack_array(array) for name, array in arrays.items()}


def unpack_baseline(packed: dict[str, Any], uncertainty: bool) -> StepEstimate:
    def array(name: str) -> Any:
        return unpack_array(packed[name])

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
