"""The random effects given a subject's Gaussian markers, in closed form.

They are then normal, and the other outcomes depend on only a few directions of them. Quadrature
runs along those. In the rest a score is a straight line, for which the corners of a simplex are an
exact rule. Shapes use D for the effects, d for those directions, K for classes and n for subjects.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.part import Part
from semimix_cli.latent.quadrature import inverse_root
from semimix_cli.latent.states import Rule, States


@dataclass(frozen=True, eq=False)
class Evidence:
    """The markers' log density as a quadratic in the effects."""

    precision: Floats  # (D, D, n)
    slope: Floats  # (D, K, n), where the effects are zero
    log_density: Floats  # (K, n), likewise


class GaussianPart(Part):
    """One whose density, in a frame's states, is the frame's."""

    @abstractmethod
    def evidence(self, local: Floats, n_classes: int, axes: Floats) -> Evidence:
        """In the coordinates of the effects along these orthonormal `axes`."""


@cache
def simplex(dimension: int) -> Floats:
    """Equally likely points with the mean and the covariance of the standard normal."""
    ones = np.ones((dimension + 1, 1))
    return np.linalg.qr(ones, mode="complete")[0][:, 1:].T * np.sqrt(dimension + 1)


def _axes(n_open: int, directions: Floats, n_dimensions: int) -> Floats:
    """Orthonormal columns, of which the last span the open effects and these directions."""
    axes = np.eye(directions.shape[1])
    if n_open < n_dimensions < len(axes):
        rotation, triangle = np.linalg.qr(directions[:, n_open:].T, mode="complete")
        # Each keeps its direction's sign, so that nodes stay in place as the directions turn.
        rotation[:, : len(directions)] *= np.where(np.diag(triangle) < 0, -1, 1)
        axes[n_open:, n_open:] = rotation
    return axes[:, ::-1]


@dataclass(frozen=True, eq=False)
class Frame:
    """The effects are `centre`, plus `along` and `across` each times standard normal values."""

    centre: Floats  # (D, K, n)
    along: Floats  # (D, d, n)
    across: Floats  # (D, D - d, n), which no other outcome depends on
    log_density: Floats  # of the markers in each class: (K, n)

    @staticmethod
    def of(
        evidence: Callable[[Floats], Evidence], n_open: int, directions: Floats, n_dimensions: int
    ) -> Frame:
        axes = _axes(n_open, np.nan_to_num(directions), n_dimensions)
        known, size = evidence(axes), len(axes)
        root = inverse_root(known.precision + np.eye(size)[:, :, None], np.ones(size))
        standard = np.einsum("den,dkn->ekn", root, known.slope)
        gain = np.einsum("ekn,ekn->kn", standard, standard) / 2
        gain += np.log(np.einsum("ddn->dn", root)).sum(axis=0)
        root = np.tensordot(axes, root, 1)
        centre, n_across = np.einsum("den,ekn->dkn", root, standard), size - n_dimensions
        return Frame(
            centre, root[:, n_across:][:, ::-1], root[:, :n_across], known.log_density + gain
        )

    def states(self, inner: States, points: Floats | None = None) -> FramedStates:
        """From those of a quadrature `along`; each at these `points` across, or at its mean."""
        assert inner.rule is not None
        placement = np.einsum("den,efkn->dfkn", self.along, inner.placement)
        placement[:, 0] += self.centre
        rule, n_points = inner.rule, 1
        if points is not None and len(points):
            n_points, shape = points.shape[1], (*self.across.shape[:2], *self.centre.shape[1:])
            across = np.broadcast_to(self.across[:, :, None], shape)
            placement = np.concatenate([placement, across], axis=1)
            nodes = [np.repeat(rule.nodes, n_points, axis=1), np.tile(points, inner.n_nodes)]
            rule = Rule(np.vstack(nodes), np.repeat(rule.weights, n_points) / n_points)
        return FramedStates(inner.n_classes, rule, placement, inner=inner, frame=self)


@dataclass(frozen=True, eq=False, kw_only=True)
class FramedStates(States):
    inner: States
    frame: Frame

    @property
    def n_points(self) -> int:
        """Across, at each node of the quadrature."""
        return self.n_nodes // self.inner.n_nodes

    @cached_property
    def log_weights(self) -> Floats:
        return np.repeat(self.inner.log_weights, self.n_points, axis=0) - np.log(self.n_points)

    @property
    def quadrature(self) -> States:
        return self.inner

    def spread(self, symmetric: bool = False) -> States:
        if not (dimension := self.frame.across.shape[1]):
            return self
        points = simplex(dimension)
        return self.frame.states(self.inner, np.hstack([points, -points]) if symmetric else points)
