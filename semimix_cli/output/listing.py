"""Results with rows for each subject, which are kept as columns until they are shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from semimix_cli.arrays import Integers

# Lists, arrays or `Coded` of one length, by header: the form for a table with a row per subject.
Columns = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Coded:
    """The column `labels[codes]`, in a form that lets each label be spelt only once."""

    labels: np.ndarray
    codes: Integers

    def __len__(self) -> int:
        return len(self.codes)


def decoded(column: Any) -> Any:
    return column.labels[column.codes] if isinstance(column, Coded) else column


def as_rows(columns: Columns) -> list[dict[str, Any]]:
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in map(decoded, columns.values())]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
