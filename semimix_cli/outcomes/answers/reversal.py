"""Finding the items that run against the rest of their scale."""

import numpy as np

from semimix_cli.arrays import Integers, sums_by

_MOST_ANSWERS = 400_000  # that are looked at
_CLEAR = 3.5  # standard errors by which a correlation must be negative


def against_the_rest(answers: Integers, subject: Integers) -> list[int]:
    """The rows of a scale's answers whose items do."""
    if len(answers) < 2:
        return []
    visits = slice(None, None, answers.size // _MOST_ANSWERS + 1)
    answers, given = answers[:, visits], answers[:, visits] >= 0
    means = (answers * given).sum(axis=1) / np.maximum(given.sum(axis=1), 1)
    standard = (answers - means[:, None]) * given
    standard /= np.maximum(np.linalg.norm(standard, axis=1), 1e-9)[:, None]
    # The main axis parts the items in two. The larger part, or the first item's, sets the way.
    along = np.linalg.eigh(standard @ standard.T)[1][:, -1] >= 0
    if (2 * along.sum(), along[0]) < (len(along), True):
        along = ~along
    total, found = standard[along].sum(axis=0), []
    for index in np.flatnonzero(~along):
        products = sums_by(subject[visits], standard[index] * total)
        if products.sum() < -_CLEAR * np.linalg.norm(products):
            found.append(int(index))
    return found
