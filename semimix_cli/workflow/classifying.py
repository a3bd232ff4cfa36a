"""The class probabilities of the subjects that were fitted."""

from typing import Any

import numpy as np

from semimix_cli.errors import InputError
from semimix_cli.inference.classes import classification
from semimix_cli.output.memberships import Memberships
from semimix_cli.output.result import Classes
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.prediction.conditional import before_follow_up
from semimix_cli.workflow.fitted import Fitted, class_summary


def memberships(fitted: Fitted) -> Memberships:
    blueprint, dataset = fitted.model.structure.blueprint, fitted.loaded.dataset
    if blueprint.n_classes == 1:
        raise InputError(
            f"This {fitted.result.model} fit has one class, so there is nothing to classify. "
            "Fit a model with `classes: 2` or more, or use `semimix predict`."
        )
    names = blueprint.classes.labels
    if fitted.result.status in FAILED_STATUSES:
        return Memberships(fitted.result, names, {"id": []})
    tables = {"": fitted.fit.posteriors()}
    if dataset.follow_up:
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
    return Memberships(fitted.result, names, columns, *summaries)
