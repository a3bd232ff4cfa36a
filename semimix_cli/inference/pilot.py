"""A sample of large data, on which to learn what the whole would teach no better.

The error of a quadrature and the skewness of a profile are both means over subjects.
"""

from contextlib import suppress

import numpy as np

from semimix_cli.arrays import sample
from semimix_cli.engine.likelihood import Likelihood, UndefinedError

_ROWS = 4000
_VISITS = 40_000  # the cost lies in them, so subjects who have many make a smaller pilot
_FEWEST_ROWS = 800


def pilot_of[Kind: Likelihood](
    likelihood: Kind, seed: int, least_saving: float = 2.0
) -> Kind | None:
    """None where it would not have this many times fewer rows."""
    dataset = likelihood.dataset
    n_visits = max([1, *(len(visits.subject) for visits in dataset.visits)])
    size = min(_ROWS, max(_VISITS * dataset.n_rows // n_visits, _FEWEST_ROWS))
    if dataset.n_rows > least_saving * size:
        with suppress(UndefinedError):
            return likelihood.on(dataset.take(sample(dataset.n_rows, size, seed)))
    return None


def precision_ratio(pilot: Likelihood, whole: Likelihood) -> float:
    """The whole's standard errors over the pilot's."""
    return float(np.sqrt(pilot.dataset.weights.sum() / whole.dataset.weights.sum()))
