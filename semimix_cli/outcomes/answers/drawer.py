"""Draw the answers at the visits that a scheme supplies."""

import numpy as np

from semimix_cli.arrays import Random
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import FollowUp, Observed
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.levels import scale_probabilities
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.sampling.files import Files, as_words
from semimix_cli.sampling.sampler import Draw, Drawer, pick
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme

_CELLS = 2_000_000  # of the level probabilities held at once


def _blank(scheme: Scheme, cohort: Cohort, follow_up: FollowUp | None, random: Random) -> Items:
    """With the first level for every answer."""
    section = scheme.spec.of(ItemsSpec)
    attendance = scheme.visited(section, cohort, follow_up, random)
    return Items.of(section, attendance).coded(scheme.spec, cohort)


class AnswersDrawer(Drawer):
    @staticmethod
    def pilot(scheme: StatedScheme, cohort: Cohort, dataset: Dataset, random: Random) -> Observed:
        endless = dataset.follow_up and dataset.follow_up.endless()
        return _blank(scheme, cohort, endless, random)

    def drawn(self, draw: Draw, random: Random) -> Observed:
        items = _blank(self.scheme, draw.cohort, draw.dataset.follow_up, random)
        columns = self.population.blueprint.of(ItemsPlan).columns_of(items)
        for index, scale in enumerate(items.scales):
            cells = len(scale.items) * len(scale.levels) * self.population.n_classes
            width = max(_CELLS // cells, 1)
            for start in range(0, len(items.subject), width):
                visits = slice(start, start + width)
                own = draw.classes[items.subject[visits]]
                chances = scale_probabilities(
                    self.population,
                    index,
                    columns.take(visits),
                    draw.states.take(items.subject[visits]),
                )
                chances = chances[:, :, own, np.arange(len(own))]
                levels = pick(chances, random.random(chances.shape[1:]))
                scale.answers[:, visits] = np.where(scale.answers[:, visits] < 0, -1, levels)
        return items

    def write(self, files: Files, dataset: Dataset) -> None:
        for scale in dataset.of(Items).turned(self.spec.of(ItemsSpec).reversed_items).scales:
            for item, answers in zip(scale.items, scale.answers, strict=True):
                files.visits[ItemsSpec.name][item] = as_words(answers, [*scale.levels, ""])
