"""Eliminate a step baseline from the quadratic, in linear time.

The information is written in the cumulative values Λ_k, where it is banded. Steps are taken in
the log jumps, which keeps the jumps positive.
"""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.baseline.chains import ChainSystem, NotDefiniteError, Solver
from semimix_cli.baseline.segments import Segments
from semimix_cli.engine.likelihood import Quadratic


@dataclass(frozen=True, eq=False)
class Elimination:
    segments: Segments
    jumps: Floats
    system: ChainSystem
    solve: Solver
    coupled: Floats  # I_ΛΛ⁻¹ I_Λψ, which is minus dΛ/dψ: (n_parameters, n_jumps)
    information: Floats  # of the profile likelihood
    definite: bool

    def by_value(self, jump_gradient: Floats) -> Floats:
        """A gradient in the log jumps, as one in the cumulative values."""
        by_jump = jump_gradient / self.jumps
        return by_jump - self.segments.following(by_jump)

    def quadratic(self, gradient: Floats, log_jumps: Floats, jump_gradient: Floats) -> Quadratic:
        """At a point nearby, with these gradients in the parameters and in the log jumps."""
        by_value = self.by_value(jump_gradient)
        correction = self.solve(by_value)

        def follow(step: Floats, fraction: float) -> Floats:
            change = fraction * correction - step @ self.coupled
            return log_jumps + self.segments.increments(change) / self.jumps

        return Quadratic(
            gradient - self.coupled @ by_value,
            self.information,
            float(by_value @ correction),
            follow,
            self.definite,
            self,
        )


def eliminate(
    segments: Segments,
    jumps: Floats,
    jump_information: Floats,
    by_value: ChainSystem,
    cross: Floats,
    information: Floats,
) -> Elimination:
    """`jump_information` is for the log jumps; `by_value` and `cross` are for Λ."""
    by_jump = ChainSystem.of_jumps(segments, jump_information / jumps / jumps)
    live = np.flatnonzero(cross.any(axis=1))
    definite = True
    try:
        system = ChainSystem(
            by_jump.diagonal + by_value.diagonal,
            by_jump.neighbours + by_value.neighbours,
            by_value.couplings,
            by_value.rest,
            by_value.is_rough,
        )
        solve = system.solver()
        solved = solve(cross if len(live) == len(cross) else cross[live])
    except NotDefiniteError:
        # A grouped event's curvature in its own jump must not count as curvature in Λ.
        whole = by_value.diagonal + by_value.neighbours + segments.previous(by_value.neighbours)
        system, definite = ChainSystem(by_jump.diagonal + np.abs(whole), by_jump.neighbours), False
        solve = system.solver()
        solved = solve(cross[live])
    coupled = solved
    if len(live) < len(cross):
        coupled = np.zeros(cross.shape)
        coupled[live] = solved
    lost = coupled @ cross.T
    return Elimination(
        segments, jumps, system, solve, coupled, information - (lost + lost.T) / 2, definite
    )
