"""Where rows meet a step baseline, and how their log densities depend on it there."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Addition, Flags, Floats, Integers, row_sums_by, sums_by

_LONG_RUN = 16  # rows, on average


class Places:
    """Where each of the first rows meets the baseline. A row counts only if it is `live`."""

    def __init__(self, position: Integers, live: Flags) -> None:
        self.position, self.live, self.rows = position, live.astype(float), slice(len(position))
        self._span = slice(int(position.min()), int(position.max()) + 1)
        self._offsets = position - self._span.start
        # Tied rows lie together, and are summed far faster as runs.
        starts = np.flatnonzero(np.diff(position, prepend=-1))
        self._runs = starts if _LONG_RUN * len(starts) < len(position) else None

    def addition(self, totals: Floats, values: Floats) -> Addition:
        """Of the first rows' values to the totals at their places, along the last axis."""
        offsets, size = self._offsets[: values.shape[-1]], self._span.stop - self._span.start
        if self._runs is not None:
            starts = self._runs[self._runs < len(offsets)]
            offsets, values = offsets[starts], np.add.reduceat(values, starts, axis=-1)
        sums = sums_by if values.ndim == 1 else row_sums_by
        return totals[..., self._span], sums(offsets, values, size)


@dataclass(frozen=True, eq=False)
class Touch:
    """How the log densities depend on one value of the baseline each: (K, n_rows)."""

    cause: int  # values of different causes lie in different chains
    places: Places
    rate: Floats  # minus their derivative in that value
    cross: Floats  # the rate's derivative in the cause's predictor, with the period's x held
    lever: Floats | None  # the derivative of the period's x in that value
    is_end: bool = False
