"""When a cure model may take survivors for cured: once the survival curve has levelled off."""

from dataclasses import replace

import numpy as np

from semimix_cli.arrays import Flags, Floats, groups, sums_by
from semimix_cli.data.dataset import Dataset
from semimix_cli.errors import InputError
from semimix_cli.outcomes.survival.at_risk import reaching
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import Plateau, SurvivalPlan
from semimix_cli.words import listed

# Stands for the log of zero, and unlike minus infinity can be multiplied by a zero weight.
_IMPOSSIBLE = -1e5
_LAST_FOLLOWED = 5  # subjects; follow-up counts as ended when fewer are left
_TAILS = (0.5, 0.65, 0.8)  # the shares of follow-up from which a plateau is looked for
# A tail's hazard over the mean hazard before it is 1 for a constant hazard, and 0 on a plateau.
_LEVEL = 0.25  # the most that it may be estimated at
_SURELY_LEVEL = 0.75  # the most that its one-sided 95% limit may be
_NEXT_TO_NONE = 0.05  # a share of survivors


def _risk_table(time: Floats, failed: Flags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The event times, with the events and the number at risk at each."""
    times, position = np.unique(time[failed], return_inverse=True)
    return times, sums_by(position, weights[failed]), reaching(time, weights, times)


def _levels_off(time: Floats, failed: Flags, weights: Floats) -> bool:
    """The rows are in order of time."""

    times, events, at_risk = _risk_table(time, failed, weights)
    enough = np.searchsorted(np.cumsum(weights[::-1]), _LAST_FOLLOWED)
    end = time[::-1][min(int(enough), len(time) - 1)]

    for start in end * np.array(_TAILS):
        spent, before = np.maximum(time - start, 0), (events / at_risk)[times <= start].sum()
        if not (before and (exposure := weights @ spent)):
            continue
        middle = start + weights @ spent**2 / (2 * exposure)
        expected, seen = exposure * before / middle, events[times > start].sum()
        upper = (np.sqrt(seen + 1) + 1.645 / 2) ** 2  # a Poisson count's root has variance 1/4
        if seen < _LEVEL * expected and upper < _SURELY_LEVEL * expected:
            return True
    return False


def _nobody_is_left(time: Floats, failed: Flags, weights: Floats) -> bool:
    """Follow-up was long enough, and showed that there is no cure."""
    times, events, at_risk = _risk_table(time, failed, weights)
    return bool(
        events[-1] == at_risk[-1] and np.prod(1 - events[:-1] / at_risk[:-1]) <= _NEXT_TO_NONE
    )


def _last_ordinary_event(time: Floats, failed: Flags, weights: Floats) -> float:
    """The last event time before so few are at risk that one event would decide the cured share.

    Such an event moves the Kaplan-Meier curve by more than its standard error so far.
    """
    times, events, at_risk = _risk_table(time, failed, weights)
    variance = np.cumsum(events / (at_risk * np.maximum(at_risk - events, 1)))
    is_late = np.cumsum(events) > events.sum() / 2
    decisive = np.flatnonzero(is_late[:-1] & (variance[:-1] * at_risk[1:] ** 2 < 1))
    return float(times[decisive[0] if len(decisive) else -1])


def _check_every_stratum_fails(survival: Survival, until: float, period: str) -> None:
    failed = (survival.event > 0) & (survival.last_free <= until)
    events = sums_by(survival.stratum_numbers, failed, len(survival.strata_names))
    if not events.any():
        raise InputError(f"survival.cured_after: there is no event{period}. Raise it.")
    if quiet := [name for name, n in zip(survival.strata_names, events, strict=False) if not n]:
        raise InputError(
            f"survival.strata: there is no event in {listed(quiet)}{period}, so a cure model "
            "cannot tell the cured there from the slow to fail. Merge each with another stratum."
        )


def find_plateau(dataset: Dataset, survival: Survival, cured_after: float | None) -> Plateau:
    """An event between two inspections counts at the second."""
    order = np.argsort(survival.last_seen)
    time, failed = survival.last_seen[order], survival.event[order] > 0
    strata, copies = survival.stratum_numbers[order], dataset.copies[order]
    weights = dataset.weights[order] * (copies.sum() / dataset.weights.sum())

    starts, is_supported = np.zeros(strata.max() + 1), True
    if cured_after is not None:
        if time.max() < cured_after:
            raise InputError(
                f"survival.cured_after is {cured_after:g}, but nobody was followed beyond "
                f"{time.max():g}. Lower it, or check its unit."
            )
        _check_every_stratum_fails(survival, cured_after, " by cured_after")
        starts += cured_after
    else:
        _check_every_stratum_fails(survival, np.inf, "")

        is_level = _levels_off(time, failed, weights)
        is_supported = is_level or _nobody_is_left(time, failed, weights)
        for stratum, rows in groups(strata):
            starts[stratum] = time[rows[failed[rows]]].max()
            if is_level:
                starts[stratum] = _last_ordinary_event(time[rows], failed[rows], weights[rows])
    n_later = int(dataset.copies @ _fail_later(survival, starts))
    return Plateau(starts=starts.tolist(), n_later_events=n_later, is_supported=is_supported)


def _fail_later(survival: Survival, starts: Floats) -> Flags:
    start = starts[survival.stratum_numbers]
    return (survival.event > 0) & (survival.last_free >= start) & (survival.last_seen > start)


def without_later_events(survival: Survival, plateau: Plateau) -> Survival:
    """Whoever reaches the plateau counts as cured, even with an event after that."""
    later = _fail_later(survival, np.array(plateau.starts))
    right = None if survival.right is None else np.where(later, np.inf, survival.right)
    return replace(survival, event=survival.event * ~later, right=right)


def before_plateau(survival: Survival, plateau: Plateau) -> Survival:
    """With only the events that tell of the baseline's shape."""
    is_early = survival.last_seen < plateau.start_in(survival.strata)
    early = replace(survival, event=survival.event * is_early)
    _check_every_stratum_fails(early, np.inf, " before the plateau")
    return early


def immunity(
    plan: SurvivalPlan, survival: Survival, outlived: Flags | bool
) -> tuple[Floats, Floats]:
    """What bars each class, and whether it is exposed: (2, n) each. Class 1 never fails.

    It holds all the rows that have `outlived` their stratum's last event, or reach the plateau.
    """
    cured = np.zeros(len(survival.time), bool) | outlived
    if plan.plateau is not None:
        start = plan.plateau.start_in(survival.strata)
        cured |= (survival.event == 0) & (survival.time >= start)
    return _IMPOSSIBLE * np.array([survival.event > 0, cured]), np.array([0.0 * cured, ~cured])
