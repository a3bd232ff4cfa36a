"""Solve with the baseline's information: tridiagonal, plus any couplings between distant times."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import sparse
lazy from scipy.linalg import lapack  # a third of the start-up, which some models never need

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.baseline.segments import Segments
from semimix_cli.engine.likelihood import UndefinedError

Solver = Callable[[Floats], Floats]  # right-hand sides run along the last axis
_DENSE = 400
# Relative to the right-hand side. The information that results errs by its square.
_RESIDUAL = 1e-6
_DENSE_RESIDUAL = 3e-4  # where each product is dear, and comes from integrals that err more

_MOST_ITERATIONS = 2000


class NotDefiniteError(UndefinedError):
    """The matrix is not positive definite."""


@dataclass(frozen=True, eq=False)
class Couplings:
    """Entries on one side of the diagonal. Repeated ones add up."""

    rows: Integers
    columns: Integers
    values: Floats

    @staticmethod
    def joined(groups: list[Couplings]) -> Couplings | None:
        if not groups:
            return None
        return Couplings(
            np.concatenate([group.rows for group in groups]),
            np.concatenate([group.columns for group in groups]),
            np.concatenate([group.values for group in groups]),
        )


def _is_small(size: int, entries: Couplings) -> bool:
    """Whether a dense matrix is cheap, or at least no larger than the list of its entries."""
    return size <= _DENSE or size * size <= 3 * len(entries.values)


@dataclass(frozen=True, eq=False)
class ChainSystem:
    diagonal: Floats
    neighbours: Floats  # entry k joins k and k + 1; the last is zero
    couplings: Couplings | None = None
    rest: Solver | None = None  # multiplies rows by a further, dense, part of the matrix
    is_rough: bool = False  # that part comes from integrals

    @staticmethod
    def of_jumps(segments: Segments, precisions: Floats) -> ChainSystem:
        """The information for the cumulative values, given that for each jump on its own."""
        following = segments.following(precisions)
        return ChainSystem(precisions + following, -following)

    @staticmethod
    def of_entries(diagonal: Floats, entries: Couplings) -> ChainSystem:
        """From entries on or above the diagonal, each of which also stands mirrored."""
        size, distance = len(diagonal), entries.columns - entries.rows
        if len(distance) and _is_small(size, entries):
            return ChainSystem(diagonal, np.zeros(size), entries)
        on, beside = (sums_by(entries.rows, entries.values * (distance == d), size) for d in (0, 1))
        far = np.flatnonzero(distance > 1)
        couplings = Couplings(entries.rows[far], entries.columns[far], entries.values[far])
        return ChainSystem(diagonal + 2 * on, beside, couplings if len(far) else None)

    def times(self, factor: float) -> ChainSystem:
        far = self.couplings and replace(self.couplings, values=self.couplings.values * factor)
        return ChainSystem(self.diagonal * factor, self.neighbours * factor, far)

    def solver(self) -> Solver:
        if self.rest is not None:
            return _ConjugateGradients(self).solve
        if self.couplings is None:
            return self._banded()
        if _is_small(len(self.diagonal), self.couplings):
            return self._dense(self.couplings)
        return _ConjugateGradients(self).solve

    def _banded(self) -> Solver:
        if len(self.diagonal) <= 1:  # LAPACK's wrapper wants an off-diagonal
            if not (self.diagonal > 0).all():
                raise NotDefiniteError
            return lambda rhs: rhs / self.diagonal
        pivots, multipliers, failed = lapack.dpttrf(self.diagonal, self.neighbours[:-1])
        if failed:
            raise NotDefiniteError
        return lambda rhs: lapack.dpttrs(pivots, multipliers, rhs.T)[0].T if rhs.size else rhs

    def _dense(self, couplings: Couplings) -> Solver:
        size = len(self.diagonal)
        half = sums_by(couplings.rows * size + couplings.columns, couplings.values, size * size)
        half[:: size + 1] += self.diagonal / 2
        half[1 :: size + 1] += self.neighbours[:-1]
        half = half.reshape(size, size)
        factor, failed = lapack.dpotrf((half + half.T).T, overwrite_a=True, clean=False)
        if failed:
            raise NotDefiniteError
        return lambda rhs: lapack.dpotrs(factor, rhs.T)[0].T if rhs.size else rhs


class _ConjugateGradients:
    """All right-hand sides at once, preconditioned by the tridiagonal band."""

    def __init__(self, system: ChainSystem) -> None:
        self._precondition = ChainSystem(system.diagonal, system.neighbours).solver()
        self._others = [system.rest] if system.rest else []
        self._residual = _DENSE_RESIDUAL if system.rest and system.is_rough else _RESIDUAL
        if (far := system.couplings) is not None:
            half = sparse.csr_array(
                (far.values, (far.rows, far.columns)), system.diagonal.shape * 2
            )
            whole = half + half.T
            self._others.append(lambda rows: (whole @ rows.T).T)

    def solve(self, rhs: Floats) -> Floats:
        residual = np.array(rhs, ndmin=2)
        solution = np.zeros_like(residual)
        direction = self._precondition(residual)
        # The band's product with the direction follows the same recurrence, which is cheaper
        # than multiplying, and avoids the band's large cancelling entries.
        banded = residual.copy()
        size = np.einsum("km,km->k", residual, direction)
        goal = self._residual**2 * size
        for _ in range(_MOST_ITERATIONS):
            if not (size > goal).any():
                return solution.reshape(rhs.shape)
            product = sum((times(direction) for times in self._others), banded)
            curvature = np.einsum("km,km->k", direction, product)
            if (curvature < 0).any():
                break
            length = (size / (curvature + 1e-300))[:, None]
            solution += length * direction
            residual -= length * product
            preconditioned = self._precondition(residual)
            size, last = np.einsum("km,km->k", residual, preconditioned), size
            memory = (size / (last + 1e-300))[:, None]
            direction *= memory
            direction += preconditioned
            banded *= memory
            banded += residual
        raise NotDefiniteError
