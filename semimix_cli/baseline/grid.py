"""The times at which step baselines jump: one chain for each cause and stratum, end to end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.baseline.segments import Segments


def time_order(time: Floats, chain: Integers | None) -> Integers:
    """The order by chain and then time."""
    order = np.argsort(time)
    if chain is None:
        return order
    # Small integers sort stably in linear time.
    labels = chain[order].astype(np.min_scalar_type(int(chain.max(initial=0))))
    return order[np.argsort(labels, kind="stable")]


def search(
    chains: Integers, times: Floats, chain: Integers | int, time: Floats, *, before: bool = False
) -> Integers:
    """How many sorted (chains, times) come up to, or strictly `before`, each (chain, time)."""
    side: Literal["left", "right"] = "left" if before else "right"
    if not isinstance(chain, np.ndarray):
        start, stop = np.searchsorted(chains, [chain, chain + 1])
        return start + np.searchsorted(times[start:stop], time, side)
    return np.searchsorted(_pairs(chains, times), _pairs(chain, time), side)


def _pairs(first: Integers, second: Floats) -> np.ndarray:
    """Complex numbers, which NumPy orders by real and then imaginary part."""
    pairs = np.empty(len(second), dtype=complex)
    pairs.real, pairs.imag = first, second
    return pairs


@dataclass(frozen=True, eq=False)
class Grid:
    chain: Integers  # cause * n_strata + stratum, ascending
    time: Floats  # ascending within a chain

    @staticmethod
    def of_sorted(chain: Integers, time: Floats) -> tuple[Grid, Integers]:
        """The grid of these sorted events, and each event's position in it."""
        new = np.ones(len(time), dtype=bool)
        new[1:] = (time[1:] != time[:-1]) | (chain[1:] != chain[:-1])
        return Grid(chain[new], time[new]), np.cumsum(new) - 1

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def segments(self) -> Segments:
        return Segments(self.chain)

    def locate(self, chain: Integers | int, time: Floats) -> tuple[Integers, Flags]:
        """The position of the last jump at or before each time, and whether there is one."""
        count = search(self.chain, self.time, chain, time)
        position = np.maximum(count - 1, 0)
        return position, (count > 0) & (self.chain[position] == chain)

    def outlived(self, chain: Integers | int, time: Floats) -> Flags:
        """Whether each time is after its chain's last jump."""
        last, any_jump = self.locate(chain, np.full(len(time), np.inf))
        return ~any_jump | (time > self.time[last])
