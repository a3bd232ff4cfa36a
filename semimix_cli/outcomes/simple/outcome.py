"""A simple family as an outcome."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.latent.blueprint import Blueprint
from semimix_cli.latent.factor import PLAIN_ROWS
from semimix_cli.latent.model import Model
from semimix_cli.outcomes.outcome import Outcome
from semimix_cli.outcomes.simple import calibration
from semimix_cli.outcomes.simple.additive import Additive
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.drawer import SimpleDrawer
from semimix_cli.outcomes.simple.plan import SimplePlan
from semimix_cli.outcomes.simple.section import SECTION
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.prediction.uncertainty import Estimates
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import in_words
from semimix_cli.words import in_prose


class SimpleOutcome(SimplePlan, Outcome):
    noun, drawer = "outcomes", SimpleDrawer
    meanings = {"beta": "the logarithm of a covariate's ratio"}

    checks = calibration.checks

    def own_model(self, blueprint: Blueprint) -> type[Model] | None:
        return Additive if self.smooths else None

    def predict(self, setting: Setting, landmark: Landmark | None) -> Draft:
        dataset, uncertainty = setting.loaded.dataset, setting.uncertainty
        measured, found = dataset.of(Measured), Estimates.blank(1, dataset.n_rows)
        for start in range(0, dataset.n_rows, PLAIN_ROWS):
            rows = slice(start, start + PLAIN_ROWS)
            columns = self.predictor(measured.take(rows)).columns
            mean, slope = self.family.mean(setting.population.local(self.name) @ columns)
            found.value[0, rows] = mean
            if uncertainty is not None:
                found.fill(
                    0, rows, (mean, *uncertainty.errors(uncertainty.local.T @ columns * slope))
                )
        lowest, highest = np.array([(s.knots[0], s.knots[-1]) for s in self.smooths]).T[..., None]
        outside = ((measured.smooth.values < lowest) | (measured.smooth.values > highest)).any(
            axis=0
        )
        title, ids = setting.spec.of(SECTION).mean_in_words, setting.loaded.id_column
        return Draft(title, ids, {}, found, [self.family.limits], {"outside_range": outside})

    def words(self, spec: Spec) -> Iterator[str]:
        linear = f", linear in {in_words(self.covariates)}" if self.covariates else ""
        yield f"The outcome follows a {self.family.model} model{linear}."
        if self.smooths:
            yield (
                f"It is smooth in {in_prose([smooth.name for smooth in self.smooths])}, by "
                "cubic splines with a curvature penalty whose weight is chosen by REML."
            )


OUTCOME = SimpleOutcome
