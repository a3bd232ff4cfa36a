"""Reading a column of yes and no."""

import numpy as np

from semimix_cli.data.events import read_declared_events, read_plain_events
from semimix_cli.data.reading import Reading
from semimix_cli.data.spec_draft import SpecDraft, possible_events
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.section import ResponseSpec
from semimix_cli.terms.labels import MISSING
from semimix_cli.words import listed


def read(section: ResponseSpec, reading: Reading) -> Measured:
    table, column = reading.subjects.table, section.column
    if not reading.request.outcomes:
        return Measured.of(np.zeros(table.n_rows))
    if section.event_values is None:
        codes = read_plain_events(table, column, "response.event_values")
    else:
        events, others = section.event_values, section.other_values
        codes = read_declared_events(table, column, events, others, "response.other_values")
    reading.selection.drop(codes == MISSING, f"missing {column}")
    return Measured.of(np.minimum(codes, 1).astype(float))


def suggest(draft: SpecDraft) -> None:
    """The section that `init` drafts, from the names of the columns."""
    candidates = draft.subjects.named("y|outcome|response") or possible_events(draft.subjects)
    outcome = draft.choose("column", candidates, "the yes-or-no outcome")
    if outcome and not outcome.is_yes_or_no:
        draft.add("event_values", "[]", f"TODO: which of {listed(outcome.values)} mean yes")
    draft.add("covariates", "[]", "columns with a linear effect")
    draft.add("smooth", "[]", "TODO: numeric columns with a smooth effect")
