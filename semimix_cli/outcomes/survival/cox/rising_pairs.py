"""Sums over the pairs i < j of a permutation for which ranks[i] < ranks[j].

Each round splits every group of ranks by one bit, keeping the order, and counts the pairs that
it parts. Padding to a power of two gives all groups one size, so a round is a few array passes.
"""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers

_WORD = 64


def _padded(ranks: Integers) -> Integers:
    size = max(1 << (len(ranks) - 1).bit_length(), _WORD)
    return np.concatenate([ranks, np.arange(len(ranks), size)], dtype=np.int32, casting="unsafe")


def _split(keys: Integers, bit: int) -> tuple[Integers, Integers]:
    """The order that puts the keys without the bit first; and how many precede each with it."""
    is_high = (keys & bit) != 0
    high = np.flatnonzero(is_high)
    order = np.concatenate([np.flatnonzero(~is_high), high])
    high -= np.arange(len(high))
    return order, high


def weigh_rising_pairs(ranks: Integers, masses: Floats, asks: Floats) -> float:
    """Each pair counts masses[i] * asks[j]."""
    ranks = _padded(ranks)
    masses, asks = (np.pad(values, (0, len(ranks) - len(values))) for values in (masses, asks))
    total = 0.0
    middle = half = len(ranks) // 2
    while half:
        order, n_before = _split(ranks, half)
        ranks, masses, asks = ranks[order], masses[order], asks[order]
        before, asked = np.append(0, np.cumsum(masses[:middle])), asks[middle:]
        total += asked @ before[n_before] - (before[:-1:half] @ asked.reshape(-1, half)).sum()
        half //= 2
    return float(total)


def count_rising_pairs(ranks: Integers, asks: Flags) -> float:
    """Each pair counts asks[j]. With no masses to carry this is several times faster."""
    keys = _padded(ranks) * 2
    keys[: len(asks)] += asks
    total = 0
    middle = half = len(keys) // 2
    while half >= _WORD:
        order, n_before = _split(keys, 2 * half)
        keys = keys.take(order)
        asked = keys[middle:] & 1
        in_earlier_groups = asked.reshape(-1, half).sum(axis=1) @ np.arange(0, middle, half)
        total += int(np.einsum("i,i", n_before, asked) - in_earlier_groups)
        half //= 2
    # The ranks met so far in a group of 64 are the bits of one word.
    groups = keys.reshape(-1, _WORD)
    bits = np.uint64(1) << ((groups >> 1) & (_WORD - 1)).astype(np.uint64)
    lower = np.bitwise_count(np.cumsum(bits, axis=1) & (bits - np.uint64(1)))
    return float(total + (lower * (groups & 1)).sum())
