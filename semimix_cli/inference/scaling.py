"""Likelihood ratios where the likelihood is only a working one, after Rao and Scott.

The statistic is then a sum of chi-squares, weighted by the eigenvalues of the robust variance over
the observed one. Satterthwaite's rule matches its mean and variance with one scaled chi-square.
"""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scaling:
    root: Floats  # of the observed covariance, in internal coordinates: (n_parameters, n_axes)
    ratios: Floats  # the robust covariance along those axes, which is the identity if all is well
    floor: float  # the least weight that is believed
    # The weight for a parameter with no variance of its own, such as an infinite one.
    typical: float
    few_clusters: int | None  # their number, if it is small enough to matter
    allowance: float = 1.0  # for the number of parameters, which the ratios include

    @property
    def largest(self) -> float:
        return float(np.linalg.eigvalsh(self.ratios).max(initial=self.typical))

    def scale_and_df(self, gradients: list[Floats | None]) -> tuple[float, float]:
        """For a test of the functions with these gradients; None for one with no variance."""
        known = [gradient for gradient in gradients if gradient is not None]
        rows = np.reshape(known, (len(known), len(self.root))) @ self.root
        lengths = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        _, sizes, axes = np.linalg.svd(rows / lengths, full_matrices=False)
        axes = axes[sizes > 1e-8]
        weights = np.full(len(gradients), self.typical)
        weights[: len(axes)] = np.linalg.eigvalsh(axes @ self.ratios @ axes.T)
        weights = np.maximum(weights, self.floor)
        scale = float(weights @ weights / weights.sum())
        return scale, float(weights.sum()) / scale if len(weights) > 1 else 1
