"""Whether a maximum is a proper one, lies at infinity, or is flat."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.climb import has_exchangeable_classes
from semimix_cli.engine.likelihood import LatentEvaluation, Likelihood, UndefinedError
from semimix_cli.engine.newton import Ascent
from semimix_cli.engine.quantities import Quantity
from semimix_cli.engine.region import Hold, folded
from semimix_cli.engine.step import InfeasibleError, free_directions, principal_axes
from semimix_cli.inference.path import follow
from semimix_cli.records import Status

# Curvatures in internal coordinates, where 1 spans a covariate's range.
_NULL = 1e-6  # below it a direction is flat
_WEAK = 1e-3  # below it a direction may be flat, but for rounding
_FALL = 1e-4  # in the log-likelihood: clearly more than rounding


@dataclass(frozen=True, eq=False)
class Identification:
    status: Status
    # Directions (as columns) in which the estimate is free and finite, and their curvatures.
    axes: Floats
    curvatures: Floats
    flat_axes: Floats  # the other free directions, each over the root of its curvature
    infinite: dict[str, int] = field(default_factory=dict)  # the sign, by name
    undetermined: tuple[str, ...] = ()  # these change along a flat or infinite direction
    constrained: tuple[str, ...] = ()
    on_edge: tuple[str, ...] = ()  # a variance of zero, or a correlation of one
    collapsed: bool = False  # a class is empty or the twin of another

    @property
    def is_usable(self) -> bool:
        return self.status in ("converged", "boundary")

    @property
    def lost(self) -> set[str]:
        """The parameters whose estimate is only where the climb happened to stop."""
        return {*self.infinite, *self.undetermined}

    @property
    def irregular(self) -> set[str]:
        """The parameters for which neither a Wald interval nor a calibration holds."""
        return {*self.lost, *self.constrained, *self.on_edge}

    @cached_property
    def covariance(self) -> Floats:
        return (self.axes / self.curvatures) @ self.axes.T

    def is_lost(self, gradient: Floats, more_variance: float = 0.0) -> bool:
        """Whether a function with this gradient owes most of its variance to flat directions."""
        regular = float((gradient @ self.axes) ** 2 @ (1 / self.curvatures)) + more_variance
        return float(((gradient @ self.flat_axes) ** 2).sum()) > max(
            regular, 1e-9 * float(gradient @ gradient)
        )


def _has_collapsed(likelihood: Likelihood, best: Ascent) -> bool:
    if not has_exchangeable_classes(likelihood):
        return False
    posteriors = cast(LatentEvaluation, best.evaluation).posteriors()
    if posteriors.sum(axis=1).min() < 1e-3:
        return True
    overlap = posteriors @ posteriors.T
    cosines = overlap / np.sqrt(np.outer(np.diag(overlap), np.diag(overlap)))
    return bool(np.triu(cosines, 1).max() > 1 - 1e-8)


def _held(likelihood: Likelihood, best: Ascent, quantity: Quantity, value: float) -> Ascent | None:
    try:
        return follow(likelihood, best, best.region, [Hold(quantity, value)], 1e-7)
    except InfeasibleError, UndefinedError:
        return None


def _fall(likelihood: Likelihood, best: Ascent, quantity: Quantity, value: float) -> float:
    """How far the profile likelihood has fallen where the quantity has this value."""
    held = _held(likelihood, best, quantity, value)
    return np.inf if held is None else best.peak - held.peak


def close_classes(best: Ascent, covariance: Floats) -> list[tuple[str, ...]]:
    """The pairs of parameters that number the classes and are within two standard errors."""
    return [
        bound.names
        for bound in best.region.bounds
        if bound.orders_classes
        and 0
        < (bound.row @ best.point.values - bound.floor) ** 2
        < 4 * (bound.row @ covariance @ bound.row)
    ]


class _Run(NamedTuple):
    way: Floats  # from the initial point
    ahead: Ascent  # a profile point further on


def _escape(likelihood: Likelihood, best: Ascent, flat_axes: Floats) -> _Run | None:
    """The way the estimate has run, if the likelihood never falls ahead but does behind."""
    way = flat_axes @ ((best.point.values - likelihood.space.initial) @ flat_axes)
    distance = float(np.linalg.norm(way))
    if distance < 3:
        return None
    along = Quantity("", way / distance)
    here = along.value(best.point.values)
    ahead = _held(likelihood, best, along, here + max(distance / 2, 5.0))
    # That far on, the arithmetic may have overflowed.
    ahead = ahead or _held(likelihood, best, along, here + max(distance / 20, 5.0))
    if ahead is None or best.peak - ahead.peak > 1e-5 + best.decrement / 2:
        return None
    is_flat_behind = abs(_fall(likelihood, best, along, here - distance)) <= _FALL
    return None if is_flat_behind else _Run(way, ahead)


def _squeezed(likelihood: Likelihood, best: Ascent, run: _Run) -> set[str]:
    """The multipliers, such as delta0, whose standard error shrinks only because theta grows."""
    space = likelihood.space
    if not space.multipliers:
        return set()
    with np.errstate(all="ignore"):
        further = np.diag(run.ahead.evaluation.quadratic().information)
    onwards = run.ahead.point.values - best.point.values
    # For one that is squeezed, the information grows as the square of this.
    growth = 1 + np.linalg.norm(onwards) / np.linalg.norm(run.way)
    here = np.diag(best.quadratic.information)
    return {
        space.keys[index] for index in space.multipliers if further[index] > growth * here[index]
    }


def _sign_of_infinity(
    likelihood: Likelihood, best: Ascent, quantity: Quantity, run: Floats, n_flat: int
) -> int:
    """Zero for a quantity that the run has only carried along."""
    gradient = quantity.gradient(best.point.values)
    moved = float(gradient @ run / np.linalg.norm(gradient))
    if abs(moved) <= 1 or moved * quantity.value(best.point.values) <= 0:
        return 0
    is_needed = n_flat == 1 or _fall(likelihood, best, quantity, 0.0) > _FALL
    return int(np.sign(moved)) if is_needed else 0


def identify(likelihood: Likelihood, best: Ascent) -> Identification:
    values, region = best.point.values, best.region
    free = free_directions(best.binding_rows())
    curvatures, axes = principal_axes(best.information, free)
    collapsed = _has_collapsed(likelihood, best)
    flat, run = curvatures < _NULL, None
    if (
        (best.converged or best.has_run_off)
        and not collapsed
        and curvatures.min(initial=0) > -_WEAK
    ):
        # In large data, rounding can lift the curvature towards infinity above zero.
        candidates = flat if flat.any() else curvatures < _WEAK
        if candidates.any() and (run := _escape(likelihood, best, axes[:, candidates])) is not None:
            flat = candidates
    flat_axes = axes[:, flat] / np.sqrt(np.maximum(np.abs(curvatures[flat]), 1e-12))
    found = Identification(
        "converged", axes[:, ~flat], curvatures[~flat], flat_axes, collapsed=collapsed
    )

    infinite, undetermined = {}, []
    squeezed = _squeezed(likelihood, best, run) if run else set()
    for name, quantity in likelihood.space.quantities.items() if flat.any() else ():
        if not (found.is_lost(quantity.gradient(values)) or name in squeezed):
            continue
        if run is not None and (
            sign := _sign_of_infinity(likelihood, best, quantity, run.way, int(flat.sum()))
        ):
            infinite[name] = sign
        else:
            undetermined.append(name)
    on_edge: list[str] = []
    if at_zero := folded(region.folds, values, 0.0):
        working = {name: q.value(values) for name, q in likelihood.space.quantities.items()}
        undetermined += [n for n, v in working.items() if np.isnan(v) and n not in undetermined]
        on_edge += [name for name, value in working.items() if np.isinf(value)]
    active = (region.bounds[index] for index in best.step.active)
    constrained = tuple(dict.fromkeys(name for bound in active for name in bound.names))

    status: Status = (
        "boundary" if constrained or infinite or undetermined or at_zero else "converged"
    )
    if collapsed or not likelihood.is_identifiable:
        status = "not_identified"
    elif not (best.converged or run is not None) or not best.quadratic.definite:
        status = "not_converged"
    elif flat.any() and run is None and not at_zero:
        status = "not_identified"
    return replace(
        found,
        status=status,
        infinite=infinite,
        undetermined=tuple(undetermined),
        constrained=constrained,
        on_edge=tuple(on_edge),
    )
