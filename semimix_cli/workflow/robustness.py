"""When standard errors and likelihood ratios must be robust."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from semimix_cli.data.dataset import Dataset
from semimix_cli.inference.fit import Fit
from semimix_cli.inference.variance import with_scaling
from semimix_cli.output.report.checks import Check
from semimix_cli.output.result import DEPENDENCE, Reason, Robust
from semimix_cli.workflow.names import effects


def design_reasons(dataset: Dataset) -> Iterator[Reason]:
    if dataset.cluster is not None:
        yield "clusters"
    if dataset.sampling_weights is not None:
        yield "sampling_weights"


def reasons_for(dataset: Dataset, checks: Iterable[Check]) -> list[Reason]:
    """Why the likelihood is only a working one."""
    reasons = list(design_reasons(dataset))
    if dataset.has_recurrent_events and dataset.cluster is None:
        reasons.append("recurrent_events")
    found = (check.reason for check in checks if check.reason and check.noted("flagged"))
    return [*reasons, *dict.fromkeys(found)]


def settle(
    fit: Fit, stated: str | None, reasons: list[Reason], checked: bool = True
) -> tuple[Fit, str]:
    """The fit with any scaling, and its variance method. A stated method is obeyed.

    A saved fit that was not `checked` made no allowance for few clusters, and keeps that meaning.
    """
    method = stated or ("sandwich" if reasons else fit.likelihood.default_variance)
    is_scaled = method == "sandwich" or (method == "bootstrap" and bool(reasons))
    if is_scaled and fit.identification.is_usable:
        is_dependent = any(reason in DEPENDENCE for reason in reasons)
        fit = with_scaling(fit, never_below_one=is_dependent, by_student=checked)
    return fit, method


def robust_record(fit: Fit, reasons: list[Reason]) -> Robust | None:
    if fit.scaling is None:
        return None
    space, without = fit.likelihood.space, fit.held | fit.identification.irregular
    unfloored = replace(fit, scaling=replace(fit.scaling, floor=1e-12))
    names = [name for name in effects(space) or space.quantities if name not in without]
    ratios = [math.sqrt(unfloored.scale_and_df([name])[0]) for name in names]
    return Robust(
        reasons=reasons,
        few_clusters=fit.few_clusters,
        se_ratios=(min(ratios), max(ratios)) if ratios else None,
    )
