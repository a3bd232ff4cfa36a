"""A model with smooth terms: the one-class mixture less a curvature penalty."""

from dataclasses import replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, standard_errors
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Point, Quadratic
from semimix_cli.engine.newton import Ascent, line_search
from semimix_cli.engine.step import best_step
from semimix_cli.latent.mixture import Mixture
from semimix_cli.latent.structure import Structure
from semimix_cli.outcomes.simple.plan import SimplePlan
from semimix_cli.outcomes.simple.reml import WorkingModel
from semimix_cli.terms.splines import smooth_columns

_CURVE_POINTS = 101
_MOST_ROUNDS = 60
_SCANNED_ROUNDS = 3  # after which the weights are near enough for Newton's method alone


class Additive(Mixture):
    kind = "penalised"

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        self.smooths = structure.blueprint.of(SimplePlan).smooths
        # The first column of a smooth term is its straight line.
        self._wiggles = [slice(span.start + 1, span.stop) for span in structure.smooth_spans]
        self._start = super().initial()
        self._penalise([smooth.penalty_weight for smooth in self.smooths])

    def _penalise(self, weights: list[float]) -> None:
        for smooth, span, weight in zip(self.smooths, self._wiggles, weights, strict=True):
            smooth.penalty_weight = self.penalty[span] = weight

    def initial(self) -> Point:
        return self._start

    def choose_smoothness(self) -> None:
        """Alternate Newton steps with REML on their working model, and record the weights."""
        region = self.space.region({})
        evaluation: Evaluation = self.evaluate(self._start)
        log_weights: Floats = np.zeros(len(self.smooths))
        for iteration in range(_MOST_ROUNDS):
            values, quadratic = evaluation.point.values, evaluation.quadratic()
            old = self.penalty.copy()
            gradient_at_zero = quadratic.information @ values + quadratic.gradient
            working = WorkingModel(
                quadratic.information - np.diag(old), gradient_at_zero, self._wiggles
            )
            log_weights = working.optimise(
                working.scan(log_weights) if iteration < _SCANNED_ROUNDS else log_weights
            )
            self._penalise(np.exp(log_weights).tolist())
            added = self.penalty - old
            evaluation.loglik -= float(added @ values**2) / 2
            quadratic = replace(
                quadratic,
                gradient=quadratic.gradient - added * values,
                information=quadratic.information + np.diag(added),
            )
            step = best_step(quadratic.information, quadratic.gradient, values, region, 1e4)
            ascent = Ascent(evaluation, quadratic, step, region, quadratic.information)
            if ascent.decrement < 1e-3:
                self._start = ascent.advanced(step, region)
                return
            if (found := line_search(self, ascent)) is None:
                break
            evaluation = found[0]
        self._start = evaluation.point

    def curves(
        self, values: Floats, quadratic: Quadratic, covariance: Floats | None, z: float
    ) -> dict[str, dict[str, Any]]:
        degrees, curves = self.effective_degrees(quadratic), {}
        for smooth, span in zip(self.smooths, self.structure.smooth_spans, strict=True):
            x = np.linspace(smooth.knots[0], smooth.knots[-1], _CURVE_POINTS)
            columns = smooth_columns(smooth, x)
            curve, se = values[span] @ columns, np.full(len(x), np.nan)
            if covariance is not None:
                se = standard_errors(columns, covariance[span, span])
            curves[smooth.name] = {
                "edf": float(degrees[span].sum()),
                "penalty_weight": smooth.penalty_weight,
                "x": x.tolist(),
                "estimate": curve.tolist(),
                "lower": (curve - z * se).tolist(),
                "upper": (curve + z * se).tolist(),
            }
        return curves
