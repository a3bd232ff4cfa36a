"""The section that `init` drafts, from the names of the columns."""

from semimix_cli.data.spec_draft import SpecDraft, possible_events
from semimix_cli.outcomes.simple.section import SECTION
from semimix_cli.words import listed


def suggest(draft: SpecDraft) -> None:
    named = draft.subjects.named(f"y|outcome|{SECTION.name}")
    candidates = named or possible_events(draft.subjects)
    outcome = draft.choose("column", candidates, "the yes-or-no outcome")
    if outcome and not outcome.is_yes_or_no:
        draft.add("event_values", "[]", f"TODO: which of {listed(outcome.values)} mean yes")
    draft.add("covariates", "[]", "columns with a linear effect")
    draft.add("smooth", "[]", "TODO: numeric columns with a smooth effect")
