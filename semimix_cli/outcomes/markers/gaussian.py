"""The Gaussian markers' part of the likelihood, from sums over each subject's visits.

A marker's residuals are F g - W b. F holds its values, any spline terms and minus the shared
covariates; W the columns whose coefficients b depend on the state, those of the class and of the
random effects. With m for a state's class indicators and scaled effects, b = B m. Sums of W W and
W F for each subject, and of F F for all, are then enough.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from semimix_cli.arrays import Floats, Integers, row_sums_by
from semimix_cli.latent.frame import Evidence, FramedStates, GaussianPart
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density
from semimix_cli.latent.states import States
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.plan import MarkerPlan
from semimix_cli.terms.predictor import Predictor, weighted_gram


class MarkerSums:
    """One marker's, for some subjects."""

    def __init__(self, plan: MarkerPlan, data: Markers, index: int, weights: Floats) -> None:
        series, transform, rows = plan.series, plan.transform, data.measured(index)
        self.plan, self.subject, n = plan, data.subject[rows], len(weights)
        values, design = data.values[index, rows], data.columns.take(rows)
        predictor = Predictor.of(series.covariates, design)
        own = np.vstack([transform.fixed(values) - plan.centre, transform.terms(values)])
        self.fixed = np.concatenate([own / series.unit, -predictor.shared])
        varying = np.concatenate([predictor.own, series.random_columns(design)])
        both = np.concatenate([varying, self.fixed])
        sums = np.array([row_sums_by(self.subject, both * column, n) for column in varying])
        self.ww, self.wf = (np.ascontiguousarray(s) for s in np.split(sums, [len(varying)], axis=1))
        self.n_own, self.n_shared = predictor.n_own, len(predictor.shared)
        counted = weights[self.subject]
        self.ff, self.count = weighted_gram(self.fixed, counted), float(counted.sum())
        jacobian = float(counted @ np.log(transform.fixed_slope(values)))
        self.constant = jacobian - self.count * math.log(series.unit * math.sqrt(2 * math.pi))
        self._picks: dict[tuple[int, int], Integers] = {}

    def picks(self, n_classes: int, n_effects: int) -> Integers:
        """Where each local coefficient lies among log sigma, g and the entries of B."""
        if (key := (n_classes, n_effects)) not in self._picks:
            g = 1 + np.arange(len(self.fixed))
            b = g[-1] + 1 + np.arange(len(self.ww) * sum(key)).reshape(len(self.ww), -1)
            root = [b[self.n_own + d, n_classes + e] for d, e in self.plan.series.pairs]
            split, own = self.plan.n_leading, b[: self.n_own, :n_classes].T.ravel()
            self._picks[key] = np.array([0, *g[1:split], *own, *g[split:], *root], np.intp)
        return self._picks[key]


class _Marker:
    """One marker at given local coefficients, which begin at `start`."""

    def __init__(
        self, sums: MarkerSums, local: Floats, start: int, n_classes: int, n_effects: int
    ) -> None:
        self.sums, self.picks = sums, sums.picks(n_classes, n_effects)
        self.span, split = slice(start, start + len(self.picks)), 1 + len(sums.fixed)
        whole = np.zeros(split + len(sums.ww) * (n_classes + n_effects))
        whole[1], whole[self.picks] = 1, local[self.span]
        self.log_sigma = whole[0]
        self.g = whole[1:split]
        self.b = whole[split:].reshape(len(sums.ww), -1)
        self.precision = np.exp(-2 * self.log_sigma)
        self.own, self.root = self.b[: sums.n_own, :n_classes], self.b[sums.n_own :, n_classes:]
        self.random = slice(sums.n_own, None)  # among the rows of W

    @property
    def projected(self) -> Floats:
        """Each subject's W'F g: (w, n)."""
        return self.g @ self.sums.wf

    @property
    def common_loglik(self) -> float:
        sums = self.sums
        squares = self.precision * self.g @ sums.ff @ self.g
        return float(sums.constant - sums.count * self.log_sigma - squares / 2)

    def derivatives(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The gradient and the complete-data information, from weighted moments of m."""
        sums, g, b = self.sums, self.g, self.b.ravel()
        wwmm = np.tensordot(sums.ww, second, (2, 2)).transpose(0, 2, 1, 3).reshape(b.size, b.size)
        wfm = np.tensordot(sums.wf, first, (2, 1)).transpose(0, 2, 1).reshape(b.size, -1)
        information = np.empty((1 + len(g) + len(b),) * 2)
        information[1:, 1:] = self.precision * np.block([[sums.ff, -wfm.T], [-wfm, wwmm]])
        coefficients = np.concatenate([g, b])
        slopes = -information[1:, 1:] @ coefficients
        squares = -slopes @ coefficients
        information[0] = information[:, 0] = 2 * np.append(squares, slopes)
        gradient = np.append(squares - sums.count, slopes)
        return gradient[self.picks], information[np.ix_(self.picks, self.picks)]

    def slope_falls(self, effects: Floats) -> Floats:
        """How far these scaled effects (D, ..., n) lower the slopes in the marker's own."""
        ww = self.sums.ww[self.random, self.random]
        return np.einsum(
            "abn,b...n->a...n", ww, np.tensordot(self.precision * self.root, effects, 1)
        )


class GaussianMarkers(GaussianPart):
    def __init__(self, markers: list[MarkerSums]) -> None:
        self.markers = markers

    def each(self, local: Floats, n_classes: int, n_effects: int) -> Iterator[_Marker]:
        start = 0
        for sums in self.markers:
            yield (marker := _Marker(sums, local, start, n_classes, n_effects))
            start = marker.span.stop

    def evidence(self, local: Floats, n_classes: int, axes: Floats) -> Evidence:
        size, n = len(axes), self.markers[0].ww.shape[-1]
        log_density, squares, grams, roots, slopes = np.zeros((n_classes, n)), [], [], [], []
        for marker in self.each(local, n_classes, size):
            ww, n_own, projected = marker.sums.ww, marker.sums.n_own, marker.projected[:, None]
            left = projected - marker.own.T @ ww[:, :n_own]
            both = (projected + left)[:n_own]
            log_density += np.einsum("ak,akn->kn", marker.precision / 2 * marker.own, both)
            root = marker.root @ axes
            squares.append(marker.precision * np.kron(root, root))
            grams.append(ww[n_own:, n_own:].reshape(-1, n))
            roots.append(marker.precision * root)
            slopes.append(left[n_own:])
        precision = (np.concatenate(squares).T @ np.concatenate(grams)).reshape(size, size, n)
        slope = np.tensordot(np.concatenate(roots).T, np.concatenate(slopes), 1)
        return Evidence(precision, slope, log_density)

    def at(self, local: Floats, states: States, moments: Floats) -> GaussianDensity:
        assert isinstance(states, FramedStates)
        return GaussianDensity(
            list(self.each(local, states.n_classes, len(states.placement))), states
        )


class GaussianDensity(Density):
    """A score is quadratic in the effects across the frame. `scores` gives its straight part, and
    the variance of the rest is taken from the information."""

    def __init__(self, markers: list[_Marker], states: FramedStates) -> None:
        self._markers, self._states, self._across = markers, states, states.frame.across
        self.log_density = states.repeat(states.frame.log_density)
        self.common_loglik = sum(marker.common_loglik for marker in markers)

    @cached_property
    def _variance(self) -> Floats:
        """Of the effects across the frame: (D, D, n)."""
        return np.einsum("drn,ern->den", self._across, self._across)

    def _derivatives(self, resp: Floats) -> list[tuple[Floats, Floats]]:
        states, n_classes = self._states, self._states.n_classes
        if states.n_points > 1:
            resp = resp.reshape(-1, states.n_points, resp.shape[1]).sum(axis=1)
            states = states.frame.states(states.inner)
        weighted, shares = states.effects * resp, states.collapse(resp)
        by_class, classes = states.collapse(weighted), np.arange(n_classes)
        first = np.concatenate([shares, by_class.sum(axis=1)])
        second = np.zeros((len(first), *first.shape))
        second[classes, classes] = shares
        second[n_classes:, :n_classes] = by_class
        second[:n_classes, n_classes:] = by_class.swapaxes(0, 1)
        np.einsum("dsn,esn->den", weighted, states.effects, out=second[n_classes:, n_classes:])
        second[n_classes:, n_classes:] += self._variance * shares.sum(axis=0)
        return [marker.derivatives(first, second) for marker in self._markers]

    def gradient(self, resp: Floats) -> Floats:
        return np.concatenate([gradient for gradient, _ in self._derivatives(resp)])

    def information(self, resp: Floats) -> Floats:
        information = -self._curved_variance(resp.sum(axis=0))
        for marker, (_, own) in zip(self._markers, self._derivatives(resp), strict=True):
            information[marker.span, marker.span] += own
        return information

    def _curved_variance(self, weights: Floats) -> Floats:
        """The score of L's entry (d, e) has the curved part minus `slope_falls`[d] by effect e."""
        across, markers = self._across, self._markers
        slope_falls = np.concatenate([marker.slope_falls(across) for marker in markers])
        own, mixed = (
            np.einsum("drn,ern->den", slope_falls, other) for other in (slope_falls, across)
        )
        covariance = np.tensordot(own * weights, self._variance, (2, 2)).transpose(0, 2, 1, 3)
        covariance += np.tensordot(mixed * weights, mixed, (2, 2)).transpose(0, 3, 2, 1)
        shares, row = np.zeros((markers[-1].span.stop, *mixed.shape[:2])), 0
        for marker in markers:
            shares[marker.span.start, row : row + len(marker.root)] = -marker.root
            for place, (d, e) in enumerate(reversed(marker.sums.plan.series.pairs), 1):
                shares[marker.span.stop - place, row + d, e] = 1
            row += len(marker.root)
        return np.tensordot(np.tensordot(shares, covariance), shares, ((1, 2), (1, 2)))

    def scores(self, mixes: Mixes, out: Floats) -> None:
        for marker in self._markers:
            self._scores(marker, mixes, out[marker.span])

    def _scores(self, marker: _Marker, mixes: Mixes, out: Floats) -> None:
        states, sums, effects = self._states, marker.sums, self._states.effects
        b = np.empty((len(sums.ww), *effects.shape[1:]))
        b[: sums.n_own] = states.repeat(marker.own[:, :, None])
        b[marker.random] = np.tensordot(marker.root, effects, 1)
        projected = marker.precision * marker.projected[:, None]
        slopes = projected - np.einsum("abn,bsn->asn", marker.precision * sums.ww, b)
        offsets = effects[:, : states.n_points]
        offsets = offsets - offsets.mean(axis=1, keepdims=True)
        slope_falls = marker.slope_falls(offsets)

        def straightened(score: Floats, curved: Floats) -> Floats:
            by_point = score.reshape(*curved.shape[:-2], -1, *curved.shape[-2:])
            by_point -= curved[..., None, :, :]
            return mixes.of(score)

        squares = (np.tensordot(marker.root, offsets, 1) * slope_falls).sum(axis=0)
        out[0] = straightened(-np.einsum("asn,asn->sn", b, projected + slopes), squares)
        by_g = mixes.of(np.einsum("afn,asn->fsn", marker.precision * sums.wf[:, 1:], b))
        split = sums.plan.n_leading
        shared = split + states.n_classes * sums.n_own
        out[1:split], out[shared : shared + sums.n_shared] = by_g[: split - 1], by_g[split - 1 :]
        for column in range(sums.n_own):
            out[split + column : shared : sums.n_own] = mixes.by_class(slopes[column]).swapaxes(
                0, 1
            )
        start = shared + sums.n_shared
        for d, slope in enumerate(slopes[marker.random]):
            count = sums.plan.series.first + d + 1
            curved = -slope_falls[d] * offsets[:count]
            out[start : start + count] = straightened(slope * effects[:count], curved)
            start += count

    def common_scores(self) -> Floats:
        found, n = [], self.log_density.shape[1]
        for marker in self._markers:
            sums = marker.sums
            residuals = marker.precision * marker.g @ sums.fixed
            by_g = -row_sums_by(sums.subject, sums.fixed * residuals, n)
            by_b = np.zeros((*marker.b.shape, n))
            curved = by_b[marker.random, self._states.n_classes :]
            curved -= marker.slope_falls(self._variance)
            squares = -marker.g @ by_g - np.tensordot(marker.root, curved)
            by_sigma = squares - np.bincount(sums.subject, minlength=n)
            found.append(np.vstack([by_sigma, by_g, by_b.reshape(-1, n)])[marker.picks])
        return np.concatenate(found)
