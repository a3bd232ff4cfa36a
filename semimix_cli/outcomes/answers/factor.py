"""The answers as a factor of the mixture: a part for each group of items."""

from dataclasses import dataclass

import numpy as np

from semimix_cli.arrays import Floats, Integers, find_patterns
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.part import Parts
from semimix_cli.outcomes.answers.counts import are_few
from semimix_cli.outcomes.answers.data import Items
from semimix_cli.outcomes.answers.plan import ItemsPlan
from semimix_cli.outcomes.answers.stereotype import Stereotype, VisitPatterns
from semimix_cli.outcomes.answers.tabulated import TabulatedAnswers
from semimix_cli.terms.predictor import Predictor

_SUBJECTS = 8192  # of a chunk
_ANSWERS = 24_000  # of a chunk in which every visit has its own probabilities


@dataclass(frozen=True)
class AnswersFactor(Factor):
    plan: ItemsPlan
    items: Items
    weights: Floats
    has_nodes: bool  # the states of the model, which another outcome may bring

    def parts(self, rows: Integers) -> Parts:
        items, weights, trait = self.items.take(rows), self.weights[rows], self.plan.trait
        columns, parts = self.plan.columns_of(items), Parts()
        random = trait.random_columns(columns)
        patterns: dict[tuple[str, ...], VisitPatterns] = {}  # which most groups share
        for index, group in enumerate(self.plan.groups):
            scale, predictor = items.scales[group.scale], Predictor.of(group.covariates, columns)
            values = scale.answers[group.items], len(scale.levels), weights
            if self.has_nodes:
                parts["scale", index] = TabulatedAnswers(
                    predictor, random, trait.pairs, items.subject, *values
                )
                continue
            if (key := tuple(c.name for c in group.covariates)) not in patterns:
                patterns[key] = VisitPatterns(predictor, items.subject, len(rows))
            parts["scale", index] = Stereotype(patterns[key], *values)
        return parts

    @property
    def n_visits(self) -> int:
        return len(self.items.subject)

    @property
    def chunk_size(self) -> int:
        items, n_rows, n_visits = self.items, len(self.weights), len(self.items.subject)
        if self.has_nodes or not n_visits:
            return _SUBJECTS
        if are_few(len(find_patterns(items.design.values[:, :_SUBJECTS])[0]), n_visits, n_rows):
            return _SUBJECTS
        widest = max(len(scale.items) for scale in items.scales)
        return int(np.clip(_ANSWERS * n_rows / (n_visits * widest), 32, _SUBJECTS))
