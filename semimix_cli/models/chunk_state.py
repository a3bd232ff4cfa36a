"""One chunk at given parameters: its posteriors, and its share of the derivatives.

A mixture's information is the posterior mean of the complete-data information less the
posterior variance of the complete-data score.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.models.baseline.chains import Couplings
from semimix_cli.models.chunks import Chunk
from semimix_cli.models.parts.hazard import HazardDensity
from semimix_cli.models.parts.part import Density, softmax


@dataclass
class Curvature:
    """Sums of information over chunks: local coefficients, the baseline's values, and both."""

    local: Floats
    diagonal: Floats
    cross: Floats
    couplings: list[Couplings] = field(default_factory=list)


def _contrasts(posteriors: Floats, weights: Floats) -> Floats:
    """K - 1 mixes whose scores' outer products add up to the weighted posterior variance.

    Mix r sets class r against the mean of the classes after it.
    """
    n_classes = len(posteriors)
    mixes = np.zeros((n_classes - 1, *posteriors.shape))
    later = posteriors[-1] + 1e-300
    for r in reversed(range(n_classes - 1)):
        total = later + posteriors[r]
        mixes[r, r] = np.sqrt(weights * posteriors[r] * later / total)
        np.multiply(posteriors[r + 1 :], -mixes[r, r] / later, out=mixes[r, r + 1 :])
        later = total
    return mixes


class ChunkState:
    def __init__(
        self, chunk: Chunk, densities: list[tuple[slice, Density]], given: Floats | None
    ) -> None:
        """With `given` posteriors the log-likelihood is the expected complete-data one."""
        self.chunk, self.densities = chunk, densities
        self.hazards = [(s, d) for s, d in densities if isinstance(d, HazardDensity)]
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
        for _, hazard in self.hazards:
            exits[hazard.part.span] += hazard.part.by_time(
                np.einsum("kn,kn->n", self.resp, hazard.rate)
            )

    def scores(self, mixes: Floats, n_local: int) -> Floats:
        """(n_local, R, n), up to terms that are the same in every class."""
        complete = sum(span.stop - span.start for span, _ in self.densities) == n_local
        scores = (np.empty if complete else np.zeros)((n_local, len(mixes), mixes.shape[2]))
        for span, density in self.densities:
            density.scores(mixes, scores[span])
        return scores

    def whole_scores(self, mixes: Floats, n_local: int) -> Floats:
        """(n_local, n) for one mix (K, n) whose weights add up to one."""
        scores = self.scores(mixes[None], n_local)[:, 0]
        for span, density in self.densities:
            scores[span] += density.common_scores()
        return scores

    def add_information(self, information: Floats) -> None:
        """Add the complete-data information for the local coefficients."""
        for span, density in self.densities:
            information[span, span] += density.information(self.resp)

    def add_curvature(self, total: Curvature) -> None:
        self.add_information(total.local)
        for span, hazard in self.hazards:
            part = hazard.part
            total.diagonal[part.span] += part.by_time(hazard.baseline_curvature(self.resp))
            if not self.is_uncertain:
                total.cross[span, part.span] += part.by_time(hazard.baseline_cross(self.resp))
        if self.is_uncertain:
            self._subtract_variance(total)

    def _subtract_variance(self, total: Curvature) -> None:
        sign, n_local = self.chunk.sign, len(total.local)
        mixes = _contrasts(self.posteriors, self.chunk.weights)
        scores = self.scores(mixes, n_local)
        flat = scores.reshape(n_local, -1)
        total.local -= sign * (flat @ flat.T)
        rates = [np.einsum("rkn,kn->rn", mixes, hazard.rate) for _, hazard in self.hazards]
        for (span, hazard), rate in zip(self.hazards, rates, strict=True):
            part = hazard.part
            cross = np.einsum("prn,rn->pn", scores, sign * rate)
            cross[span] += hazard.baseline_cross(self.resp)
            total.cross[:, part.span] += part.by_time(cross)
            total.diagonal[part.span] -= sign * part.by_time(np.einsum("rn,rn->n", rate, rate))
        for first, second in combinations(range(len(rates)), 2):
            values = -sign * np.einsum("rn,rn->n", rates[first], rates[second])
            rows, columns = (self.hazards[index][1].part.position for index in (first, second))
            total.couplings.append(Couplings(rows, columns, values))
