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
_MOST_PASSES = 20

_MOST_MATCHES = 8
_WIDENING = 0.05  # the share of the last covariance that is kept
_BOLD_PASSES = 4  # after these a skewed posterior may make the nodes swing, so they move half way
# In standard deviations of the last placement:
_LONGEST_STEP = 3.0
_SETTLED = 0.4  # the largest move of any subject, after which the next would be about its square
_OVERSHOT = 1.0  # a fall in the lower bound, after which half of the step is taken back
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


def _newton_step(rule: Rule, heights: Floats, placement: Floats) -> tuple[Floats, Floats]:
    """The fitted quadratic's root, in the placement's units, and its top, in the root's."""
    heights = heights * np.minimum(_STEEPEST / np.ptp(heights, axis=1, keepdims=True), 1)
    bends = (np.eye(len(placement))[:, :, None] - rule.nodes[:, None] * rule.nodes) * rule.weights
    # A posterior is at least as narrow as the prior, since every outcome is log-concave.
    floors = np.einsum("ddkn->dkn", placement[:, 1:]) ** 2
    root = inverse_root(np.tensordot(bends, heights, (2, 1)), floors)
    slopes = np.tensordot(rule.nodes * rule.weights, heights, (1, 1))
    return root, np.einsum("dekn,dkn->ekn", root, slopes)


def _lower_bound(rule: Rule, heights: Floats, placement: Floats) -> Floats:
    """Of each log-likelihood, up to a constant. The best placement makes it highest."""
    return rule.weights @ heights + np.log(np.einsum("ddkn->dkn", placement[:, 1:])).sum(axis=0)


def placed(outcomes: LogDensity, placement: Floats) -> Floats:
    dimension, _, n_classes, n = placement.shape
    rule, identity = gauss_hermite(3, dimension), np.eye(dimension)[:, :, None, None]
    # For each subject: the longest step allowed, and the last step if it was cut short.
    reach, heading = np.full((n_classes, n), _LONGEST_STEP), np.zeros((dimension, n_classes, n))
    sound, sound_bound = placement, np.full((n_classes, n), -np.inf)
    for passes in range(_MOST_PASSES):
        states = States(n_classes, rule, placement)
        heights = states.split(outcomes(states) - (states.effects**2).sum(axis=0) / 2)
        bound = _lower_bound(rule, heights, placement)
        has_overshot = bound < sound_bound - _OVERSHOT
        sound = np.where(has_overshot, sound, placement)
        sound_bound = np.where(has_overshot, sound_bound, bound)
        root, step = _newton_step(rule, heights, placement)
        length = np.sqrt((step**2).sum(axis=0))
        new = np.einsum("dekn,efkn->dfkn", placement[:, 1:], root)
        move = np.einsum("dekn,ekn->dkn", new, step)
        # Many answers can put a posterior dozens of its widths away, so steps towards it double.
        is_onward = (move * heading).sum(axis=0) > 0
        reach = np.where(is_onward, 2 * reach, _LONGEST_STEP)
        move *= reach / np.maximum(length, reach)
        heading = move * ((length > reach) & ~has_overshot)
        moved = np.concatenate([(placement[:, 0] + move)[:, None], new], axis=1)
        change = max(length.max(), 2 * np.abs(root - identity).max())
        if not (has_overshot.any() or change > _SETTLED):
            return moved
        moved = np.where(is_onward | (passes < _BOLD_PASSES), moved, (placement + moved) / 2)
        placement = np.where(has_overshot, (sound + placement) / 2, moved)
    return sound


def matched(outcomes: LogDensity, placement: Floats) -> Floats:
    """Moved to each posterior's mean and covariance, from a placement that is roughly right."""
    dimension, _, n_classes, _ = placement.shape
    rule, identity = gauss_hermite(MANY, dimension), np.eye(dimension)
    for passes in range(_MOST_MATCHES):
        states = States(n_classes, rule, placement)
        shares = states.split(states.within_classes(outcomes(states) + states.log_weights)[0])
        mean = np.einsum("dq,kqn->knd", rule.nodes, shares)
        if passes == 0 and np.abs(mean).max() > _LONGEST_STEP:  # a posterior has left the nodes
            placement = placed(outcomes, placement)
            continue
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
