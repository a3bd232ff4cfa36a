"""Gauss-Hermite rules, and their placement on each subject's posterior in each class.

The log posterior at three nodes a dimension is fitted by a quadratic, whose normal distribution
gives the next nodes. That is Newton's method with no derivatives, so it serves any outcome. A
posterior that needs many nodes is far from normal, and is then matched in mean and covariance.
"""

from functools import cache

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.states import LogDensity, Rule, States

_NEGLIGIBLE = 1e-10  # a node's weight against the largest, as in the corners of a grid
MANY = 9  # nodes in a dimension
_DRAWN_IN = 0.9  # the scale of so many nodes, which then resolve a posterior's steep side better
_MOST_HERMITE = 100
_MOST_PASSES = 14

_MOST_MATCHES = 8
_WIDENING = 0.05  # the share of the last covariance that is kept
_BOLD_PASSES = 4  # after these a skewed posterior may make the nodes swing, so they move half way
# In standard deviations of the last placement:
_LONGEST_STEP = 3.0
_SETTLED = 0.4  # the largest move of any subject, after which the next would be about its square
_STEEPEST = 300.0  # a range of the log posterior over the nodes that is believed


def _on_a_line(count: int) -> tuple[Floats, Floats]:
    if count > _MOST_HERMITE:  # the evenly spaced rule that Gauss and Hermite's tends to
        nodes = np.pi / np.sqrt(count) * (np.arange(count) - (count - 1) / 2)
        return nodes, np.exp(-(nodes**2) / 2)
    return np.polynomial.hermite_e.hermegauss(count)


@cache
def gauss_hermite(count: int, dimension: int) -> Rule:
    if not dimension:
        return Rule(np.empty((0, 1)), np.ones(1))
    nodes, weights = _on_a_line(count)
    if count >= MANY:
        weights, nodes = weights * np.exp((1 - _DRAWN_IN**2) * nodes**2 / 2), _DRAWN_IN * nodes
    heavy = np.flatnonzero(weights > _NEGLIGIBLE * weights.max())
    chosen = heavy[np.indices((len(heavy),) * dimension).reshape(dimension, -1)]
    products = weights[chosen].prod(axis=0)
    kept = products > _NEGLIGIBLE * products.max()
    return Rule(nodes[chosen[:, kept]], products[kept] / products[kept].sum())


def on_the_prior(dimension: int, n_classes: int, n: int) -> Floats:
    return np.eye(dimension, 1 + dimension, 1)[:, :, None, None] * np.ones((n_classes, n))


def inverse_root(precision: Floats, floors: Floats) -> Floats:
    """The upper triangular U for which U U' is the inverse. No pivot is taken below its floor."""
    root = np.zeros(precision.shape)
    for d in range(len(root)):
        along = np.einsum("ie...,i...->e...", root[:d, :d], precision[:d, d])
        pivot = np.maximum(precision[d, d] - (along**2).sum(axis=0), floors[d])
        root[d, d] = pivot**-0.5
        root[:d, d] = -np.einsum("ie...,e...->i...", root[:d, :d], along) * root[d, d]
    return root


def placed(outcomes: LogDensity, placement: Floats) -> Floats:
    dimension, _, n_classes, _ = placement.shape
    rule, identity = gauss_hermite(3, dimension), np.eye(dimension)[:, :, None]
    linear = rule.nodes * rule.weights
    quadratic = (identity - rule.nodes[:, None] * rule.nodes) * rule.weights
    for passes in range(_MOST_PASSES):
        states = States(n_classes, rule, placement)
        heights = states.split(outcomes(states) - (states.effects**2).sum(axis=0) / 2)
        heights = heights * np.minimum(_STEEPEST / np.ptp(heights, axis=1, keepdims=True), 1)
        old = placement[:, 1:]
        # A posterior is at least as narrow as the prior, since every outcome is log-concave.
        root = inverse_root(
            np.tensordot(quadratic, heights, (2, 1)), np.einsum("ddkn->dkn", old) ** 2
        )
        step = np.einsum("dekn,dkn->ekn", root, np.tensordot(linear, heights, (1, 1)))
        length = np.sqrt((step**2).sum(axis=0))
        new = np.einsum("dekn,efkn->dfkn", old, root)
        step *= _LONGEST_STEP / np.maximum(length, _LONGEST_STEP)
        centre = placement[:, 0] + np.einsum("dekn,ekn->dkn", new, step)
        moved = np.concatenate([centre[:, None], new], axis=1)
        placement = moved if passes < _BOLD_PASSES else (placement + moved) / 2
        if not max(length.max(), 2 * np.abs(root - identity[..., None]).max()) > _SETTLED:
            break
    return placement


def matched(outcomes: LogDensity, placement: Floats) -> Floats:
    """Moved to each posterior's mean and covariance, from a placement that is roughly right."""
    dimension, _, n_classes, _ = placement.shape
    rule, identity = gauss_hermite(MANY, dimension), np.eye(dimension)
    for _ in range(_MOST_MATCHES):
        states = States(n_classes, rule, placement)
        shares = states.split(states.within_classes(outcomes(states) + states.log_weights)[0])
        mean = np.einsum("dq,kqn->knd", rule.nodes, shares)
        squares = np.tensordot(shares, rule.nodes[:, None] * rule.nodes, (1, 2))
        covariance = squares - mean[..., None] * mean[..., None, :]
        # A posterior that falls between the nodes would seem to have no width.
        covariance += _WIDENING * (identity - covariance)
        if not np.isfinite(covariance).all():
            break
        root = np.linalg.cholesky(covariance[..., ::-1, ::-1])[..., ::-1, ::-1]
        move = np.concatenate([mean[..., None], root], axis=-1)
        moved = np.einsum("dekn,knef->dfkn", placement[:, 1:], move)
        moved[:, 0] += placement[:, 0]
        placement = moved
        if max(np.abs(mean).max() / 2, 2 * np.abs(root - identity).max()) < _SETTLED:
            break
    return placement
