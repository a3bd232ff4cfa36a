"""Results with rows for each subject, which are kept as columns until they are shown."""

from typing import Any

import numpy as np

from semimix_cli.output.csv_text import Columns


def as_rows(columns: Columns) -> list[dict[str, Any]]:
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
