"""Starting class probabilities: partitions of the one-class fit, and splits of a smaller fit."""

from collections.abc import Iterator
from itertools import cycle, islice, product

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.engine.likelihood import LatentEvaluation

# A subject's probability of not being in the class that a start puts them in.
_DOUBT = 0.05
# Classes with random effects overlap. These slopes, on the logit of a subject's rank, leave about
# a half and a quarter of the variance within them. From the first, distinct classes can merge.
_OVERLAPS = (1.4, 3.0)


def _main_axis(departures: Floats, weights: Floats) -> Floats:
    """The direction in which subjects differ most beyond chance."""
    axis = np.linalg.eigh((departures * weights) @ departures.T)[1][:, -1]
    return axis if axis[0] >= 0 else -axis


def _cut(score: Floats, weights: Floats, shares: Floats, slope: float | None) -> Floats:
    """Class probabilities from cutting `score` into these shares, sharply if no `slope`."""
    order = np.argsort(score)
    position = np.empty(len(score))
    position[order] = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    edges = np.cumsum(shares)[:-1]
    if slope is not None:
        odds = np.outer(1 / edges - 1, position / (1 - position + 1e-12)) ** slope
        return np.diff(1 / (1 + odds), axis=0, prepend=0, append=1)
    group = np.searchsorted(edges, position)
    chosen = group == np.arange(len(shares))[:, None]
    return (1 - _DOUBT) * chosen + _DOUBT * shares[:, None]


def _slopes(fit: LatentEvaluation) -> tuple[float | None, ...]:
    return (None,) if fit.likelihood.is_exact else _OVERLAPS


def _partitions(pooled: LatentEvaluation, n_classes: int, seed: int) -> Iterator[Floats]:
    """Equal groups along the main axis first, then random groups along random axes."""
    weights, slopes = pooled.likelihood.dataset.weights, _slopes(pooled)
    departures = pooled.departures(0)
    axis = _main_axis(departures, weights)
    main = axis @ departures
    for slope in slopes:
        yield _cut(main, weights, np.full(n_classes, 1 / n_classes), slope)
    random = np.random.default_rng(seed)
    for boldness, slope in zip(cycle((0.3, 1.5)), cycle(reversed(slopes))):
        score = (axis + boldness * random.standard_normal(len(axis))) @ departures
        shares = 0.8 * random.dirichlet(np.full(n_classes, 1.5)) + 0.2 / n_classes
        yield _cut(score if score @ main > 0 else -score, weights, shares, slope)


def _splits(fewer: LatentEvaluation) -> Iterator[Floats]:
    """Each class in halves, the largest first; then with a small class cut from either end."""
    largest_first = np.argsort(-fewer.posteriors().sum(axis=1)).tolist()
    for lower_share, latent_class in product((0.5, 0.1, 0.9), largest_first):
        if lower_share != 0.5 or len(largest_first) > 1:  # one class's halves are a partition
            yield _split(fewer, latent_class, lower_share)


def candidates(
    pooled: LatentEvaluation, fewer: LatentEvaluation | None, n_classes: int, seed: int
) -> Iterator[Floats]:
    """Partitions without end, in turn with splits of the fit with one class fewer."""
    splits = iter(()) if fewer is None else _splits(fewer)
    for partition in _partitions(pooled, n_classes, seed):
        yield partition
        yield from islice(splits, 1)


def _split(fewer: LatentEvaluation, latent_class: int, lower_share: float) -> Floats:
    """The fit's class probabilities with one class cut in two."""
    posteriors = fewer.posteriors()
    weights = fewer.likelihood.dataset.weights * posteriors[latent_class] + 1e-300
    departures = fewer.departures(latent_class)
    score = _main_axis(departures, weights) @ departures
    halves = _cut(score, weights, np.array([lower_share, 1 - lower_share]), _slopes(fewer)[0])
    return _replacing(posteriors, latent_class, halves)


def duplicate(fewer: LatentEvaluation) -> Floats:
    """The fit's class probabilities with one class counted twice: the same likelihood."""
    return _replacing(fewer.posteriors(), 0, np.full((2, 1), 0.5))


def _replacing(posteriors: Floats, latent_class: int, halves: Floats) -> Floats:
    before, after = posteriors[:latent_class], posteriors[latent_class + 1 :]
    return np.concatenate([before, halves * posteriors[latent_class], after])
