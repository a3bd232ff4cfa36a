"""Draw a simple outcome, with any smooth terms as stated or as fitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Floats, Random
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.observed import Observed
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.plan import SimplePlan
from semimix_cli.outcomes.simple.section import SECTION
from semimix_cli.sampling.files import Files
from semimix_cli.sampling.sampler import Draw, Drawer
from semimix_cli.sampling.scheme import Scheme
from semimix_cli.sampling.stated import StatedScheme
from semimix_cli.spec.simulation import ShapeSpec
from semimix_cli.terms.splines import smooth_columns

# On [0, 1], each with a range of 1.
_FORMS: dict[str, Callable[[Floats], Floats]] = {
    "line": lambda u: u,
    "hump": lambda u: 4 * u * (1 - u),
    "wave": lambda u: np.sin(2 * np.pi * u) / 2,
    "plateau": lambda u: 1 - (1 - u) ** 4,
}


def shape_at(shape: ShapeSpec, x: Floats) -> Floats:
    return shape.height * _FORMS[shape.form](np.interp(x, shape.over, [0.0, 1.0]))


class SimpleDrawer(Drawer):
    @staticmethod
    def pilot(scheme: Scheme, cohort: Cohort, dataset: Dataset, random: Random) -> Measured:
        return Measured.of(np.zeros(cohort.n)).coded(scheme.spec, cohort)

    def drawn(self, draw: Draw, random: Random) -> Observed:
        population, plan = self.population, self.population.blueprint.of(SimplePlan)
        blank = self.pilot(self.scheme, draw.cohort, draw.dataset, random)
        by_class = plan.predictor(blank).value(population.local(plan.name), population.n_classes)
        eta = by_class[draw.classes, np.arange(draw.cohort.n)]
        spans = population.structure.smooth_spans
        for smooth, span, x in zip(plan.smooths, spans, blank.smooth.values, strict=True):
            if isinstance(self.scheme, StatedScheme):
                eta += (curve := shape_at(self.scheme.stated.smooths[smooth.name], x))
            else:
                curve = population.values[span] @ smooth_columns(smooth, x)
            eta -= curve.mean()  # as in a fit, so that the intercept is the same number in both
        return replace(blank, values=plan.family.draw(eta, random))

    def write(self, files: Files, dataset: Dataset) -> None:
        column = files.add(self.spec.of(SECTION).column, dataset.of(Measured).values)
        files.spec[SECTION.name]["column"] = column
