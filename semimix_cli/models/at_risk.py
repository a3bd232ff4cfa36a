"""The one count behind every product-limit estimate."""

from __future__ import annotations

import numpy as np

from semimix_cli.arrays import Floats, sums_by


def reaching(ends: Floats, weights: Floats, times: Floats, *, strictly: bool = False) -> Floats:
    """The weight of the rows that end at or after, or `strictly` after, each ascending time."""
    passed = np.searchsorted(times, ends, "left" if strictly else "right")
    return np.cumsum(sums_by(passed, weights, len(times) + 1)[::-1])[-2::-1]
