"""Cut the subjects into chunks that fit the processor's cache, each with its own parts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers, sums_by
from semimix_cli.data.dataset import Dataset, Survival
from semimix_cli.models.baseline.grid import Grid, time_order
from semimix_cli.models.blueprint import Blueprint, SurvivalPlan
from semimix_cli.models.links import LINKS
from semimix_cli.models.parts.bernoulli import Bernoulli
from semimix_cli.models.parts.counts import are_few, find_patterns
from semimix_cli.models.parts.hazard import Hazard
from semimix_cli.models.parts.membership import Membership
from semimix_cli.models.parts.part import Part
from semimix_cli.models.parts.predictor import Predictor
from semimix_cli.models.parts.sieve import Sieve, exposures
from semimix_cli.models.parts.stereotype import Stereotype, Visits

_SUBJECTS = 8192
_ANSWERS = 24_000  # where every visit has its own probabilities
_PLAIN_ROWS = 16_384  # without items or classes there is less to keep for each row

Parts = dict[tuple[str, int], Part]  # by the kind and index of their block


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


def _hazard_parts(
    plan: SurvivalPlan, survival: Survival, grid: Grid | None, at_entry: bool
) -> Parts:
    predictor, link = Predictor.of(plan.covariates, survival.design), LINKS[plan.link]
    time = survival.entry if at_entry and survival.entry is not None else survival.time
    parts: Parts = {}
    for cause in range(plan.n_causes):
        event = (survival.event == cause + 1) & (not at_entry)
        if grid is None:
            spent = exposures(plan.pieces[cause], time, survival.strata)
            parts["hazard", cause] = Sieve(predictor, link, event, *spent)
            continue
        chain = chain_of(plan, cause, survival.strata)
        outlived = grid.outlived(chain, time) if plan.class_effect == "immune" else None
        parts["hazard", cause] = Hazard(predictor, link, event, *grid.locate(chain, time), outlived)
    return parts


def _parts(blueprint: Blueprint, data: Dataset, grid: Grid | None, at_entry: bool) -> Parts:
    parts: Parts = {("membership", 0): Membership(blueprint.membership, data.membership)}
    if not at_entry:
        parts |= item_parts(blueprint, data)
    if blueprint.survival and data.survival:
        parts |= _hazard_parts(blueprint.survival, data.survival, grid, at_entry)
    if blueprint.response and data.response:
        parts["response", 0] = Bernoulli(blueprint.response, data.response)
    return parts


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


def cut(blueprint: Blueprint, dataset: Dataset, grid: Grid | None) -> list[Chunk]:
    """Subjects go in order of time, so that each chunk touches a short run of the baseline."""
    survival = dataset.survival
    orders: list[Integers] = [np.arange(dataset.n_rows)]
    if survival is not None:
        times = [survival.time] if survival.entry is None else [survival.time, survival.entry]
        orders = [time_order(time, survival.strata) for time in times]
    n_chunks = max(round(dataset.n_rows / chunk_size(dataset)), 1)
    chunks = []
    for at_entry, order in enumerate(orders):
        for rows in np.array_split(order, n_chunks):
            data = dataset.take(rows)
            parts = _parts(blueprint, data, grid, bool(at_entry))
            chunks.append(Chunk(rows, data.weights, parts, bool(at_entry)))
    return chunks
