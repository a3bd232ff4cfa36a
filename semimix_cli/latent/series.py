"""What an outcome measures over the visits: the trait, or a marker. Survival may depend on it."""

from typing import Any

import numpy as np

from semimix_cli.arrays import Floats
from semimix_cli.latent.predictor import StatePredictor
from semimix_cli.latent.space_builder import SpaceBuilder
from semimix_cli.latent.states import States
from semimix_cli.latent.structure import SeriesCoordinates
from semimix_cli.records import Record
from semimix_cli.terms.covariates import Covariate, standardised
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor
from semimix_cli.words import TRAIT, dotted

# Standard deviations to start from, on a logit scale:
_FIRST_SLOPE = 0.7
_FIRST_INTERCEPT = 1.5
_FIRST_GAUSSIAN = 0.5  # times those, where the unit is the values' standard deviation


class Series(Record):
    """A linear predictor. Internally its random slopes, on centred columns, come first."""

    name: str
    section: str  # of the outcome, whose visits hold its covariates
    covariates: list[Covariate]
    slopes: list[Covariate] | None = None  # the columns with a random slope; None without effects
    first: int = 0  # the position of its random effects among the model's
    unit: float = 1.0  # of the reported values, for one internal unit

    is_gaussian: bool = False  # so that its effects are integrated in closed form

    @property
    def is_trait(self) -> bool:
        return self.name == TRAIT

    @property
    def effects(self) -> list[str]:
        """Their names, in the order in which they are reported."""
        if self.slopes is None:
            return []
        return [dotted(self.name, term) for term in ("intercept", *(c.name for c in self.slopes))]

    @property
    def stop(self) -> int:
        return self.first + len(self.effects)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """For each entry of its rows of L: the row among its own, and the column."""
        return [(d, e) for d in range(len(self.effects)) for e in range(self.first + d + 1)]

    def random_columns(self, design: Design) -> Floats:
        """What each internal effect multiplies: (n_effects, n)."""
        ones = np.ones((int(self.slopes is not None), design.values.shape[1]))
        return np.concatenate([standardised(self.slopes or [], design), ones])

    def predictor(self, design: Design, states: States) -> StatePredictor:
        fixed = Predictor.of(self.covariates, design)
        return StatePredictor(fixed, states, self.pairs, self.random_columns(design))

    @property
    def to_reported(self) -> Floats:
        """From the internal effects to the intercept at zero and the slopes in their own units."""
        slopes = self.slopes or []
        intercept = [*(-c.centre / c.spread for c in slopes), 1.0]
        rest = np.eye(len(slopes), len(slopes) + 1) / np.c_[[c.spread for c in slopes]]
        return self.unit * np.vstack([intercept, rest])

    def lay_out(
        self, builder: SpaceBuilder, prefix: str, offsets: list[int], **traits: Any
    ) -> SeriesCoordinates:
        """Its coefficients beside the classes' `offsets`, and its rows of L."""
        traits |= {"part": self.section, "is_effect": True, "subject": self.name}
        own, shared = builder.coefficients(prefix, self.covariates, offsets, self.unit, **traits)
        root: list[int] = []
        for d, e in self.pairs:
            first = _FIRST_INTERCEPT if d == len(self.effects) - 1 else _FIRST_SLOPE
            first *= _FIRST_GAUSSIAN if self.is_gaussian else 1
            row = self.first + d
            root.append(builder.coordinate(f"root {row} {e}", first * (row == e)))
            builder.folds.setdefault(e, []).append(root[-1])
            if row == e > 0:
                builder.rings.append(root[-row - 1 :])
        builder.root += root
        builder.series[self.name] = SeriesCoordinates(own, shared, root)
        return builder.series[self.name]
