"""Questionnaire answers, by scale."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semimix_cli.arrays import Flags, Integers, taken
from semimix_cli.data.cohort import Attendance
from semimix_cli.data.observed import Visits
from semimix_cli.outcomes.answers.reversal import against_the_rest
from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.rank import design_faults
from semimix_cli.words import listed


@dataclass(frozen=True)
class Scale:
    """Items that share their levels."""

    name: str  # empty when the spec has no `scales`
    items: tuple[str, ...]
    levels: tuple[str, ...]
    answers: Integers  # (n_items, n_visits) int8: the level from 0, or -1 when missing

    def turned(self, items: Collection[str]) -> Scale:
        """With these items' levels in the opposite order. Turning twice changes nothing."""
        rows = [row for row, item in enumerate(self.items) if item in items]
        if not rows:
            return self
        answers = self.answers.copy()
        answers[rows] = np.where(answers[rows] < 0, -1, len(self.levels) - 1 - answers[rows])
        return replace(self, answers=answers)


@dataclass(frozen=True, kw_only=True)
class Items(Visits):
    name, count_key = ItemsSpec.name, "n_answers"
    scales: tuple[Scale, ...]

    @staticmethod
    def of(section: ItemsSpec, visits: Attendance) -> Items:
        """With no covariates yet."""
        stated = section.all_scales
        ends = np.cumsum([len(scale.columns) for scale in stated.values()])
        scales = (
            Scale(name, tuple(scale.columns), tuple(scale.levels), answers)
            for (name, scale), answers in zip(
                stated.items(), np.split(visits.cells, ends), strict=False
            )
        )
        return Items(scales=tuple(scales), **visits.uncoded)

    def turned(self, items: Collection[str]) -> Items:
        return replace(self, scales=tuple(scale.turned(items) for scale in self.scales))

    @property
    def given(self) -> Flags:
        return np.concatenate([scale.answers >= 0 for scale in self.scales])

    def at(self, visits: Integers, subject: Integers) -> Items:
        scales = tuple(replace(s, answers=taken(s.answers, visits)) for s in self.scales)
        return replace(super().at(visits, subject), scales=scales)

    def level_counts(self, spec: Spec) -> Iterator[dict[str, Any]]:
        for scale in self.turned(spec.of(ItemsSpec).reversed_items).scales:
            for item, answers in zip(scale.items, scale.answers, strict=True):
                missing, *counts = np.bincount(
                    answers + 1, minlength=len(scale.levels) + 1
                ).tolist()
                names = {"scale": scale.name, "item": item, "levels": scale.levels}
                yield names | {"counts": counts, "n_missing": missing}

    def obstacles(self, spec: Spec) -> Faults:
        for scale in self.scales:
            prefix = f"items.scales.{scale.name}" if scale.name else "items"
            highest = scale.answers.max(axis=1, initial=-1)
            if silent := [item for item, top in zip(scale.items, highest, strict=True) if top < 0]:
                yield f"{prefix}.columns", f"nobody in use answered {listed(silent)}. Remove it."
            unused = [
                level
                for position, level in enumerate(scale.levels)
                if not any((answers == position).any() for answers in scale.answers)
            ]
            if unused and len(silent) < len(scale.items):
                yield (
                    f"{prefix}.levels",
                    f"nobody in use answered {listed(unused)}. Remove the level.",
                )
        for fault in design_faults(self.design, spec.classes) if len(self.subject) else ():
            yield f"{self.name}.covariates", fault
        for key in spec.of(ItemsSpec).other_terms if len(self.subject) else ():
            yield from (
                (f"{self.name}.{key}", fault) for fault in design_faults(self.others[key], 1)
            )
        faults = self.slope_faults(self.others["random"], np.ones(len(self.subject), bool))
        yield from (("items.random", fault) for fault in faults)

    def doubts(self, spec: Spec) -> Faults:
        section = spec.of(ItemsSpec)
        for scale in self.scales if section.reverse != "none" else ():
            if against := [scale.items[j] for j in against_the_rest(scale.answers, self.subject)]:
                declared = section.reversed_items
                right = [i for i in section.all_items if (i in against) != (i in declared)]
                yield (
                    "items.reverse",
                    f"the answers to {listed(against)} fall as the others of the scale rise, as "
                    f"those to a reverse-worded item do. Write `reverse: [{', '.join(right)}]` "
                    "under items, or `reverse: none` to fit every item as it is.",
                )
