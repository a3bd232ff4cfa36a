"""Normal random effects within classes, with one covariance matrix for all the classes."""

from dataclasses import dataclass, replace

from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.classes import Classes
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.frame import Frame
from semimix_cli.latent.kind import Latent
from semimix_cli.latent.quadrature import MANY, gauss_hermite, matched, on_the_prior, placed
from semimix_cli.latent.space_builder import SpaceBuilder
from semimix_cli.latent.states import LogDensity, States

# Nodes in each dimension, by the number of dimensions. A search uses the first.
_NODES = {
    1: (5, 7, 9, 12, 16, 22, 30, 42, 60, 90, 160, 300, 600, 1200, 2500),
    2: (4, 5, 7, 9, 11, 14, 18, 24, 32, 44, 64, 100, 160, 260, 420),
    3: (3, 4, 5, 7, 9, 11, 14, 18, 24, 32),
    4: (3, 4, 5, 6, 8, 10, 13, 16),
}


# A prediction's integrand is not where the nodes are, so it needs more; a residual needs fewer.
_PREDICTION_NODES = {0: 0, 1: 30, 2: 14, 3: 7, 4: 5}
_RESIDUAL_NODES = {0: 0, 1: 8, 2: 5, 3: 4, 4: 3}  # for posteriors that are nearly normal


def next_nodes(n_dimensions: int, nodes: int) -> int | None:
    return next((count for count in _NODES[n_dimensions] if count > nodes), None)


@dataclass(frozen=True)
class RandomEffects(Latent):
    classes: Classes
    n_dimensions: int  # of the quadrature; Gaussian markers may leave it none
    nodes: int

    def for_predictions(self) -> Latent:
        return replace(self, nodes=max(self.nodes, _PREDICTION_NODES[self.n_dimensions]))

    def for_residuals(self) -> Latent:
        most = _PREDICTION_NODES if self.is_skewed else _RESIDUAL_NODES
        return replace(self, nodes=min(self.nodes, most[self.n_dimensions]))

    @property
    def is_skewed(self) -> bool:
        return self.nodes >= MANY

    def lay_out(self, builder: SpaceBuilder) -> None:
        self.classes.lay_out(builder)

    def prior(self, dataset: Dataset) -> Factor:
        return self.classes.prior(dataset)

    def states(
        self,
        n: int,
        outcomes: LogDensity | None = None,
        start: Floats | None = None,
        frame: Frame | None = None,
    ) -> States:
        n_classes = self.classes.n_classes
        placement = on_the_prior(self.n_dimensions, n_classes, n) if start is None else start
        if outcomes is not None and self.n_dimensions:
            heights = outcomes if frame is None else lambda inner: outcomes(frame.states(inner))
            if start is None or not self.is_skewed:
                placement = placed(heights, placement)
            if self.is_skewed:
                placement = matched(heights, placement)
        states = States(n_classes, gauss_hermite(self.nodes, self.n_dimensions), placement)
        return states if frame is None else frame.states(states)
