"""Cut the subjects into chunks that fit the processor's cache, each with its own parts."""

from collections.abc import Iterator

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.factor import Chunk, Factor, parts_of
from semimix_cli.parallel.threaded import threaded


def cut(outcomes: list[Factor], prior: Factor, weights: Floats, most: int) -> list[Chunk]:
    n_rows = len(weights)
    n_chunks = max(round(n_rows / min(most, *(factor.chunk_size for factor in outcomes))), 1)

    def chunks_of(factors: list[Factor], at_entry: bool) -> Iterator[Chunk]:
        def chunk(rows: Integers) -> Chunk:
            return Chunk(rows, weights[rows], parts_of([*factors, prior], rows), at_entry)

        wishes = filter(None, (factor.batches(n_chunks) for factor in factors))
        batches = next(wishes, None) or np.array_split(np.arange(n_rows), n_chunks)
        return threaded(chunk, batches)

    entered = [found for factor in outcomes if (found := factor.at_entry())]
    return [*chunks_of(outcomes, False), *(chunks_of(entered, True) if entered else ())]
