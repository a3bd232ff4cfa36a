"""Everything that the rows of subjects say, and which of them say enough to be used."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.covariates import Variable, is_missing, read_covariate
from semimix_cli.data.identifiers import read_identifiers
from semimix_cli.data.labels import read_labels
from semimix_cli.data.log import Selection
from semimix_cli.data.numerals import read_numbers
from semimix_cli.data.observed import FollowUp
from semimix_cli.data.request import Request
from semimix_cli.data.subjects import Subjects
from semimix_cli.data.suspects import warn_of_words
from semimix_cli.spec.outcome import OutcomeSection, SamplingKeys
from semimix_cli.terms.design import Columns
from semimix_cli.terms.labels import MISSING, Labels, in_order
from semimix_cli.terms.term import columns_in
from semimix_cli.words import listed, quoted


class Reading:
    """A value for every row, NaN or MISSING on those that `selection` leaves out.

    Each outcome's `read` is handed this, and gives its values with no covariates yet.
    """

    def __init__(self, request: Request, subjects: Subjects) -> None:
        self.request, self.subjects = request, subjects
        spec, table = request.spec, subjects.table
        unit = "rows" if subjects.ids and subjects.ids.repeat else "subjects"
        self.selection = Selection(table.log, unit, np.ones(table.n_rows, bool))
        self.outcomes = self._read(s for s in spec.outcomes if s not in spec.visits)
        self.follow_up = next((o for o in self.outcomes if isinstance(o, FollowUp)), None)
        self.covariates: dict[str, Variable] = {}
        for name in columns_in(spec.subject_terms):
            self.covariates[name] = read_covariate(table, name, spec, request.coding)
            self.selection.drop(is_missing(self.covariates[name]), f"missing {name}")
        self.strata = self._strata(spec.sampling.strata)
        sampling = spec.sampling if request.outcomes else SamplingKeys.model_construct()
        self.cluster = self._clusters(sampling.cluster)
        self.frequency = self._weights(sampling.frequency_weights, whole=True)
        self.sampling_weights = self._weights(sampling.sampling_weights, whole=False)
        self.visit_columns: dict[str, Columns] = {}
        visits = self._read(spec.visits)
        if not self.outcomes and not request.is_new:
            n_visits = sum(np.bincount(each.subject, minlength=table.n_rows) for each in visits)
            self.selection.drop(np.asarray(n_visits) == 0, f"no usable {spec.visits[0].noun}")
        self.outcomes += visits

    def _read(self, sections: Iterable[OutcomeSection]) -> list[Any]:
        return [section.load("reading", "read")(section, self) for section in sections]

    def _clusters(self, column: str | None) -> Integers | None:
        if column is None:
            return None
        clusters = read_identifiers(self.subjects.table, column)
        self.selection.drop(clusters.missing(self.subjects.table.missing), f"missing {column}")
        return clusters.codes

    def _weights(self, column: str | None, whole: bool) -> Floats | None:
        if column is None:
            return None
        table, selection = self.subjects.table, self.selection
        weights = read_numbers(table, column)
        table.refuse(column, weights < 0, "is a negative weight. Correct it.")
        if whole:
            too_many = f"is over the limit of {limits.FREQUENCY:,} for a frequency. Correct it."
            table.refuse(column, weights > limits.FREQUENCY, too_many)
            advice = "is not a whole number of rows. Correct it, or use sampling_weights."
            table.refuse(column, (weights > 0) & (weights > np.floor(weights)), advice)
        selection.drop(np.isnan(weights), f"missing {column}")
        selection.drop(weights == 0, f"zero weight in {column}")
        return weights

    def _strata(self, columns: list[str]) -> Labels | None:
        """The combinations of these columns."""
        if not columns:
            return None
        table, selection, fitted = self.subjects.table, self.selection, self.request.coding
        parts = [read_labels(table, column) for column in columns]
        complete = np.ones(table.n_rows, bool)
        for column, part in zip(columns, parts, strict=True):
            warn_of_words(table, column, part)
            selection.drop(part.codes == MISSING, f"missing {column}")
            complete &= part.codes != MISSING
        strata = parts[0]
        for part in parts[1:]:
            pairs = strata.codes[complete].astype(np.int64) * len(part.names) + part.codes[complete]
            distinct, inverse = np.unique(pairs, return_inverse=True)
            codes = np.full(table.n_rows, MISSING)
            codes[complete] = inverse
            split = (divmod(int(pair), len(part.names)) for pair in distinct)
            strata = Labels(
                codes, [f"{strata.names[old]} / {part.names[new]}" for old, new in split]
            )
        if len(set(strata.names)) < len(strata.names):
            table.refuse_column(
                columns[0], "two strata would have one name. Remove ' / ' from labels."
            )
        if fitted is not None:
            table.refuse(
                columns[0],
                strata.recoded(fitted.strata) < MISSING,
                lambda row: (
                    f"puts the row in stratum {quoted(strata.names[strata.codes[row]])}, which the "
                    f"fit never saw. Use one of {listed(in_order(fitted.strata))}."
                ),
            )
        return strata
