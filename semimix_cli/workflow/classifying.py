"""The class probabilities of the subjects that were fitted."""

from __future__ import annotations

from typing import Any

import numpy as np

from semimix_cli.errors import InputError
from semimix_cli.inference.classes import classification
from semimix_cli.models.prediction.survival import without_survival
from semimix_cli.output.memberships import Memberships
from semimix_cli.output.result import Classes
from semimix_cli.output.status import FAILED_STATUSES
from semimix_cli.workflow.fitted import Fitted, class_summary
from semimix_cli.workflow.predictions.labels import class_labels, id_column


def memberships(fitted: Fitted) -> Memberships:
    blueprint, dataset = fitted.model.structure.blueprint, fitted.loaded.dataset
    if blueprint.n_classes == 1:
        raise InputError(
            f"This {fitted.result.model} fit has one class, so there is nothing to classify. "
            "Fit a model with `classes: 2` or more, or use `semimix predict`."
        )
    names = class_labels(blueprint)
    if fitted.result.status in FAILED_STATUSES:
        return Memberships(fitted.result, names, {"id": []})
    tables = {"": fitted.fit.posteriors()}
    if blueprint.survival:
        tables["_without_survival"] = without_survival(fitted.population, dataset)
    columns: dict[str, Any] = dict(id_column(fitted.loaded))
    for suffix, probabilities in tables.items():
        columns[f"class{suffix}"] = np.array(names, dtype=object)[probabilities.argmax(axis=0)]
        columns |= {f"p{suffix}.{n}": row for n, row in zip(names, probabilities, strict=True)}
    summaries = (
        Classes(
            **class_summary(classification(probabilities, dataset.weights), blueprint.class_names)
        )
        for probabilities in tables.values()
    )
    return Memberships(fitted.result, names, columns, *summaries)
