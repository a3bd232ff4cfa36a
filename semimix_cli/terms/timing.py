"""A coefficient that changes over follow-up: by period, or as a natural spline."""

import math

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.records import Record
from semimix_cli.terms.covariates import Covariate
from semimix_cli.terms.splines import natural_spline
from semimix_cli.words import dotted

_KNOT_SHARES = (0.05, 0.35, 0.65, 0.95)  # of the events


class Timing(Record):
    """Each coefficient is the effect within one period, or at one knot."""

    term: str
    is_spline: bool
    times: list[float]  # the cuts between the periods, or the knots

    @property
    def labels(self) -> list[str]:
        if self.is_spline:
            return [f"at{time:g}" for time in self.times]
        return [*(f"to{time:g}" for time in self.times), f"after{self.times[-1]:g}"]

    def basis(self, time: Floats) -> Floats:
        """What each coefficient is multiplied by: (n_labels, ...). A period holds its end."""
        size = len(self.labels)
        if self.is_spline:
            # Level beyond the knots: the few events of a long tail could not hold a slope.
            inside = time.ravel().clip(self.times[0], self.times[-1])
            return natural_spline(np.array(self.times), np.eye(size), inside).reshape(
                size, *time.shape
            )
        return np.equal.outer(np.arange(size), np.searchsorted(self.times, time)).astype(float)

    def spread(self, covariate: Covariate, column: Floats) -> list[Covariate]:
        """One for each coefficient. The baseline is given at their centre, a round number."""
        centre = 0.0
        if not column.min() <= 0 <= column.max():
            centre = round(covariate.centre, -math.floor(math.log10(covariate.spread / 2)))
        own = {
            "column": covariate.name,
            "centre": centre,
            "spread": covariate.spread + abs(centre - covariate.centre),
        }
        return [
            covariate.model_copy(update=own | {"name": dotted(covariate.name, label)})
            for label in self.labels
        ]


def usual_knots(event_times: Floats, frequency: Floats | None) -> list[float]:
    """Rounded, since they name the coefficients."""
    knots = np.quantile(event_times, _KNOT_SHARES, method="inverted_cdf", weights=frequency)
    digits = 1 - math.floor(math.log10(np.diff(np.unique(knots)).min(initial=knots[-1]) or 1.0))
    return sorted({round(float(knot), digits) for knot in knots})
