"""How well predicted risks foretell who fails by some time, with weights for censoring.

Each score comes with its derivative in every subject's weight, which gives its variance.
"""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers, sums_by

_SURE = 1e-6  # a risk nearer than this to 0 or 1 is taken as this near, on the logit scale
_MOST_STEPS = 30


@dataclass(frozen=True, eq=False)
class Score:
    value: float
    influence: Floats

    def __sub__(self, other: Score) -> Score:
        return Score(self.value - other.value, self.influence - other.influence)

    def __truediv__(self, other: Score) -> Score:
        ratio = self.value / other.value
        return Score(ratio, (self.influence - ratio * other.influence) / other.value)


class Outcomes:
    """What is known by the time `end` of subjects who were all at risk at one earlier time.

    Whoever's fate is known stands in for the censored, by the reverse Kaplan-Meier estimate.
    """

    def __init__(self, time: Floats, event: Integers, weights: Floats, end: float) -> None:
        self.cause, self.weights = event * (time <= end), weights
        self._lost = (event == 0) & (time <= end)
        marks = np.unique(time[self._lost])
        # How many times of censoring each outlasts. At one time, events come first.
        self._passed, size = np.searchsorted(marks, time), len(marks) + 1
        lost = sums_by(self._passed, weights * self._lost, size)[:-1]
        self._left = self._outlasting(weights, size)
        self._hazard = lost / (lost + self._left)
        staying = np.append(1.0, np.cumprod(1 - self._hazard))
        self.known = weights * ~self._lost / np.maximum(staying[self._passed], 1e-300)
        self.is_known = bool(staying[-1] > 0)  # or else all who are left are censored

    def _outlasting(self, values: Floats, size: int) -> Floats:
        return np.cumsum(sums_by(self._passed, values, size)[::-1])[-2::-1]

    def _score(self, value: float, slopes: Floats) -> Score:
        """`slopes` are the value's in the logarithms of the `known` weights."""
        by_hazard = self._outlasting(slopes, len(self._hazard) + 1) / np.maximum(self._left, 1e-300)
        exposed = np.append(0.0, np.cumsum(by_hazard * self._hazard))[self._passed + self._lost]
        by_censoring = np.append(by_hazard, 0.0)[self._passed] * self._lost - exposed
        return Score(float(value), slopes / self.weights + by_censoring)

    def mean(self, values: Floats | Flags) -> Score:
        """Of something that is known with the fate."""
        shares = self.known / self.known.sum()
        return self._score(mean := shares @ values, shares * (values - mean))

    def expected(self, risks: Floats) -> Score:
        mean = float(np.average(risks, weights=self.weights))
        return Score(mean, (risks - mean) / self.weights.sum())

    def brier(self, risks: Floats, cause: int) -> Score:
        return self.mean(((self.cause == cause) - risks) ** 2)

    def auc(self, risks: Floats, cause: int, folds: Integers) -> Score:
        """The chance that a case has a higher risk than anybody else of the same fold.

        Between folds a comparison would be biased, since each fit has seen the others' fates.
        """
        levels, rank = np.unique(risks, return_inverse=True)
        if folds.any():
            levels, rank = np.unique(folds * len(levels) + rank, return_inverse=True)
        cases = self.known * (self.cause == cause)
        others = self.known - cases

        def below_and_all(weights: Floats) -> tuple[Floats, Floats]:
            at, by_fold = sums_by(rank, weights), sums_by(folds, weights)
            earlier = np.cumsum(by_fold) - by_fold
            return (np.cumsum(at) - at / 2)[rank] - earlier[folds], by_fold[folds]

        (lower_cases, n_cases), (lower_others, n_others) = map(below_and_all, (cases, others))
        pairs = cases @ n_others
        auc = cases @ lower_others / pairs
        slopes = cases * (lower_others - auc * n_others) + others * (
            (1 - auc) * n_cases - lower_cases
        )
        return self._score(auc, slopes / pairs)

    def slope(self, risks: Floats, cause: int) -> Score:
        """Of the logistic regression on the risk's logit, which is 1 for calibrated risks."""
        risks = risks.clip(_SURE, 1 - _SURE)
        design = np.array([np.ones(len(risks)), np.log(risks / (1 - risks))])
        coefficients = np.zeros(2)
        for _ in range(_MOST_STEPS if np.ptp(design[1]) > _SURE else 0):
            fitted = (1 + np.tanh(coefficients @ design / 2)) / 2
            information = (design * self.known * fitted * (1 - fitted)) @ design.T
            influence = (
                np.linalg.pinv(information)
                @ design
                * (self.known * ((self.cause == cause) - fitted))
            )
            coefficients += (step := influence.sum(axis=1))
            if np.abs(step).max() < 1e-7 and np.linalg.cond(information) < 1e10:
                return self._score(coefficients[1], influence[1])
        return Score(np.nan, np.zeros(len(risks)))
