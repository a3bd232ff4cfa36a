"""A simple outcome's model without its data, and its parameters."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from semimix_cli.arrays import Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.families import family_named
from semimix_cli.families.base import Family
from semimix_cli.latent.blueprint import Blueprint, OutcomePlan
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.part import Parts
from semimix_cli.latent.series import Series
from semimix_cli.latent.space_builder import SpaceBuilder, times, uncentring
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.part import FamilyPart
from semimix_cli.outcomes.simple.section import SECTION
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import Origins, plan_covariates
from semimix_cli.terms.predictor import Predictor
from semimix_cli.terms.splines import SmoothPlan, plan_smooth, smooth_columns
from semimix_cli.words import dotted


class SimplePlan(OutcomePlan):
    name = SECTION.name
    family: ClassVar[Family] = family_named(SECTION.family)
    smooths: list[SmoothPlan]

    @classmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins, earlier: list[Series]) -> Self:
        measured = dataset.of(Measured)
        smooths = list(map(plan_smooth, measured.smooth.names, measured.smooth.values, strict=True))
        return cls(covariates=plan_covariates(measured.design, origins), smooths=smooths)

    def lay_out(self, builder: SpaceBuilder) -> None:
        numbers = range(1, builder.n_classes + 1) if builder.n_classes > 1 else [""]
        intercepts = [builder.coordinate(dotted("intercept", number)) for number in numbers]
        traits: dict[str, Any] = {"part": self.name, "is_effect": True, "ratio": self.family.ratio}
        own, shared = builder.coefficients("beta", self.covariates, intercepts, **traits)
        for intercept in intercepts:
            terms = {intercept: 1.0, **uncentring(self.covariates, shared)}
            builder.report(builder.keys[intercept], terms, part=self.name, labelled=len(own) > 1)
        for smooth in self.smooths:
            keys = (f"smooth {smooth.name} {k}" for k in range(len(smooth.knots) - 1))
            shared += (columns := list(map(builder.coordinate, keys)))
            builder.smooth_spans.append(slice(columns[0], columns[-1] + 1))
        builder.block(self.name, 0, [], list(map(times, own)), times(shared))

    def predictor(self, measured: Measured) -> Predictor:
        linear = Predictor.of(self.covariates, measured.design)
        smooths = map(smooth_columns, self.smooths, measured.smooth.values, strict=True)
        return Predictor(np.concatenate([linear.columns, *smooths]), linear.n_own)

    def factor(self, blueprint: Blueprint, dataset: Dataset) -> Factor:
        return _SimpleFactor(self, dataset.of(Measured))


@dataclass(frozen=True)
class _SimpleFactor(Factor):
    plan: SimplePlan
    measured: Measured

    def parts(self, rows: Integers) -> Parts:
        plan, own = self.plan, self.measured.take(rows)
        return {(plan.name, 0): FamilyPart(plan.family, plan.predictor(own), own.values)}
