"""A column of labels, and the orders in which its names are listed."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Flags, Integers
from semimix_cli.words import fold, tidy

MISSING = -1
UNKNOWN = -2


@dataclass(frozen=True)
class Labels:
    codes: Integers  # positions in `names`, or MISSING
    names: list[str]
    is_ordered: bool = False  # by the table that they came from

    def __getitem__(self, rows: Integers | Flags | slice) -> Labels:
        return Labels(self.codes[rows], self.names, self.is_ordered)

    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def used(self) -> list[str]:
        return [name for name, count in zip(self.names, self.counts(), strict=True) if count]

    def recoded(self, names: Sequence[str]) -> Integers:
        """Each row's position in `names`, or MISSING, or UNKNOWN."""
        return np.array([*positions_in(names, self.names), MISSING], np.int32)[self.codes]


def positions_in(levels: Sequence[str], words: Iterable[str]) -> list[int]:
    """Each word's position in `levels`. Letter case counts only where it tells two apart."""
    exact = {tidy(level): position for position, level in enumerate(levels)}
    folded: dict[str, int] = {}
    for position, level in enumerate(levels):
        folded[fold(level)] = UNKNOWN if fold(level) in folded else position
    return [exact.get(tidy(word), folded.get(fold(word), UNKNOWN)) for word in words]


def as_number(label: str) -> float | None:
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def in_order(names: Iterable[str]) -> list[str]:
    """By value when all are numbers, else by case-folded code point."""
    ordered = sorted(names, key=lambda name: (name.casefold(), name))
    return ordered if None in map(as_number, ordered) else sorted(ordered, key=float)


def in_reading_order(names: Iterable[str]) -> list[str]:
    """With `Week 2` before `Week 10`."""

    def key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits.group().zfill(20), name.casefold())

    return sorted(names, key=key)


def as_labels(column: np.ndarray | Labels) -> Labels:
    if isinstance(column, Labels):
        return column
    values, codes = np.unique(column, return_inverse=True)
    return Labels(codes, [tidy(str(value)) for value in values])
