"""Choosing the pieces, and the time that a row spends in each."""

import numpy as np

from semimix_cli.arrays import Flags, Floats, Integers
from semimix_cli.errors import InputError
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import Pieces

_MOST_PIECES = 24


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


def choose_pieces(survival: Survival, weights: Floats, cause: int, n_classes: int) -> Pieces:
    """Pieces with equal numbers of events, as many as the cube root of a class's events."""
    failed = survival.event == cause + 1
    strata = survival.stratum_numbers
    entry = np.zeros(len(failed)) if survival.entry is None else survival.entry
    pieces = Pieces(strata=[], starts=[], log_rates=[])
    for stratum in np.unique(strata[failed]).tolist():
        rows = strata == stratum
        times, masses = survival.time[rows & failed], weights[rows & failed]
        count = int(np.clip(round((masses.sum() / n_classes) ** (1 / 3)), 1, _MOST_PIECES))
        cuts = np.quantile(
            times, np.arange(1, count) / count, weights=masses, method="inverted_cdf"
        )
        origin = entry[rows].min()
        if times.min() <= origin:
            raise InputError(
                "survival.class_effect: separate cannot take events at time 0, where one class's "
                "hazard would be infinite. Give them a small positive time, or use free."
            )
        starts = [float(origin), *np.unique(cuts[(cuts > origin) & (cuts < times.max())]).tolist()]
        own = Pieces(strata=[0] * len(starts), starts=starts, log_rates=[])
        spent, ending = time_in_pieces(own, survival.time[rows], None)
        spent -= time_in_pieces(own, entry[rows], None)[0]
        pieces.strata += [stratum] * len(starts)
        pieces.starts += starts
        pieces.last_events += [float(times.max())] * len(starts)
        pieces.log_rates += np.log(
            ending @ (weights * failed)[rows] / (spent @ weights[rows])
        ).tolist()
    return pieces
