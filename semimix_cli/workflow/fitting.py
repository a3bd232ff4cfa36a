"""Fit a spec, or take a saved fit up again."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from semimix_cli.data.loaded import Loaded
from semimix_cli.engine.climb import Plan, has_classes
from semimix_cli.engine.likelihood import UndefinedError
from semimix_cli.engine.newton import NEGLIGIBLE
from semimix_cli.engine.search import LocalMaximum, Search
from semimix_cli.engine.space import Space
from semimix_cli.errors import InputError
from semimix_cli.inference.accuracy import allowed_error
from semimix_cli.inference.fit import Fit, accurate, find_fit, fit_of, refit, searched, settled
from semimix_cli.inference.variance import Variance
from semimix_cli.latent.build import bind, build
from semimix_cli.latent.model import Model
from semimix_cli.latent.saved import SavedModel
from semimix_cli.outcomes.outcome import outcomes_of
from semimix_cli.outcomes.registry import spec_from_mapping
from semimix_cli.output.result import FitResult, Origin
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.parallel.runner import Runner
from semimix_cli.spec.schema import Spec
from semimix_cli.workflow.estimands import Estimands
from semimix_cli.workflow.fitted import Fitted
from semimix_cli.workflow.intervals import with_first_intervals
from semimix_cli.workflow.names import check_values, expand
from semimix_cli.workflow.robustness import design_reasons, robust_record, settle
from semimix_cli.workflow.summary import summarise
from semimix_cli.workflow.targets import Targets, check_names


def plan_of(spec: Spec, space: Space) -> Plan:
    settings = spec.fit
    if settings.fixed:
        check_values(settings.fixed, space, "fit.fixed")
    if settings.start:
        check_values(settings.start | settings.fixed, space, "fit.start")
    return Plan(
        settings.algorithm,
        settings.starts,
        settings.seed,
        dict.fromkeys(space.zeros, 0.0) | settings.fixed,
        settings.start,
        settings.max_iterations,
    )


def supported_fit(spec: Spec, model: Model, runner: Runner, seed: int | None = None) -> Fit:
    """The model's fit, or that of a simpler one where an outcome finds that it needs one."""

    def fit_to(model: Model) -> Fit:
        plan = plan_of(spec, model.space)
        return searched(model, plan if seed is None else replace(plan, seed=seed), runner)

    model = simplified_without_classes(spec, model, runner)
    found = fit_to(model)
    simpler = _simplified(model, found)
    if simpler is model and not (found := accurate(found)).identification.is_usable:
        simpler = _simplified(model, found)
    return found if simpler is model else accurate(fit_to(simpler))


def simplified_without_classes(spec: Spec, model: Model, runner: Runner) -> Model:
    """What one class cannot support more cannot either, and a search would wander."""
    if model.is_exact or not has_classes(model):
        return model
    single = model.with_classes(1)
    plan = plan_of(spec, model.space).unlabelled(single.space)
    return _simplified(cast(Model, model), searched(single, plan, runner))


def _simplified(model: Model, found: Fit) -> Model:
    blueprint = model.structure.blueprint
    outcomes = [outcome.simplified(found) or outcome for outcome in outcomes_of(blueprint)]
    if all(map(operator.is_, outcomes, blueprint.outcomes, strict=True)):
        return model
    return bind(blueprint.model_copy(update={"outcomes": outcomes}), model.dataset)


def _profiled(spec: Spec, space: Space, estimands: Sequence[str]) -> list[str]:
    asked = spec.inference.profile
    names = [] if asked == "none" else [asked] if isinstance(asked, str) else asked
    return expand(names, space, "inference.profile", estimands)


def _complete(
    spec: Spec, origin: Origin, loaded: Loaded, found: Fit, runner: Runner, checked: bool = True
) -> Fitted:
    fitted = summarise(spec, origin, loaded, found, runner, checked)
    names = _profiled(spec, found.likelihood.space, fitted.estimands.names)
    if spec.inference.profile != "none":
        # An infinite estimate has nothing else to show.
        names += [name for name in found.identification.infinite if name not in names]
    return with_first_intervals(fitted, names, runner)


def fit(spec: Spec, origin: Origin, loaded: Loaded, runner: Runner) -> Fitted:
    model = build(spec, loaded.dataset)
    # Refuse a wrong name before the work, not after it.
    check_names(spec, model.space)
    _profiled(spec, model.space, list(Targets(spec, loaded.cohort, model.dataset).by_name))
    try:
        found = supported_fit(spec, model, runner)
    except UndefinedError:
        raise InputError(
            "The likelihood cannot be computed at any starting point. Check that the values in "
            "fit.fixed and fit.start are in the data's units, and that no covariate is extreme."
        ) from None
    return _complete(spec, origin, loaded, found, runner)


def _found_again(result: FitResult, saved: SavedModel, model: Model, plan: Plan) -> Fit:
    """The saved maximum, or where a failed fit stopped."""
    failed = result.status in FAILED_STATUSES

    def is_as_saved(found: Fit) -> bool:
        rounding = 1e-4 + 1e-10 * abs(found.loglik) if model.is_exact else allowed_error(model)
        return failed or (
            result.loglik is not None and abs(found.loglik - result.loglik) <= rounding
        )

    with suppress(UndefinedError), np.errstate(all="ignore"):
        point = model.adopt(saved.values, saved.baseline)
        if failed or (ascent := settled(model, point, plan)).decrement > NEGLIGIBLE:
            found = refit(model, replace(plan, max_iterations=1 if failed else None), point)
        else:  # climbing on would move an infinite estimate, and with it the log-likelihood
            found = fit_of(model, plan, Search(ascent))
        if is_as_saved(found) and (failed or found.identification.is_usable):
            return found
    # Beside an infinite estimate the saved baseline may have left the range of a double.
    if failed or saved.flat_axes.size:
        with suppress(UndefinedError):
            if is_as_saved(found := find_fit(model, plan, Runner())):
                return found
    raise InputError("The fit file's estimates do not fit its data. Run `semimix fit` again.")


def resume(result: FitResult, spec: Spec, loaded: Loaded, runner: Runner | None = None) -> Fitted:
    """`loaded` must be the data that were fitted. Changed inference settings are applied."""
    saved = SavedModel.from_state(result.state, spec, uncertainty=False)
    model = bind(saved.blueprint, loaded.dataset)
    plan = plan_of(spec, model.space)
    found = _found_again(result, saved, model, plan)
    if result.status in FAILED_STATUSES:
        found = replace(found, identification=replace(found.identification, status=result.status))
        return Fitted(spec, loaded, found, None, result, Estimands(spec, loaded.cohort, found))
    # Where a rival's baseline is not known, its height is found when it is climbed again.
    rivals = (model.adopt(values, saved.baseline) for values in saved.rivals)
    search = replace(
        found.search,
        best=found.best.stopped(result.convergence.iterations, found.best.stop),
        rivals=tuple(LocalMaximum(found.loglik, point, 0, True) for point in rivals),
        starts_tried=result.convergence.starts_tried,
        starts_at_best=result.convergence.starts_at_best,
        screened_on=result.convergence.screened_on,
    )
    found = replace(found, plan=plan, search=search)
    earlier = spec_from_mapping(result.spec).inference
    if spec.inference != earlier:
        checked = result.checks is not None or spec.inference.se != earlier.se
        return _complete(spec, result.origin, loaded, found, runner or Runner(), checked)
    reasons = result.robust.reasons if result.robust else list(design_reasons(model.dataset))
    if result.robust or reasons:
        found, _ = settle(found, result.se_method, reasons, result.checks is not None)
        result = result.model_copy(
            update={"robust": result.robust or robust_record(found, reasons)}
        )
    assert result.covariance is not None and saved.covariance is not None
    size = len(result.covariance.names)
    reported = np.array(result.covariance.matrix, dtype=float).reshape(size, size)
    variance = Variance(result.se_method, saved.covariance, reported)
    return Fitted(spec, loaded, found, variance, result, Estimands(spec, loaded.cohort, found))
