"""A model described without its data: all that is needed to read a vector of parameters."""

from __future__ import annotations

from typing import Literal

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Design
from semimix_cli.records import Record, Ties

# `immune`: class 1 never fails. `none`: the model has one class.
ClassEffect = Literal["linear", "free", "separate", "immune", "none"]


Origins = dict[str, float]  # by column: where classes are compared, if not at zero


class Covariate(Record):
    """A column, which the model sees as (value - centre) / spread."""

    name: str
    centre: float
    spread: float
    by_class: bool = False
    wild_value: float | None = None  # one so far from the rest that it may be a code or a slip
    origin: float = 0.0  # where classes are compared, and the baseline is given


def standardised(
    covariates: list[Covariate], design: Design, rows: Integers | None = None
) -> Floats:
    """The named columns of the design as the model sees them: (n_covariates, n_rows)."""
    columns = np.empty((len(covariates), design.values.shape[1] if rows is None else len(rows)))
    for column, covariate in zip(columns, covariates, strict=True):
        values = design.values[design.names.index(covariate.name)]
        np.subtract(values if rows is None else values.take(rows), covariate.centre, out=column)
        column *= 1 / covariate.spread
    return columns


class ScalePlan(Record):
    name: str
    items: list[str]
    levels: list[str]
    counts: list[int]  # of the answers at each level
    direction: float  # 1, or -1 when the scale seems to run against the first


class ItemsPlan(Record):
    scales: list[ScalePlan]
    covariates: list[Covariate]


class Pieces(Record):
    """The intervals on which one cause's baseline hazard is constant. A stratum's last is open."""

    strata: list[int]
    starts: list[float]
    log_rates: list[float]  # to start from
    last_events: list[float] = []  # the last event time in each piece's stratum


class Plateau(Record):
    """Where a cure model takes survivors for cured."""

    starts: list[float]  # a stratum each
    n_later_events: int  # which count as cured as well
    is_supported: bool  # false when follow-up is too short to show it


class SurvivalPlan(Record):
    link: Literal["hazards", "odds"]
    censoring: Literal["right", "current_status", "interval"]
    class_effect: ClassEffect
    ties: Ties
    prefix: str  # of the coefficients' names
    covariates: list[Covariate]
    causes: list[str]
    strata: list[str]
    pieces: list[Pieces] = []  # a cause each, for separate baselines
    plateau: Plateau | None = None
    # Each (stratum, from, to] in which nobody was at risk. None where that was not recorded.
    unobserved: list[tuple[int, float, float]] | None = None

    @property
    def n_causes(self) -> int:
        return max(len(self.causes), 1)

    @property
    def n_strata(self) -> int:
        return max(len(self.strata), 1)


class SmoothPlan(Record):
    name: str
    knots: list[float]
    # From the curve's values at the knots to its coefficients' columns: the straight line first.
    transform: list[list[float]]
    penalty_weight: float


class ResponsePlan(Record):
    covariates: list[Covariate]
    smooths: list[SmoothPlan]


class Blueprint(Record):
    n_classes: int
    membership: list[Covariate] = []
    items: ItemsPlan | None = None
    survival: SurvivalPlan | None = None
    response: ResponsePlan | None = None

    @property
    def exchangeable(self) -> bool:
        return self.survival is None or self.survival.class_effect != "immune"

    @property
    def covariates(self) -> list[Covariate]:
        plans = (self.items, self.survival, self.response)
        return self.membership + [c for plan in plans if plan for c in plan.covariates]

    @property
    def origins(self) -> Origins:
        return {c.name: c.origin for c in self.covariates if c.origin}

    @property
    def class_names(self) -> tuple[str, ...]:
        return () if self.exchangeable else ("cured", "susceptible")
