"""Cut the subjects into chunks that fit the processor's cache, each with its own parts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.models.baseline.grid import Grid, time_order
from semimix_cli.models.blueprint import Blueprint, SurvivalPlan
from semimix_cli.models.cure import known_cured
from semimix_cli.models.grouping import Periods
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.bernoulli import Bernoulli
from semimix_cli.models.parts.counts import are_few, find_patterns
from semimix_cli.models.parts.grouped_sieve import GroupedSieve
from semimix_cli.models.parts.hazard import CauseRows, Hazard, Places
from semimix_cli.models.parts.membership import Membership
from semimix_cli.models.parts.part import Part
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.parts.sieve import Sieve
from semimix_cli.models.parts.stereotype import Stereotype, Visits

_SUBJECTS = 8192
_ANSWERS = 24_000  # where every visit has its own probabilities
_PLAIN_ROWS = 16_384  # without items or classes there is less to keep for each row

# By the kind and index of their block. With no index, a part serves all the blocks of its kind.
Parts = dict[tuple[str, int | None], Part]
ALL_CAUSES = ("hazard", None)


@dataclass(frozen=True, eq=False)
class Chunk:
    rows: Integers  # of the dataset
    weights: Floats
    parts: Parts
    # Under delayed entry each subject appears again, dividing by the chance of having entered.
    at_entry: bool = False

    @property
    def sign(self) -> float:
        return -1.0 if self.at_entry else 1.0


def chain_of(plan: SurvivalPlan, cause: int, strata: Integers | None) -> Integers | int:
    return cause * plan.n_strata + (0 if strata is None else strata.astype(np.intp))


def event_grid(plan: SurvivalPlan, survival: Survival, weights: Floats) -> tuple[Grid, Floats]:
    """The grid of event times, and the weight of the events at each."""
    rows = np.flatnonzero(survival.event)
    chain = (survival.event[rows].astype(np.intp) - 1) * plan.n_strata
    if survival.strata is not None:
        chain += survival.strata[rows]
    order = time_order(survival.time[rows], chain)
    grid, position = Grid.of_sorted(chain[order], survival.time[rows[order]])
    return grid, sums_by(position, weights[rows[order]])


def item_parts(blueprint: Blueprint, data: Dataset) -> Parts:
    if blueprint.items is None or data.items is None:
        return {}
    visits = Visits(blueprint.items.covariates, data.items, data.n_rows)
    return {
        ("scale", index): Stereotype(visits, scale.answers, len(scale.levels), data.weights)
        for index, scale in enumerate(data.items.scales)
    }


def _step_hazard(plan: SurvivalPlan, survival: Survival, grid: Grid, periods: Periods) -> Hazard:
    grouped, causes = slice(int(periods.grouped.sum())), []
    for cause in range(plan.n_causes):
        chain = chain_of(plan, cause, survival.strata)
        survived, ends = Places(*grid.locate(chain, periods.survived)), None
        if grouped.stop:
            own = chain[grouped] if isinstance(chain, np.ndarray) else chain
            following = survived.position[grouped] + (survived.live[grouped] > 0)
            following = np.clip(following, np.searchsorted(grid.chain, own), len(grid))
            position = np.minimum(following, len(grid) - 1)
            jumps = (grid.time[position] == survival.time[grouped]) & (grid.chain[position] == own)
            ends = Places(position, jumps)
        causes.append(CauseRows((survival.event == cause + 1).astype(float), survived, ends))
    cured = known_cured(plan, survival, grid) if plan.class_effect == "immune" else None
    return Hazard(Predictor.of(plan.covariates, survival.design), LINKS[plan.link], causes, cured)


def _hazard_parts(
    plan: SurvivalPlan, survival: Survival, grid: Grid | None, periods: Periods
) -> Parts:
    if grid is not None:
        return {ALL_CAUSES: _step_hazard(plan, survival, grid, periods)}
    if periods.grouped.any():
        return {ALL_CAUSES: GroupedSieve(plan, survival, periods.survived)}
    return {("hazard", c): Sieve.of(plan, c, survival, survival.time) for c in range(plan.n_causes)}


def _parts(
    blueprint: Blueprint, data: Dataset, grid: Grid | None, periods: Periods | None
) -> Parts:
    parts = item_parts(blueprint, data)
    if blueprint.survival and data.survival and periods:
        parts |= _hazard_parts(blueprint.survival, data.survival, grid, periods)
    if blueprint.response and data.response:
        parts["response", 0] = Bernoulli(blueprint.response, data.response)
    return parts | {("membership", 0): Membership(blueprint.membership, data.membership)}


def chunk_size(dataset: Dataset) -> int:
    items = dataset.items
    if items is None:
        return _PLAIN_ROWS
    n_visits = len(items.subject)
    n_patterns = len(find_patterns(items.design.values[:, :_SUBJECTS])[0])
    if not n_visits or are_few(n_patterns, n_visits, dataset.n_rows):
        return _SUBJECTS
    widest = max(len(scale.items) for scale in items.scales)
    return int(np.clip(_ANSWERS * dataset.n_rows / (n_visits * widest), 32, _SUBJECTS))


def cut(
    blueprint: Blueprint, dataset: Dataset, grid: Grid | None, periods: Periods | None
) -> list[Chunk]:
    n_chunks = max(round(dataset.n_rows / chunk_size(dataset)), 1)

    def chunks_of(data: Dataset, periods: Periods | None, at_entry: bool) -> Iterator[Chunk]:
        """Subjects go in order of time, so that each chunk touches a short run of the baseline."""
        survival = data.survival
        order = time_order(survival.time, survival.strata) if survival else np.arange(data.n_rows)
        for rows in np.array_split(order, n_chunks):
            if periods is not None and (grouped := periods.grouped[rows]).any():
                rows = np.concatenate([rows[grouped], rows[~grouped]])
            own = data.take(rows)
            parts = _parts(blueprint, own, grid, periods and periods.take(rows))
            yield Chunk(rows, own.weights, parts, at_entry)

    chunks = list(chunks_of(dataset, periods, False))
    if (survival := dataset.survival) and survival.entry is not None:
        entered = replace(survival, time=survival.entry, event=np.zeros_like(survival.event))
        at_entry = replace(dataset, survival=entered, items=None)
        chunks += chunks_of(at_entry, Periods.none(survival.entry), True)
    return chunks
