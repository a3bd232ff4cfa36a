"""Choose penalty weights by REML on the working linear model of a Newton step."""

import numpy as np

from semimix_cli.arrays import Floats

_SMALLEST = 1e-6
_LARGEST = 1e6  # times the data's information: a straight line for every purpose


class WorkingModel:
    """A normal likelihood, given by its information and its gradient at zero."""

    def __init__(
        self, information: Floats, gradient_at_zero: Floats, penalised: list[slice]
    ) -> None:
        self.information, self.gradient_at_zero = information, gradient_at_zero
        self.members = np.zeros((len(penalised), len(gradient_at_zero)))
        for member, span in zip(self.members, penalised, strict=True):
            member[span] = 1
        largest = _LARGEST * (self.members * np.diag(information)).max(axis=1)
        self.lowest, self.highest = np.log(_SMALLEST), np.log(np.maximum(largest, 1.0))

    def _penalised(self, log_weights: Floats) -> Floats:
        # The ridge matters only where an unpenalised estimate is infinite.
        return self.information + np.diag(np.exp(log_weights) @ self.members + 1e-10)

    def deviance(self, log_weights: Floats) -> float:
        """Minus twice the restricted log-likelihood, up to a constant."""
        penalised = self._penalised(log_weights)
        fit = self.gradient_at_zero @ np.linalg.solve(penalised, self.gradient_at_zero)
        return float(np.linalg.slogdet(penalised)[1] - fit - self.members.sum(axis=1) @ log_weights)

    def _newton_step(self, log_weights: Floats) -> Floats:
        covariance = np.linalg.inv(self._penalised(log_weights))
        estimate = covariance @ self.gradient_at_zero
        penalties = np.exp(log_weights)[:, None] * self.members
        moments = penalties @ (np.diag(covariance) + estimate**2)
        gradient = moments - self.members.sum(axis=1)
        spread = covariance * (covariance + 2 * np.outer(estimate, estimate))
        hessian = np.diag(moments) - penalties @ spread @ penalties.T
        blocked = np.where(gradient < 0, log_weights >= self.highest, log_weights <= self.lowest)
        curvatures, axes = np.linalg.eigh(hessian * np.outer(~blocked, ~blocked))
        slopes = (gradient * ~blocked) @ axes
        return -axes @ (slopes / np.maximum(np.abs(curvatures), np.abs(slopes) / 3 + 1e-9))

    def scan(self, log_weights: Floats) -> Floats:
        """The best of a grid for each weight in turn, since the criterion may have two minima."""
        best = log_weights.copy()
        for index, own in enumerate(self.members > 0):
            # From the lowest weight, a rise changes the deviance through the term's own block.
            best[index] = self.lowest
            sides = np.column_stack([self.gradient_at_zero, np.eye(len(own))[:, own]])
            solved = np.linalg.solve(self._penalised(best), sides)[own]
            variances, axes = np.linalg.eigh(solved[:, 1:])
            grid = np.linspace(self.lowest, self.highest[index], 16)
            rises = np.exp(grid)[:, None] - _SMALLEST
            growth = 1 + rises * variances.clip(0)
            changes = np.log(growth) + rises * (solved[:, 0] @ axes) ** 2 / growth
            best[index] = grid[(changes.sum(axis=1) - own.sum() * grid).argmin()]
        return best

    def optimise(self, log_weights: Floats) -> Floats:
        deviance = self.deviance(log_weights)
        for _ in range(50):
            step = self._newton_step(log_weights)
            for fraction in (1.0, 0.3, 0.1, 0.01):
                trial = np.clip(log_weights + fraction * step, self.lowest, self.highest)
                if (gain := deviance - self.deviance(trial)) > 0:
                    log_weights, deviance = trial, deviance - gain
                    break
            if gain < 1e-8:
                break
        return log_weights
