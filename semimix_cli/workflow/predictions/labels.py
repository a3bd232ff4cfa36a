"""What subjects and classes are called in results with a row for each subject."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.models.blueprint import Blueprint

if TYPE_CHECKING:
    from semimix_cli.data.loading import Loaded


def id_column(loaded: Loaded) -> dict[str, np.ndarray]:
    """Without ids it is named `line`, so that nobody joins it to a column of ids."""
    return {"line" if loaded.identifiers is None else "id": np.array(loaded.ids, dtype=object)}


def class_labels(blueprint: Blueprint) -> list[str]:
    return list(blueprint.class_names or map(str, range(1, blueprint.n_classes + 1)))
