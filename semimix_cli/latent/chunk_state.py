"""One chunk at given parameters: its posteriors, and its share of the derivatives.

A mixture's information is the posterior mean of the complete-data information less the
posterior variance of the complete-data score.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations_with_replacement

import numpy as np

from semimix_cli.arrays import Addition, Floats, softmax
from semimix_cli.baseline.chains import ChainSystem, Couplings
from semimix_cli.baseline.moments import DenseCoupling, Moments, dense_product
from semimix_cli.baseline.places import Touch
from semimix_cli.latent.factor import Chunk
from semimix_cli.latent.mixes import Centred, Contrasts, Mixes, Weighted
from semimix_cli.latent.part import Density, SteppedDensity, SweptDensity
from semimix_cli.latent.states import States


@dataclass
class Curvature:
    """Sums of information over chunks: local coefficients, the baseline's values, and both."""

    local: Floats
    diagonal: Floats
    neighbours: Floats  # entry k joins values k and k + 1
    cross: Floats  # (n_local, n_moments, n_jumps)
    couplings: list[Couplings] = field(default_factory=list)
    dense: list[DenseCoupling] = field(default_factory=list)

    def system(self, moments: Moments, is_rough: bool) -> ChainSystem:
        rest = partial(dense_product, moments, self.dense) if self.dense else None
        return ChainSystem(
            self.diagonal, self.neighbours, Couplings.joined(self.couplings), rest, is_rough
        )

    def between(self, first: Touch, second: Touch, values: Floats) -> Iterator[Addition]:
        """The first rows' information between two values of the baseline."""
        if first.cause == second.cause:
            yield first.places.addition(
                self.diagonal if first is second else self.neighbours, values
            )
        elif len(rows := np.flatnonzero(values)):
            earlier, later = first.places.position[rows], second.places.position[rows]
            yield self.couplings, [Couplings(earlier, later, values[rows])]


class ChunkState:
    def __init__(
        self,
        chunk: Chunk,
        states: States,
        densities: list[tuple[slice, Density]],
        given: Floats | None,
    ) -> None:
        """With `given` class probabilities the log-likelihood is the expected one under them."""
        self.chunk, self.states, self.densities, self.given = chunk, states, densities, given
        self.stepped = [(s, d) for s, d in densities if isinstance(d, SteppedDensity)]
        self.swept = [(s, d) for s, d in densities if isinstance(d, SweptDensity)]
        joint = joint_density(densities)
        if states.rule is not None:
            joint = joint + states.log_weights
        self.posteriors: Floats
        if given is not None:
            self._within, by_class = states.within_classes(joint)
            self.posteriors = states.repeat(given) * self._within
            by_subject = np.einsum("kn,kn->n", given, by_class)
        elif len(joint) > 1:
            self.posteriors, by_subject = softmax(joint)
        else:
            self.posteriors, by_subject = np.ones(joint.shape), joint[0]
        common = sum(density.common_loglik for _, density in densities)
        self.loglik = chunk.sign * float(by_subject @ chunk.weights) + common

    @cached_property
    def resp(self) -> Floats:
        return self.posteriors * (self.chunk.sign * self.chunk.weights)

    def gradient_terms(self, gradient: Floats) -> Iterator[Addition]:
        for span, density in self.densities:
            yield gradient[span], density.gradient(self.resp)

    def exit_terms(self, exits: Floats) -> Iterator[Addition]:
        """Of minus the gradient in the baseline's moments, the events' own terms aside."""
        for _, density in self.stepped:
            yield from density.exit_terms(exits[0], self.resp)
        for _, swept in self.swept:
            for spans, rates in zip(swept.spans, swept.rates, strict=True):
                yield from spans.additions(exits, np.einsum("msn,sn->mn", rates, self.resp))

    def scores(self, mixes: Mixes, n_local: int) -> Floats:
        """(n_local, R, n), up to terms that are the same in every state."""
        complete = sum(span.stop - span.start for span, _ in self.densities) == n_local
        scores = (np.empty if complete else np.zeros)((n_local, *mixes.shape))
        for span, density in self.densities:
            density.scores(mixes, scores[span])
        return scores

    def whole_scores(self, n_local: int) -> Floats:
        """Each subject's: (n_local, n)."""
        scores = self.scores(Weighted(self.states, self.posteriors), n_local)[:, 0]
        for span, density in self.densities:
            scores[span] += density.common_scores()
        return scores

    def information_terms(self, information: Floats) -> Iterator[Addition]:
        """Of the complete-data information for the local coefficients."""
        for span, density in self.densities:
            yield information[span, span], density.information(self.resp)

    def _variance_mixes(self) -> Mixes | None:
        """None where the state is known."""
        states, posteriors = self.states, self.posteriors
        if states.rule is not None:
            shares = posteriors[None] if self.given is None else states.split(self._within)
            return Centred(states, shares, posteriors * self.chunk.weights)
        if self.given is None and states.size > 1:
            return Contrasts(states, posteriors, self.chunk.weights)
        return None

    def curvature_terms(self, total: Curvature) -> Iterator[Addition]:
        yield from self.information_terms(total.local)
        sign, n_local = self.chunk.sign, len(total.local)
        if mixes := self._variance_mixes():
            scores = mixes.finish(self.scores(mixes, n_local))
            flat = scores.reshape(n_local, -1)
            yield total.local, -sign * (flat @ flat.T)
        mixed_rates = {}
        for span, density in self.stepped:
            for touch in density.touches:
                own, rows = density.baseline_cross(touch, self.resp), touch.places.rows
                if not mixes:
                    yield touch.places.addition(total.cross[span, 0], own)
                    continue
                mixed_rates[touch] = mixes.finish(mixes.of(touch.rate, rows), rows)
                cross = np.einsum("prn,rn->pn", scores[..., rows], sign * mixed_rates[touch])
                cross[span] += own
                yield touch.places.addition(total.cross[:, 0], cross)
            for first, second in combinations_with_replacement(density.touches, 2):
                values = density.baseline_curvature(first, second, self.resp)
                if mixes and not self.swept:
                    both = (mixed_rates[touch][:, : len(values)] for touch in (first, second))
                    values -= sign * np.einsum("rn,rn->n", *both)
                yield from total.between(first, second, values)
        if mixes and self.swept:
            yield from self._sweep_terms(total, mixes, scores, mixed_rates)
        for span, swept in () if mixes else self.swept:
            for index, spans in enumerate(swept.spans):
                yield from spans.additions(
                    total.cross[span], swept.baseline_cross(index, self.resp)
                )

    def _sweep_terms(
        self, total: Curvature, mixes: Mixes, scores: Floats, touched: dict[Touch, Floats]
    ) -> Iterator[Addition]:
        """They make the variance dense in the baseline, so it is kept for each subject."""
        [(span, swept)], sign = self.swept, self.chunk.sign
        mixed = [mixes.finish(mixes.of(rates)) for rates in swept.rates]
        by_subject = np.ascontiguousarray(scores.transpose(2, 0, 1))
        for index, (spans, rates) in enumerate(zip(swept.spans, mixed, strict=True)):
            cross = sign * (by_subject @ np.ascontiguousarray(rates.T)).transpose(1, 2, 0)
            cross[span] += swept.baseline_cross(index, self.resp)
            yield from spans.additions(total.cross, cross)
        n_rows = len(by_subject)
        mixed += [np.pad(r, [(0, 0), (0, n_rows - r.shape[1])])[None] for r in touched.values()]
        every = np.ascontiguousarray(np.concatenate(mixed).T)
        places = [touch.places for touch in touched]
        yield (
            total.dense,
            [DenseCoupling(swept.spans, places, -sign * every.swapaxes(1, 2) @ every)],
        )


def joint_density(densities: list[tuple[slice, Density]]) -> Floats:
    first, *others = (density.log_density for _, density in densities)
    return sum(others, first)
