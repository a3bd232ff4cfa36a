"""One chunk at given parameters: its posteriors, and its share of the derivatives.

A mixture's information is the posterior mean of the complete-data information less the
posterior variance of the complete-data score.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from semimix_cli.arrays import Floats, softmax
from semimix_cli.baseline.chains import Couplings
from semimix_cli.baseline.places import Touch
from semimix_cli.latent.chunks import Chunk
from semimix_cli.latent.mixes import Contrasts, Mixes, Weighted
from semimix_cli.latent.part import Density, SteppedDensity


@dataclass
class Curvature:
    """Sums of information over chunks: local coefficients, the baseline's values, and both."""

    local: Floats
    diagonal: Floats
    neighbours: Floats  # entry k joins values k and k + 1
    cross: Floats
    couplings: list[Couplings] = field(default_factory=list)

    def add_between(self, first: Touch, second: Touch, values: Floats) -> None:
        """Add the first rows' information between two values of the baseline."""
        if first.cause == second.cause:
            first.places.add(self.diagonal if first is second else self.neighbours, values)
        elif len(rows := np.flatnonzero(values)):
            earlier, later = first.places.position[rows], second.places.position[rows]
            self.couplings.append(Couplings(earlier, later, values[rows]))


class ChunkState:
    def __init__(
        self, chunk: Chunk, densities: list[tuple[slice, Density]], given: Floats | None
    ) -> None:
        """With `given` posteriors the log-likelihood is the expected complete-data one."""
        self.chunk, self.densities = chunk, densities
        self.stepped = [(s, d) for s, d in densities if isinstance(d, SteppedDensity)]
        joint = sum(
            (density.log_density for _, density in densities[1:]), densities[0][1].log_density
        )
        self.is_uncertain = given is None and len(joint) > 1
        if self.is_uncertain:
            self.posteriors, by_subject = softmax(joint)
        else:
            self.posteriors = np.ones(joint.shape) if given is None else given
            by_subject = np.einsum("kn,kn->n", self.posteriors, joint)
        common = sum(density.common_loglik for _, density in densities)
        self.loglik = chunk.sign * float(by_subject @ chunk.weights) + common

    @cached_property
    def resp(self) -> Floats:
        return self.posteriors * (self.chunk.sign * self.chunk.weights)

    def add_gradient(self, gradient: Floats) -> None:
        for span, density in self.densities:
            gradient[span] += density.gradient(self.resp)

    def add_exits(self, exits: Floats) -> None:
        """Add minus the gradient in the baseline's values, the events' own terms aside."""
        for _, density in self.stepped:
            density.add_exits(exits, self.resp)

    def scores(self, mixes: Mixes, n_local: int) -> Floats:
        """(n_local, R, n), up to terms that are the same in every state."""
        complete = sum(span.stop - span.start for span, _ in self.densities) == n_local
        scores = (np.empty if complete else np.zeros)((n_local, *mixes.shape[::2]))
        for span, density in self.densities:
            density.scores(mixes, scores[span])
        return scores

    def whole_scores(self, n_local: int) -> Floats:
        """Each subject's: (n_local, n)."""
        scores = self.scores(Weighted(self.posteriors), n_local)[:, 0]
        for span, density in self.densities:
            scores[span] += density.common_scores()
        return scores

    def add_information(self, information: Floats) -> None:
        """Add the complete-data information for the local coefficients."""
        for span, density in self.densities:
            information[span, span] += density.information(self.resp)

    def add_curvature(self, total: Curvature) -> None:
        self.add_information(total.local)
        sign, n_local = self.chunk.sign, len(total.local)
        if self.is_uncertain:
            mixes = Contrasts(self.posteriors, self.chunk.weights)
            scores = self.scores(mixes, n_local)
            flat = scores.reshape(n_local, -1)
            total.local -= sign * (flat @ flat.T)
        for span, density in self.stepped:
            mixed_rates = {}
            for touch in density.touches:
                own, rows = density.baseline_cross(touch, self.resp), touch.places.rows
                if not self.is_uncertain:
                    touch.places.add(total.cross[span], own)
                    continue
                mixed_rates[touch] = mixes.of(touch.rate, rows)
                cross = np.einsum("prn,rn->pn", scores[..., rows], sign * mixed_rates[touch])
                cross[span] += own
                touch.places.add(total.cross, cross)
            for first, second in combinations_with_replacement(density.touches, 2):
                values = density.baseline_curvature(first, second, self.resp)
                if self.is_uncertain:
                    both = (mixed_rates[touch][:, : len(values)] for touch in (first, second))
                    values -= sign * np.einsum("rn,rn->n", *both)
                total.add_between(first, second, values)
