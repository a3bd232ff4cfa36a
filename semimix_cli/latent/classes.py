"""Latent classes, whose log odds are linear in the covariates of membership."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers, softmax
from semimix_cli.data.dataset import Dataset
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.frame import Frame
from semimix_cli.latent.kind import Latent
from semimix_cli.latent.mixes import Mixes
from semimix_cli.latent.part import Density, Part, Parts
from semimix_cli.latent.space_builder import SpaceBuilder, times, uncentring
from semimix_cli.latent.states import LogDensity, States
from semimix_cli.latent.structure import ZERO
from semimix_cli.terms.covariates import Covariate, in_words
from semimix_cli.terms.design import Design
from semimix_cli.terms.predictor import Predictor
from semimix_cli.words import dotted

MEMBERSHIP = ("membership", 0)
CLASS_MEANINGS = {
    "pi": "a class's share",
    "membership": "log odds of a class against class 1",
    "incidence": "log odds of being susceptible",
}


@dataclass(frozen=True)
class Classes(Latent):
    n_classes: int
    covariates: list[Covariate]
    names: tuple[str, ...] = ()  # only where each class has a fixed meaning

    @property
    def labels(self) -> list[str]:
        return list(self.names or map(str, range(1, self.n_classes + 1)))

    @property
    def titles(self) -> list[str]:
        return [name.capitalize() if self.names else f"Class {name}" for name in self.labels]

    def words(self) -> Iterator[str]:
        if self.n_classes > 1:
            kinds = f"in one of {self.n_classes} latent classes"
            if self.names:
                kinds = f"either {' or '.join(self.names)}"
            odds = (
                f", with log odds linear in {in_words(self.covariates)}" if self.covariates else ""
            )
            yield f"Each subject is {kinds}{odds}."

    def prior(self, dataset: Dataset) -> Factor:
        return _Prior(self.covariates, dataset.membership)

    def states(
        self,
        n: int,
        outcomes: LogDensity | None = None,
        start: Floats | None = None,
        frame: Frame | None = None,
    ) -> States:
        return States(self.n_classes)

    def lay_out(self, builder: SpaceBuilder) -> None:
        if self.n_classes == 1:
            return
        covariates = self.covariates
        own = [[ZERO] * (1 + len(covariates))]
        traits = {"part": "membership", "labelled": not self.names, "is_effect": bool(self.names)}
        for number in range(2, self.n_classes + 1):
            prefix = "incidence" if self.names else f"membership.{number}"
            intercept = builder.coordinate(dotted(prefix, "intercept"))
            slopes = range(intercept + 1, intercept + 1 + len(covariates))
            if covariates or self.names:
                terms = {intercept: 1.0, **uncentring(covariates, slopes)}
                builder.report(builder.keys[intercept], terms, **traits)
            for covariate in covariates:
                builder.coefficient(
                    dotted(prefix, covariate.name), covariate, ratio="odds ratio", **traits
                )
            own.append([intercept, *slopes])
        builder.block(*MEMBERSHIP, [], [times(row) for row in own], [])
        if covariates or self.names:
            return
        logits = [row[0] for row in own]
        for number, logit in enumerate(logits, 1):
            others = [{other: 1.0} for other in logits if other != logit]
            builder.report(f"pi.{number}", {logit: 1.0}, others=others, testable=False, **traits)
            if number > 1 and not builder.series:
                names = (f"pi.{number - 1}", f"pi.{number}")
                builder.at_least({logits[number - 2]: 1.0, logit: -1.0}, names=names, orders=True)


@dataclass(frozen=True)
class _Prior(Factor):
    covariates: list[Covariate]
    design: Design

    def parts(self, rows: Integers) -> Parts:
        return {MEMBERSHIP: Membership(self.covariates, self.design.take(rows))}


class Membership(Part):
    def __init__(self, covariates: list[Covariate], design: Design) -> None:
        # Without covariates one column stands for every subject.
        columns = Predictor.of(covariates, design).columns if covariates else np.ones((1, 1))
        self.predictor = Predictor(columns, n_own=len(columns))

    def at(self, local: Floats, states: States, moments: Floats) -> MembershipDensity:
        return MembershipDensity(
            self.predictor, states, self.predictor.value(local, states.n_classes)
        )


class MembershipDensity(Density):
    def __init__(self, predictor: Predictor, states: States, logits: Floats) -> None:
        self.predictor, self._states = predictor, states
        self.shares, log_total = softmax(logits)
        self.log_density = states.repeat(logits - log_total)

    def _by_column(self, resp: Floats) -> Floats:
        resp = self._states.collapse(resp)
        return resp if resp.shape == self.shares.shape else resp.sum(axis=1, keepdims=True)

    def gradient(self, resp: Floats) -> Floats:
        resp = self._by_column(resp)
        return self.predictor.gradient(resp - self.shares * resp.sum(axis=0))

    def information(self, resp: Floats) -> Floats:
        weights = self._by_column(resp).sum(axis=0)
        means = (self.shares[:, None] * self.predictor.columns).reshape(-1, len(weights))
        return self.predictor.information(self.shares * weights) - (means * weights) @ means.T

    def scores(self, mixes: Mixes, out: Floats) -> None:
        self.predictor.scores(mixes.of_classes, out)

    def common_scores(self) -> Floats:
        return -(self.shares[:, None] * self.predictor.columns).reshape(-1, self.shares.shape[1])
