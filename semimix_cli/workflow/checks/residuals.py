"""Test a fit's assumptions on its residuals: a check for each part that the model has."""

from __future__ import annotations

from functools import partial

import numpy as np

from semimix_cli.inference.moments import MomentTests
from semimix_cli.models.residuals.calibration import Calibration
from semimix_cli.output.figures.residuals import calibration_figure
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check, findings_of
from semimix_cli.workflow.checks.answers import answer_checks
from semimix_cli.workflow.checks.examined import Examined
from semimix_cli.workflow.checks.proportionality import proportionality_checks


@np.errstate(all="ignore")  # an infinite estimate overflows on the way to a residual of zero
def residual_checks(examined: Examined, level: float, time_name: str) -> list[Check]:
    """None is made of a failed fit."""
    if not examined.fit.identification.is_usable:
        return []
    if examined.dataset.response:
        return [_calibration(examined, level)]
    return [*proportionality_checks(examined, level, time_name), *answer_checks(examined)]


def _calibration(examined: Examined, level: float) -> Check:
    assert examined.dataset.response is not None
    n_yes = examined.dataset.response.outcome.sum()
    rows = examined.rows_for(min(n_yes, examined.dataset.n_rows - n_yes))
    dataset = examined.dataset.take(rows)
    found = Calibration(examined.population, dataset)
    outcome = MomentTests(found.scores(), dataset).together(found.bends(), found.pearson)
    findings = findings_of([("curvature in the logit", outcome, None)])
    figure = partial(calibration_figure, found, level)
    notes = examined.sample_notes(rows)
    return Check(*readings.CALIBRATION, findings, "Departure", figure=figure, notes=notes)
