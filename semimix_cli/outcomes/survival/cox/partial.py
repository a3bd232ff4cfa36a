"""The partial likelihood. Competing causes share no parameter, so theirs add up."""

from typing import Any

import numpy as np

from semimix_cli.arrays import Floats, Integers
from semimix_cli.baseline.chains import ChainSystem
from semimix_cli.baseline.estimate import StepEstimate
from semimix_cli.baseline.grid import Grid
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.likelihood import Evaluation, Likelihood, Point, Quadratic, UndefinedError
from semimix_cli.latent.model import Model
from semimix_cli.latent.structure import Structure
from semimix_cli.outcomes.survival.cox.cause import Cause, CauseTerms
from semimix_cli.outcomes.survival.cox.concordance import concordance
from semimix_cli.outcomes.survival.cox.episodes import Episodes
from semimix_cli.outcomes.survival.cox.full import FullLikelihood
from semimix_cli.outcomes.survival.cox.proportionality import proportionality_tests, time_scale
from semimix_cli.outcomes.survival.cox.risk_sets import RiskSets
from semimix_cli.outcomes.survival.data import Survival
from semimix_cli.outcomes.survival.plan import SurvivalPlan
from semimix_cli.terms.covariates import standardised, whole_terms
from semimix_cli.words import dotted

_NOTHING = np.empty(0)


def _block_diagonal(blocks: list[Floats]) -> Floats:
    """As SciPy's, whose import a Cox fit can otherwise do without."""

    if len(blocks) == 1:
        return blocks[0]
    return np.block(
        [
            [row if i == j else np.zeros((len(row), b.shape[1])) for j, b in enumerate(blocks)]
            for i, row in enumerate(blocks)
        ]
    )


class PartialLikelihood(Model):
    kind = "partial"

    def __init__(self, structure: Structure, dataset: Dataset) -> None:
        super().__init__(structure, dataset)
        plan, survival = structure.blueprint.of(SurvivalPlan), dataset.of(Survival)
        if not np.bincount(survival.event, minlength=plan.n_causes + 1)[1:].all():
            raise UndefinedError  # a resample can miss a cause
        self.n_strata, episodes = plan.n_strata, Episodes(dataset, plan.cuts)
        columns = standardised(plan.covariates, survival.design, episodes.rows)
        pieces = plan.pieces_of_time
        basis = plan.basis(episodes.time)
        for covariate, column in zip(plan.covariates, columns, strict=True):
            if covariate.column:
                column *= basis[pieces[covariate.name]]
        self.causes = [
            Cause(RiskSets(episodes, cause), columns, efron=plan.ties == "efron")
            for cause in range(plan.n_causes)
        ]

    @property
    def effective_size(self) -> float:
        return float(sum(cause.sets.events.sum() for cause in self.causes))

    def initial(self) -> Point:
        return Point(self.space.initial, _NOTHING)

    def evaluate(self, point: Point) -> PartialEvaluation:
        with np.errstate(all="ignore"):
            return PartialEvaluation(self, point)

    def with_baseline(self, point: Point) -> tuple[Likelihood, Point]:
        full = FullLikelihood(self, point)
        return full, full.initial()

    def checks(self, evaluation: Evaluation, quadratic: Quadratic) -> dict[str, Any]:
        assert isinstance(evaluation, PartialEvaluation)
        if not self.space.size:
            return {}
        scaled = [(terms, time_scale(terms.cause.sets)) for terms in evaluation.causes]
        plan = self.structure.blueprint.of(SurvivalPlan)
        groups: dict[str, list[int]] = {}
        for index, cause in enumerate(plan.causes or [""]):
            first = index * len(plan.covariates)
            own = {c.name: [place] for place, c in enumerate(plan.covariates)} | whole_terms(
                plan.covariates
            )
            groups |= {
                dotted(plan.prefix, cause, name): [first + p for p in places]
                for name, places in own.items()
            }
        tests = proportionality_tests(
            np.concatenate([terms.scaled_gradient(scale) for terms, scale in scaled]),
            quadratic.information,
            _block_diagonal([terms.information(scale) for terms, scale in scaled]),
            _block_diagonal([terms.information(scale**2) for terms, scale in scaled]),
            groups | {"global": list(range(self.space.size))},
        )
        found: dict[str, Any] = {"proportional_hazards": tests}
        if len(self.causes) == 1:
            # Column by column, so that equal rows get exactly equal scores.
            pairs = zip(evaluation.point.values, self.causes[0].columns, strict=True)
            score = np.asarray(sum(value * column for value, column in pairs))
            found["concordance"] = {"estimate": concordance(self.causes[0].sets, score)}
        return found


class PartialEvaluation(Evaluation):
    def __init__(self, model: PartialLikelihood, point: Point) -> None:
        self.model, self.point = model, point
        by_cause = np.split(point.values, len(model.causes))
        self.causes = [CauseTerms(*pair) for pair in zip(model.causes, by_cause, strict=True)]
        self.loglik = sum(terms.loglik for terms in self.causes)

    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        gradient = np.concatenate([terms.gradient for terms in self.causes])
        if like is None:
            information = _block_diagonal([terms.information() for terms in self.causes])
        else:
            information = like.information
        return Quadratic(gradient, information, 0.0, lambda step, fraction: _NOTHING)

    def scores(self, quadratic: Quadratic) -> Floats:
        return np.concatenate([terms.scores() for terms in self.causes])

    def plugin_scores(self) -> tuple[Floats, Integers]:
        return self.scores(self.quadratic()), np.arange(len(self.point.values))

    def baseline_influence(self, quadratic: Quadratic, sums: Floats) -> Floats:
        influence, start = np.zeros((len(sums), self.model.dataset.n_rows)), 0
        for terms in self.causes:
            stop = start + len(terms.cause.sets.grid)
            for row, weights in zip(influence, sums[:, start:stop], strict=True):
                if weights.any():
                    row += terms.baseline_influence(weights)
            start = stop
        return influence

    def estimate(self, quadratic: Quadratic | None = None) -> StepEstimate:
        each = [terms.estimate(uncertainty=quadratic is not None) for terms in self.causes]
        chains = [one.grid.chain + cause * self.model.n_strata for cause, one in enumerate(each)]
        grid = Grid(np.concatenate(chains), np.concatenate([one.grid.time for one in each]))
        jumps = np.concatenate([one.jumps for one in each])
        if not (systems := [one.information for one in each if one.information is not None]):
            return StepEstimate(grid, jumps)
        information = ChainSystem(
            np.concatenate([system.diagonal for system in systems]),
            np.concatenate([system.neighbours for system in systems]),
        )
        slopes = [one.sensitivity for one in each if one.sensitivity is not None]
        return StepEstimate(grid, jumps, information, _block_diagonal(slopes))
