"""The class probabilities and random effects of the subjects that were fitted."""

from typing import Any, cast

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.errors import InputError
from semimix_cli.inference.classes import classification
from semimix_cli.latent.mixture_evaluation import MixtureEvaluation
from semimix_cli.output.memberships import Memberships
from semimix_cli.output.result import Classes
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.prediction.conditional import before_follow_up
from semimix_cli.workflow.fitted import Fitted, class_summary


def memberships(fitted: Fitted) -> Memberships:
    blueprint, dataset = fitted.model.structure.blueprint, fitted.loaded.dataset
    if blueprint.n_classes == 1 and not blueprint.n_effects:
        raise InputError(
            f"This {fitted.result.model} fit has one class and no random effects, so there is "
            "nothing to classify. Fit a model with `classes: 2` or more, or use `semimix predict`."
        )
    names = blueprint.classes.labels
    if fitted.result.status in FAILED_STATUSES:
        return Memberships(fitted.result, names, {"id": []})
    tables = {"": fitted.fit.posteriors()} if blueprint.n_classes > 1 else {}
    if tables and dataset.follow_up:
        tables["_without_survival"] = before_follow_up(fitted.population, dataset)
    columns: dict[str, Any] = dict(fitted.loaded.id_column)
    for suffix, probabilities in tables.items():
        columns[f"class{suffix}"] = np.array(names, dtype=object)[probabilities.argmax(axis=0)]
        columns |= {f"p{suffix}.{n}": row for n, row in zip(names, probabilities, strict=True)}
    summaries = (
        Classes(
            **class_summary(classification(probabilities, dataset.weights), blueprint.classes.names)
        )
        for probabilities in tables.values()
    )
    effects = blueprint.covariance.names
    for name, mean, spread in zip(effects, *_predicted_effects(fitted), strict=True):
        columns |= {f"effect.{name}": mean, f"effect_sd.{name}": spread}
    return Memberships(
        fitted.result, names, columns, next(summaries, None), next(summaries, None), effects
    )


def _predicted_effects(fitted: Fitted) -> Floats:
    """Each subject's posterior means, and standard deviations: (2, n_effects, n)."""
    population = fitted.population
    found = np.empty((2, population.blueprint.n_effects, fitted.model.dataset.n_rows))
    evaluation = cast(MixtureEvaluation, fitted.fit.best.evaluation)
    for state in map(evaluation.spread, evaluation.exit_states()) if found.size else ():
        effects = population.reported_effects(state.states.effects)
        mean, square = ((effects**power * state.posteriors).sum(axis=1) for power in (1, 2))
        found[..., state.chunk.rows] = mean, np.sqrt(np.maximum(square - mean**2, 0))
    return found
