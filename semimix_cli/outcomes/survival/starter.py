"""The section that `init` drafts, from the names of the columns."""

from semimix_cli.data.events import may_be_reversed
from semimix_cli.data.spec_draft import ENTRY_NAMES, SpecDraft, possible_events
from semimix_cli.words import listed

_TIME = ("futime|aval|t?stop", "time|os|pfs", ".*(time|days|weeks|months|years|follow_?up).*")
_NO_TIME = "(.*_)?(age|birth|dob|visit).*"


def suggest(draft: SpecDraft) -> None:
    subjects = draft.subjects
    left, right = subjects.find("left|lower"), subjects.find("right|upper")
    if left and right:
        draft.add("censoring", "interval", "the event lies in (left, right]")
        draft.column("left", left, "the last time without the event")
        draft.column("right", right, "the first time with it")
    else:
        events = possible_events(subjects)
        others = draft.rest(subjects).only(lambda c: c not in events and not c.is_named(_NO_TIME))
        times, dates = others.named(*_TIME, kind="numbers"), others.named(".*", kind="dates")
        if not times and len(dates) >= 2:
            starts, ends = ([dates[0]], [dates[1]]) if len(dates) == 2 else (dates, dates)
            draft.choose("start_date", starts, "the start of follow-up")
            draft.choose("end_date", ends, "the end of follow-up")
        else:
            draft.choose("time", times, "follow-up time")
        if entry := subjects.find(ENTRY_NAMES, kind="numbers"):
            draft.column("entry", entry, "entry time")
        event = draft.choose("event", events, "the event")
        if event and not (event.is_yes_or_no and not may_be_reversed(event.name)):
            draft.add("event_values", "[]", f"TODO: which of {listed(event.values)} mean an event")
            draft.add("# censored_values", "[]", "and which mean none")
        elif event:
            draft.lines[-1] += "; 1, true or yes is read as an event"
    draft.add("covariates", "[]", "any other columns; a:b is an interaction")
