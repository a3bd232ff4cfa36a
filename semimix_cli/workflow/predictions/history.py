"""The answers that a dynamic prediction may use: those given by the time that it starts from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from semimix_cli.data.clocks import follow_up_times
from semimix_cli.data.dataset import Dataset
from semimix_cli.data.times import TOLERANCE
from semimix_cli.errors import InputError
from semimix_cli.records import Notice
from semimix_cli.spec.schema import ItemsSpec
from semimix_cli.spec.words import counted, quoted


def answers_until(
    dataset: Dataset, spec: ItemsSpec | None, time: float
) -> tuple[Dataset, list[Notice]]:
    items, notices = dataset.items, []
    if items is None or spec is None:
        return dataset, []
    kept = np.any([(scale.answers >= 0).any(axis=0) for scale in items.scales], axis=0)
    if kept.any() and items.time is None and spec.time_name:
        raise InputError(
            f"The new answers have no column {quoted(spec.time_name)}. Add it: only the visits up "
            "to --given may count."
        )
    if kept.any() and (items.time is None or items.time_labels):
        message = (
            "The visits have no numeric times, so every answer counts as given by time "
            f"{time:g}. Leave any later visit out of the new data."
        )
        notices.append(Notice(code="visits_undated", message=message))
    elif (times := follow_up_times(spec, dataset)) is not None:
        late = kept & (times > time * (1 + TOLERANCE))
        kept &= ~late
        if late.any():
            message = (
                f"Not used: the answers at {counted(int(late.sum()), 'visits')} after time "
                f"{time:g}. --given S uses those up to S, and survival to S."
            )
            notices.append(Notice(code="later_visits", message=message))
    visits = np.flatnonzero(kept)
    earlier = replace(
        items,
        subject=items.subject[visits],
        scales=tuple(replace(s, answers=np.take(s.answers, visits, axis=1)) for s in items.scales),
        design=items.design.take(visits),
        time=None,
    )
    if n_silent := int((np.bincount(earlier.subject, minlength=dataset.n_rows) == 0).sum()):
        message = (
            f"No answers by time {time:g} for {counted(n_silent, 'subjects')}, whose predictions "
            "rest on their covariates. Answers are read from --visits, or else from --data."
        )
        notices.append(Notice(code="no_answers", message=message))
    return replace(dataset, items=earlier), notices
