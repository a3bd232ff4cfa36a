"""The markers as a factor of the mixture."""

from dataclasses import dataclass

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.part import Parts
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.gaussian import GaussianMarkers, MarkerSums
from semimix_cli.outcomes.markers.parts import FamilyMarker, Stretch
from semimix_cli.outcomes.markers.plan import MarkersPlan

_GAUSSIAN_WORK = 2  # for a subject in each state, in visits of another family


@dataclass(frozen=True)
class MarkersFactor(Factor):
    plan: MarkersPlan
    data: Markers
    weights: Floats

    def parts(self, rows: Integers) -> Parts:
        data, weights, parts, gaussian = self.data.take(rows), self.weights[rows], Parts(), []
        for index, marker in enumerate(self.plan.markers):
            if marker.family:
                parts[marker.kind, index] = FamilyMarker(marker, data, index, len(rows))
                continue
            gaussian.append(MarkerSums(marker, data, index, weights))
            if marker.transform.size:
                parts["stretch", index] = Stretch(marker, data, index, weights)
        return parts | ({("gaussian", None): GaussianMarkers(gaussian)} if gaussian else {})

    @property
    def n_visits(self) -> int:
        n_others = sum(not series.is_gaussian for series in self.plan.measures)
        return n_others * len(self.data.subject) + _GAUSSIAN_WORK * len(self.weights)
