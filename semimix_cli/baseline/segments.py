"""Running sums and differences that begin afresh in each stratum, along the last axis."""

from functools import cached_property

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers

_FEW = 32


class Segments:
    """Runs of equal labels. No sum crosses two, so a large stratum cannot swamp a small one."""

    def __init__(self, labels: Integers) -> None:
        self.size = len(labels)
        self.starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1])[: self.size])
        self.stops = np.append(self.starts[1:], self.size)[: len(self.starts)]

    @cached_property
    def _padded(self) -> list[tuple[Integers, Flags]]:
        """Runs of similar length as the rows of one table, and which of its cells are real."""
        lengths = self.stops - self.starts
        sizes = np.ceil(np.log2(lengths))
        tables = []
        for size in np.unique(sizes):
            chosen = sizes == size
            steps = np.arange(lengths[chosen].max())
            cells = np.minimum(self.starts[chosen, None] + steps, self.size - 1)
            tables.append((cells, steps < lengths[chosen, None]))
        return tables

    def running(self, values: Floats, *, backward: bool = False) -> Floats:
        """Sums from each run's start, or back from its end."""
        sums, step = np.empty(values.shape, values.dtype), -1 if backward else 1
        if len(self.starts) <= _FEW:
            for start, stop in zip(self.starts, self.stops, strict=True):
                run = values[..., start:stop][..., ::step]
                np.cumsum(run, axis=-1, out=sums[..., start:stop][..., ::step])
            return sums
        for cells, real in self._padded:
            table = np.where(real, values[..., cells], 0)[..., ::step]
            sums[..., cells[real]] = np.cumsum(table, axis=-1)[..., ::step][..., real]
        return sums

    def previous(self, values: Floats, fill: float = 0.0) -> Floats:
        shifted = np.empty(values.shape)
        shifted[..., 1:] = values[..., :-1]
        shifted[..., self.starts] = fill
        return shifted

    def following(self, values: Floats) -> Floats:
        shifted = np.empty(values.shape)
        shifted[..., :-1] = values[..., 1:]
        shifted[..., self.stops - 1] = 0
        return shifted

    def increments(self, values: Floats) -> Floats:
        return values - self.previous(values)
