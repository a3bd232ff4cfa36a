"""The section that `init` drafts, from the names and the values of the columns."""

from semimix_cli.data.spec_draft import MOST_ITEM_LEVELS, VISIT_NAMES, SpecDraft, flow_list
from semimix_cli.data.survey import Column
from semimix_cli.words import listed


def _candidates(draft: SpecDraft) -> list[Column]:
    rest = draft.varying()
    time = rest.find(*VISIT_NAMES)
    numbers = (column for column in rest.columns if column.kind == "numbers" and column is not time)
    return [column for column in numbers if column.n_distinct > MOST_ITEM_LEVELS + 1]


def plausibility(draft: SpecDraft) -> int:
    """How strongly the table of visits suggests this section, from 0 to 2."""
    return int(bool(_candidates(draft)))


def suggest(draft: SpecDraft) -> None:
    columns = _candidates(draft)
    if draft.add_visits("each marker's mean"):
        draft.add("columns", "[]", "TODO: the markers, among those names")
        return
    if not draft.visits or len(columns) != 1:  # several may hold covariates, such as age
        seen = f", perhaps {listed(column.name for column in columns)}" if columns else ""
        draft.add("columns", "[]", f"TODO: the markers{seen}")
        return
    draft.used += columns
    draft.add(
        "columns", flow_list([columns[0].name]), "the markers; `transform: log` suits skewed ones"
    )
