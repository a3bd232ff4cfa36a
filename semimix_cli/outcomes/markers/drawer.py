"""Draw the markers at the visits that a scheme supplies."""

import numpy as np

from semimix_cli.arrays import Random
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import FollowUp, Observed
from semimix_cli.families import family_named
from semimix_cli.outcomes.markers.data import Markers
from semimix_cli.outcomes.markers.fitted import FittedMarker
from semimix_cli.outcomes.markers.section import GAUSSIAN, MarkersSpec
from semimix_cli.sampling.files import Files
from semimix_cli.sampling.sampler import Draw, Drawer
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme


def _blank(scheme: Scheme, cohort: Cohort, follow_up: FollowUp | None, random: Random) -> Markers:
    """With zero for every value."""
    section = scheme.spec.of(MarkersSpec)
    attendance = scheme.visited(section, cohort, follow_up, random)
    values = np.where(attendance.cells < 0, np.nan, 0.0)
    return Markers.of(attendance, values).coded(scheme.spec, cohort)


class MarkersDrawer(Drawer):
    @staticmethod
    def pilot(scheme: StatedScheme, cohort: Cohort, dataset: Dataset, random: Random) -> Observed:
        endless = dataset.follow_up and dataset.follow_up.endless()
        data = _blank(scheme, cohort, endless, random)
        for values, marker in zip(data.values, scheme.spec.of(MarkersSpec).each, strict=True):
            if marker.family == GAUSSIAN:
                values += random.exponential(size=len(values))
            else:
                values += family_named(marker.family).draw(np.zeros(len(values)), random)
        return data

    def drawn(self, draw: Draw, random: Random) -> Observed:
        data = _blank(self.scheme, draw.cohort, draw.dataset.follow_up, random)
        own = draw.classes[data.subject], np.arange(len(data.subject))
        for values, marker in zip(data.values, FittedMarker.every(self.population), strict=True):
            values += marker.draw(marker.eta_at(data, slice(None), draw.states)[own], random)
        return data

    def write(self, files: Files, dataset: Dataset) -> None:
        data = dataset.of(Markers)
        files.visits[data.name] |= dict(
            zip(data.section(self.spec).all_items, data.values, strict=True)
        )
