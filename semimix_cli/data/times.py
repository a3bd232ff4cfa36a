"""Merging the times that differ only by rounding error."""

import numpy as np

from semimix_cli.arrays import Floats

# Relative, so that the unit does not matter: far above the error of a subtraction or of a
# 15-digit export, and far below the gaps within millions of continuous times.
TOLERANCE = 1e-11


def merge_close_times(columns: list[Floats]) -> int:
    """Move each time, in place, onto the first of its group. Returns how many moved.

    A group reaches no further than the tolerance from its first time, so groups cannot chain.
    """
    times = np.concatenate(columns)
    times.sort()
    times = times[: np.searchsorted(times, np.inf)]
    gaps = np.diff(times)
    close = np.flatnonzero((gaps > 0) & (gaps <= TOLERANCE * times[1:]))
    moves: dict[float, float] = {}
    for earlier, later in zip(times[close].tolist(), times[close + 1].tolist(), strict=True):
        first = moves.get(earlier, earlier)
        if later - first <= TOLERANCE * later:
            moves[later] = first
    sources, targets = np.array(list(moves)), np.array(list(moves.values()))
    n_moved = 0
    for column in columns if moves else []:
        rows = np.flatnonzero(np.isin(column, sources))
        column[rows] = targets[np.searchsorted(sources, column[rows])]
        n_moved += len(rows)
    return n_moved
