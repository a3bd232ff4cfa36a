"""Array types. Subjects or visits run along the last axis of every array."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Rows = Integers | slice
# A total, and what is still to be added to it. Threads work these out, and `add_up` adds them.
Addition = tuple[Any, Any]
type Random = np.random.Generator  # lazy, since only some commands need its import


def sums_by(labels: Integers, values: NDArray[Any], size: int = 0) -> Floats:
    """The sum of the values with each label, for at least `size` labels."""
    return np.bincount(labels, values, size).astype(float, copy=False)  # integers when empty


def row_sums_by(labels: Integers, rows: NDArray[Any], size: int = 0) -> Floats:
    """`sums_by` of each row, of which there may be none."""
    size = max(size, int(labels.max(initial=-1)) + 1)
    return np.reshape([sums_by(labels, row, size) for row in rows], (len(rows), size))


def inner_products(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`. For a small result, `@` would keep other threads waiting."""
    rows = left.reshape(math.prod(left.shape[:-1]), left.shape[-1])
    return np.dot(rows, right.T).reshape(*left.shape[:-1], len(right))


def add_up(additions: Iterable[Addition]) -> None:
    for total, amount in additions:
        total += amount


def groups(labels: Integers) -> Iterator[tuple[int, Integers]]:
    """Each label that occurs, with its rows."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)


def taken(column: Any, rows: Rows) -> Any:
    """These rows, along the last axis, of an array that may be None."""
    if column is None:
        return None
    return column[..., rows] if isinstance(rows, slice) else np.take(column, rows, axis=-1)


def sample(n_rows: int, most: int, seed: int = 0) -> Integers:
    """All the rows, or a random choice of them in their order."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def softmax(logits: Floats) -> tuple[Floats, Floats]:
    """Probabilities along the first axis, and the log of what was divided out."""
    top = logits.max(axis=0)
    probabilities = np.exp(logits - top)
    total = probabilities.sum(axis=0)
    probabilities /= total
    return probabilities, top + np.log(total)


def standard_errors(weights: Floats, covariance: Floats) -> Floats:
    """Of the weighted sums that are the columns of `weights`."""
    variances: Floats = np.einsum("px,pq,qx->x", weights, covariance, weights)
    return np.sqrt(variances.clip(0))


def covariance_root(covariance: Floats) -> Floats:
    """As columns, independent moves of one standard error."""
    variances, axes = np.linalg.eigh(covariance)
    return axes * variances.clip(0) ** 0.5


def find_patterns(columns: Floats) -> tuple[Integers, Integers]:
    """The first row with each distinct set of values, and each row's set."""
    pattern = np.zeros(columns.shape[1], dtype=np.intp)
    first = np.zeros(1, dtype=np.intp)
    for column in columns:
        if len(first) == len(pattern):
            break
        values, codes = np.unique(column, return_inverse=True)
        _, first, pattern = np.unique(pattern * len(values) + codes, True, True)
    return first, pattern


def representatives(order: Integers, weights: Floats, most: int) -> tuple[Integers, Floats]:
    """At most so many rows, spread evenly by weight along `order`, and what each stands for."""
    order = order[weights[order] > 0]
    if len(order) <= most:
        return order, weights[order]
    reached = np.cumsum(weights[order])
    marks = (np.arange(most) + 0.5) / most * reached[-1]
    rows, counts = np.unique(order[np.searchsorted(reached, marks)], return_counts=True)
    return rows, counts * reached[-1] / most
