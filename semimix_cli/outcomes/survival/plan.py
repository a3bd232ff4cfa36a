"""The survival model without its data."""

from typing import Literal

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.latent.blueprint import OutcomePlan
from semimix_cli.latent.covariance import EffectCovariance
from semimix_cli.latent.series import Series
from semimix_cli.outcomes.survival.section import CURE_CLASSES, SurvivalSpec
from semimix_cli.records import Notice, Record, Ties
from semimix_cli.terms.timing import Timing

# `immune`: class 1 never fails. `none`: the model has one class.
ClassEffect = Literal["linear", "free", "separate", "immune", "none"]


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

    def start_in(self, strata: Integers | None) -> Floats:
        return np.asarray(np.take(self.starts, 0 if strata is None else strata))


RandomTerm = tuple[str, str] | None  # a section and its column; None stands for one


class SurvivalPlan(OutcomePlan):
    name = SurvivalSpec.name
    link: Literal["hazards", "odds"]
    censoring: Literal["right", "current_status", "interval"]
    class_effect: ClassEffect
    ties: Ties
    prefix: str  # of the coefficients' names
    causes: list[str]
    strata: list[str]
    pieces: list[Pieces] = []  # a cause each, for separate baselines or for intervals
    plateau: Plateau | None = None
    # Each (stratum, from, to] in which nobody was at risk. None where that was not recorded.
    unobserved: list[tuple[int, float, float]] | None = None
    association: Literal["classes", "shared", "current"] = "classes"
    series: list[Series] = []  # those with random effects

    faint: list[str] = []  # associations that the data cannot estimate, which are held at zero
    is_scaled: bool = True  # whether the coordinates are the coefficients of the scaled effects
    timings: list[Timing] = []  # of the terms whose effects change

    @property
    def is_moving(self) -> bool:
        """Whether a subject's log hazard ratio changes over time."""
        return bool(self.followed or self.timings)

    @property
    def cuts(self) -> list[float]:
        """The times between which it is a polynomial."""
        return sorted({time for timing in self.timings for time in timing.times})

    @property
    def degree(self) -> int:
        """Of that polynomial."""
        return 3 if any(timing.is_spline for timing in self.timings) else int(bool(self.followed))

    def basis(self, time: Floats) -> Floats:
        """Of all the timings, end to end: (n_pieces, *time.shape)."""
        return np.concatenate([np.empty((0, *time.shape)), *(t.basis(time) for t in self.timings)])

    @property
    def pieces_of_time(self) -> dict[str, int]:
        """For each covariate whose effect changes, its row of the basis."""
        rows = [(timing.term, label) for timing in self.timings for label in timing.labels]
        return {
            c.name: rows.index((c.term, c.name[len(c.column) + 1 :]))
            for c in self.covariates
            if c.column
        }

    @property
    def covariance(self) -> EffectCovariance:
        return EffectCovariance(self.series)

    @property
    def followed(self) -> list[Series]:
        """Those whose current values the hazard follows."""
        return self.series if self.association == "current" else []

    @property
    def random_terms(self) -> dict[RandomTerm, list[tuple[Series, int]]]:
        """What the random effects multiply in the hazard, each with the effects that do."""
        terms: dict[RandomTerm, list[tuple[Series, int]]] = {}
        for series in self.series if self.association != "classes" else ():
            slopes = [
                (series.section, c.name) if self.followed else None for c in series.slopes or []
            ]
            for d, term in enumerate([*slopes, None]):
                terms.setdefault(term, []).append((series, d))
        return terms

    @property
    def n_directions(self) -> int:
        terms = self.random_terms.values()
        return self.n_causes * sum(any(s.is_gaussian for s, _ in own) for own in terms)

    @property
    def n_causes(self) -> int:
        return max(len(self.causes), 1)

    @property
    def n_strata(self) -> int:
        return max(len(self.strata), 1)

    def chain(self, cause: int, strata: Integers | None) -> Integers | int:
        """Of a step baseline's grid."""
        return cause * self.n_strata + (0 if strata is None else strata.astype(np.intp))

    @property
    def class_names(self) -> tuple[str, ...]:
        return CURE_CLASSES if self.class_effect == "immune" else ()

    @property
    def unidentified(self) -> Notice | None:
        if self.plateau is None or self.plateau.is_supported:
            return None
        return Notice(
            code="short_follow_up",
            message="The survival curve does not level off: follow-up is too short, or too few "
            "are followed to its end, to tell the cured from those who fail later. Fit model cox; "
            "or, if you know when survivors are cured, state that as survival.cured_after.",
        )
