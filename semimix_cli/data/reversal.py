"""Finding the items that run against the rest of their scale."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import sums_by
from semimix_cli.data.dataset import Dataset, Items, Scale
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.words import listed

_MOST_ANSWERS = 400_000  # that are looked at
_CLEAR = 3.5  # standard errors by which a correlation must be negative


def reversed_items(spec: Spec, dataset: Dataset) -> Iterator[tuple[str, str]]:
    """A fault for each scale that has any, after the spec key that it concerns."""
    if spec.items is None or dataset.items is None or spec.items.reverse == "none":
        return
    declared = spec.items.reversed_items
    for scale in dataset.items.scales:
        if against := _against_the_rest(scale, dataset.items):
            right = [i for i in spec.items.all_items if (i in against) != (i in declared)]
            yield (
                "items.reverse",
                f"the answers to {listed(against)} fall as the others of the scale rise, as those "
                f"to a reverse-worded item do. Write `reverse: [{', '.join(right)}]` under items, "
                "or `reverse: none` to fit every item as it is.",
            )


def _against_the_rest(scale: Scale, items: Items) -> list[str]:
    if len(scale.items) < 2:
        return []
    visits = slice(None, None, scale.answers.size // _MOST_ANSWERS + 1)
    answers, given = scale.answers[:, visits], scale.answers[:, visits] >= 0
    means = (answers * given).sum(axis=1) / np.maximum(given.sum(axis=1), 1)
    standard = (answers - means[:, None]) * given
    standard /= np.maximum(np.linalg.norm(standard, axis=1), 1e-9)[:, None]
    # The main axis parts the items in two. The larger part, or the first item's, sets the way.
    along = np.linalg.eigh(standard @ standard.T)[1][:, -1] >= 0
    if (2 * along.sum(), along[0]) < (len(along), True):
        along = ~along
    total, found = standard[along].sum(axis=0), []
    for index in np.flatnonzero(~along):
        products = sums_by(items.subject[visits], standard[index] * total)
        if products.sum() < -_CLEAR * np.linalg.norm(products):
            found.append(scale.items[index])
    return found
