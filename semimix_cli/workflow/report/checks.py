"""Test a fit's assumptions on its residuals: a check for each part that the model has."""

from __future__ import annotations

from semimix_cli.arrays import Floats
from semimix_cli.inference.moments import MomentTests
from semimix_cli.models.residuals.calibration import Calibration
from semimix_cli.output.figures.residuals import calibration_figure
from semimix_cli.output.report import readings
from semimix_cli.output.report.checks import Check, findings_of
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.report.answer_checks import answer_checks
from semimix_cli.workflow.report.proportionality import proportionality_checks


def residual_checks(fitted: Fitted, posteriors: Floats) -> list[Check]:
    """None is made of a failed fit."""
    fit, dataset = fitted.fit, fitted.model.dataset
    if not fit.identification.is_usable:
        return []
    if dataset.response:
        return [_calibration(fitted)]
    scores = fit.identification.axes.T @ fit.best.evaluation.scores(fit.best.quadratic)
    return [
        *proportionality_checks(fitted, posteriors, scores),
        *answer_checks(fitted, posteriors, scores),
    ]


def _calibration(fitted: Fitted) -> Check:
    found = Calibration(fitted.population, fitted.model.dataset)
    outcome = MomentTests(found.scores(), fitted.model.dataset).together(
        found.bends(), found.pearson
    )
    findings = findings_of([("curvature in the logit", outcome, None)])
    figure = calibration_figure(found, fitted.result.level)
    return Check(*readings.CALIBRATION, findings, "Departure", figure=figure)
