"""A sample of large data, on which to learn what the whole would teach no better.

The error of a quadrature and the skewness of a profile are both means over subjects.
"""

from contextlib import suppress

import numpy as np

from semimix_cli.arrays import sample
from semimix_cli.engine.likelihood import Likelihood, UndefinedError

_ROWS = 4000


def pilot_of[Kind: Likelihood](
    likelihood: Kind, seed: int, least_saving: float = 2.0
) -> Kind | None:
    """None where it would not have this many times fewer rows."""
    dataset = likelihood.dataset
    if dataset.n_rows > least_saving * _ROWS:
        with suppress(UndefinedError):
            return likelihood.on(dataset.take(sample(dataset.n_rows, _ROWS, seed)))
    return None


def precision_ratio(pilot: Likelihood, whole: Likelihood) -> float:
    """The whole's standard errors over the pilot's."""
    return float(np.sqrt(pilot.dataset.weights.sum() / whole.dataset.weights.sum()))
