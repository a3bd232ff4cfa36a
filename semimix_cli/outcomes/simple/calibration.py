"""A yes-or-no outcome beside its fitted probability."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Floats, sums_by
from semimix_cli.checks.examined import Examined
from semimix_cli.checks.groups import quantile_codes
from semimix_cli.chi_square import normal_limit
from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.moments import MomentTests
from semimix_cli.latent.population import Population
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.plan import SimplePlan
from semimix_cli.output.figures.base import COLOURS, GREY, Figure
from semimix_cli.output.report.checks import Check, findings_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_CALIBRATION = (
    "calibration",
    "Calibration",
    "The test adds the square and the cube of the fitted logit to the model. When it is flagged, "
    "the probabilities are too high in some range and too low in another: look for a missing "
    "interaction, or a linear term that should be smooth.",
)


class Calibration:
    """Its scores hold each residual's standard deviation in place of the residual."""

    def __init__(self, population: Population, dataset: Dataset) -> None:
        plan, measured = population.blueprint.of(SimplePlan), dataset.of(Measured)
        self._columns = plan.predictor(measured).columns
        self._logit = population.local(plan.name) @ self._columns
        self._chance, variance = plan.family.mean(self._logit)
        self._deviation = np.sqrt(np.maximum(variance, 1e-30))
        self.pearson = (measured.values - self._chance) / self._deviation
        group = quantile_codes(self._logit.round(9), int(np.clip(dataset.n_rows // 30, 3, 10)))
        self.sizes = sums_by(group, dataset.weights)
        self.observed = sums_by(group, measured.values * dataset.weights) / self.sizes
        self.fitted = sums_by(group, self._chance * dataset.weights) / self.sizes

    def scores(self) -> Floats:
        """Without the penalty, whose bias would otherwise be taken for a lack of fit."""
        return self._columns * self._deviation

    def bends(self) -> Floats:
        """The scores of a squared and a cubed logit."""
        logit = np.clip(self._logit, *np.quantile(self._logit, [0.025, 0.975]))
        logit = logit - logit.mean()
        return np.array([logit**2, logit**3]) * self._deviation


def checks(plan: SimplePlan, examined: Examined) -> Iterator[Check]:
    n_yes = examined.dataset.of(Measured).values.sum()
    rows = examined.rows_for(float(min(n_yes, examined.dataset.n_rows - n_yes)))
    dataset = examined.dataset.take(rows)
    found = Calibration(examined.population, dataset)
    outcome = MomentTests(found.scores(), dataset).together(found.bends(), found.pearson)
    findings = findings_of([("curvature in the logit", outcome, None)])
    figure = partial(calibration_figure, found, examined.level)
    notes = examined.sample_notes(rows)
    yield Check(*_CALIBRATION, findings, "Departure", figure=figure, notes=notes)


def calibration_figure(found: Calibration, level: float) -> Figure:
    half = normal_limit(level) * np.sqrt(found.fitted * (1 - found.fitted) / found.sizes)
    lower, upper = np.clip([found.fitted - half, found.fitted + half], 0, 1)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.fill_between(found.fitted, lower, upper, color=GREY, alpha=0.15, linewidth=0)
        axes.plot(found.fitted, found.fitted, color=GREY, linewidth=0.9)
        axes.plot(found.fitted, found.observed, "o", color=COLOURS[0], markersize=5)
        axes.set(xlabel="Mean fitted probability", ylabel="Observed share")

    return Figure(
        "calibration",
        "Observed against fitted probability",
        f"Subjects are put in {len(found.sizes)} groups by their fitted probability. If the model "
        f"holds, about {100 * level:g}% of such points fall in the band around the diagonal.",
        draw,
        {
            "subjects": found.sizes,
            "fitted": found.fitted,
            "observed": found.observed,
            "lower": lower,
            "upper": upper,
        },
        (4.6, 3.6),
    )
