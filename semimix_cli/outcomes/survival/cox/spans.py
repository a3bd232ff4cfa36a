"""Sums over rows that are each at risk for a run of event times, with no subtraction.

Taking those who have yet to enter from those who have yet to leave is faster, but cancels when
late entrants have far higher risks. Here each run is cut in two at the highest bit in which its
ends differ, and each half is a running sum within a block of that size.
"""

import numpy as np

from semimix_cli.arrays import Floats, Integers


def _in_blocks(values: Floats, width: int, step: int) -> Floats:
    return np.cumsum(values.reshape(-1, width)[:, ::step], axis=1)[:, ::step].ravel()


class Spans:
    def __init__(self, first: Integers, last: Integers, n_times: int) -> None:
        """A row whose `last` is before its `first` is never at risk."""
        self.n_rows, self.n_times, self.size = len(first), n_times, 1 << n_times.bit_length()
        bits = np.where(first <= last, np.frexp(first ^ last)[1], -1)
        # Each half: its rows, the block's width, its outer ends, and the way in from them.
        self.halves = []
        for bit in np.unique(bits[bits >= 0]).tolist():
            rows, width = np.flatnonzero(bits == bit), 1 << max(bit - 1, 0)
            self.halves.append((rows, width, first[rows], 1))
            if bit:
                self.halves.append((rows, width, last[rows], -1))

    def totals(self, values: Floats) -> Floats:
        totals = np.zeros(self.size, values.dtype)
        for rows, width, ends, step in self.halves:
            at_ends = np.zeros_like(totals)
            np.add.at(at_ends, ends, values[rows])
            totals += _in_blocks(at_ends, width, step)
        return totals[: self.n_times]

    def accumulated(self, jumps: Floats) -> Floats:
        sums = np.zeros(self.n_rows, jumps.dtype)
        padded = np.pad(jumps, (0, self.size - len(jumps)))
        for rows, width, ends, step in self.halves:
            sums[rows] += _in_blocks(padded, width, -step)[ends]
        return sums
