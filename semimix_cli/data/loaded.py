"""The data of a fit or of a prediction, with what is known of where they came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.provenance import Provenance
from semimix_cli.records import Notice

if TYPE_CHECKING:  # its library is slow to import, and a worker process never needs it
    from semimix_cli.data.identifiers import Identifiers
    from semimix_cli.data.request import Frames


@dataclass(frozen=True, eq=False, repr=False)
class Loaded:
    dataset: Dataset
    cohort: Cohort
    provenance: Provenance
    notices: list[Notice]
    lines: Integers  # where each dataset row is in its file
    identifiers: Identifiers | None
    frames: Frames  # the tables that a caller gave in place of files

    @cached_property
    def ids(self) -> list[str]:
        """Each dataset row's id, or its line number when there is no id."""
        if self.identifiers is None:
            return list(map(str, self.lines.tolist()))
        return self.identifiers.texts()

    @property
    def id_column(self) -> dict[str, np.ndarray]:
        """Without ids it is named `line`, so that nobody joins it to a column of ids."""
        return {"line" if self.identifiers is None else "id": np.array(self.ids, dtype=object)}
