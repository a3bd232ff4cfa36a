"""From estimates and standard errors to intervals, flags and the warnings that explain them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semimix_cli.arrays import Flags
from semimix_cli.inference.probability_limits import Limits
from semimix_cli.output.predictions import FLAGS, Predictions
from semimix_cli.prediction.uncertainty import Estimates
from semimix_cli.records import Notice
from semimix_cli.words import counted

# A prediction that runs to 0 or 1 with an infinite estimate is this close when the fit stops.
_AT_LIMIT = 1e-4

_MEANINGS = {
    "undefined": "in the fit nobody like this survives to the time of --given",
    "infinite_estimate": "they rest on an infinite estimate, so there is no interval, and no "
    "estimate unless it tends to 0 or 1",
    "zero_or_one": "the estimate is exactly 0 or 1, as when the fit had no event in the period, "
    "and has no interval. That does not make the outcome certain",
    "after_last_event": "the time is after the last event that was fitted (in the stratum), so "
    "the curve there is an assumption and not an estimate",
    "outside_range": "a smooth term is beyond the values that were fitted, and is continued as a "
    "straight line",
    "nobody_at_risk": "for part of the period nobody in the fit was at risk, as before the first "
    "entry, and the hazard there is taken as zero. For someone known to be event-free at a later "
    "time S, use --given S",
    "outside_path": "the subject's rows do not cover the whole period, so the nearest earlier "
    "row's covariates, or the first row's, are assumed to hold",
}


@dataclass(frozen=True, eq=False)
class Draft:
    title: str
    units: dict[str, np.ndarray]
    quantities: dict[str, list[Any]]
    estimates: Estimates
    limits: Sequence[Limits]  # for each quantity
    flagged: dict[str, Flags] = field(default_factory=dict)  # each broadcasts to the estimates
    notes: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    are_probabilities: bool = True

    def finish(self, z: float) -> tuple[Predictions, list[Notice]]:
        """With intervals of `z` standard errors. Takes over the arrays of `estimates`."""
        value, se, unbounded = self.estimates.value, self.estimates.se, self.estimates.unbounded
        undefined, certain = np.isnan(value), ((value == 0) | (value == 1)) & self.are_probabilities
        flagged = self.flagged | {
            "undefined": undefined,
            "infinite_estimate": unbounded & ~undefined,
            "zero_or_one": certain & ~unbounded,
        }
        se[undefined | unbounded | certain] = np.nan
        limiting = value[unbounded]
        at_limit = limiting * (1 - limiting) < _AT_LIMIT
        value[unbounded] = np.where(at_limit & self.are_probabilities, limiting.round(), np.nan)
        lower, upper = np.empty(value.shape), np.empty(value.shape)
        for row, limits in enumerate(self.limits):
            lower[row], upper[row] = limits(value[row], z * se[row])
        flags, notices = np.zeros(value.shape, np.uint8), list(self.notices)
        for flag, where in flagged.items():
            where = np.broadcast_to(where, value.shape)
            if count := int(np.count_nonzero(where)):
                flags |= where * np.uint8(1 << FLAGS.index(flag))
                message = f"Flagged {flag}, {counted(count, 'predictions')}: {_MEANINGS[flag]}."
                notices.append(Notice(code=flag, message=message))
        found = Predictions(
            self.title, self.units, self.quantities, value, se, lower, upper, flags, self.notes
        )
        return found, notices
