"""Choosing the pieces, and the time that a row spends in each."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.errors import InputError
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import Pieces

_MOST_PIECES = 24
_MOST_BETWEEN_INSPECTIONS = 12


def _ends(strata: Integers, starts: Floats) -> Floats:
    return np.append(np.where(strata[1:] == strata[:-1], starts[1:], np.inf), np.inf)


def time_in_pieces(pieces: Pieces, time: Floats, strata: Integers | None) -> tuple[Floats, Flags]:
    """The time spent in each piece, and whether follow-up ends in it: (n_pieces, n) each."""
    piece_strata, starts = np.array(pieces.strata), np.array(pieces.starts)
    ends = _ends(piece_strata, starts)
    inside = piece_strata[:, None] == (0 if strata is None else strata)
    opens = np.where(np.append(True, np.isinf(ends[:-1])), -np.inf, starts)
    spent = np.clip(time - starts[:, None], 0, (ends - starts)[:, None]) * inside
    return spent, inside & (time > opens[:, None]) & (time <= ends[:, None])


def _cuts(starts: Floats, ends: Floats, masses: Floats, count: int, origin: float) -> list[float]:
    """At quantiles of the events' ends, but little closer than inspections can tell apart."""
    quantiles = np.quantile(
        ends, np.arange(1, count) / count, weights=masses, method="inverted_cdf"
    )
    least = min(0.75 * float(np.median(ends - starts)), float(ends.max() - origin) / (2 * count))
    cuts = [origin]
    for cut in quantiles.tolist():
        if cuts[-1] + least < cut < ends.max() - least:
            cuts.append(cut)
    return cuts


def choose_pieces(survival: Survival, weights: Floats, cause: int, n_baselines: int) -> Pieces:
    """Pieces with equal numbers of events, as many as the cube root of a baseline's events."""
    failed, strata = survival.event == cause + 1, survival.stratum_numbers
    entry = np.zeros(len(failed)) if survival.entry is None else survival.entry
    free, seen = survival.last_free, survival.last_seen
    most = _MOST_PIECES if survival.censoring == "right" else _MOST_BETWEEN_INSPECTIONS
    pieces = Pieces(strata=[], starts=[], log_rates=[])
    for stratum in np.unique(strata[failed]).tolist():
        rows = strata == stratum
        events, origin = rows & failed, float(entry[rows].min())
        if seen[events].min() <= origin:
            raise InputError(
                "This model's piecewise baseline cannot take events at time 0, where a hazard "
                "would be infinite. Give them a small positive time."
            )
        count = int(np.clip(round((weights[events].sum() / n_baselines) ** (1 / 3)), 1, most))
        starts = _cuts(free[events], seen[events], weights[events], count, origin)
        own = Pieces(strata=[0] * len(starts), starts=starts, log_rates=[])
        (whole, ending), before, entered = (
            time_in_pieces(own, time[rows], None) for time in (seen, free, entry)
        )
        # To start from, an event is equally likely anywhere in its interval.
        within, widths = whole - before[0], (seen - free)[rows]
        shares = np.where(widths > 0, within / np.maximum(widths, 1e-300), ending)
        exposure = (whole - within / 2 - entered[0]) @ weights[rows]
        pieces.strata += [stratum] * len(starts)
        pieces.starts += starts
        pieces.last_events += [float(seen[events].max())] * len(starts)
        pieces.log_rates += np.log(shares @ (weights * failed)[rows] / exposure).tolist()
    return pieces
