"""Follow-up with its causes, strata and covariates."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from semimix_cli.arrays import Floats, Integers, Rows, taken
from semimix_cli.data.clocks import visit_origins
from semimix_cli.data.cohort import Cohort
from semimix_cli.data.observed import FollowUp
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults
from semimix_cli.terms.design import Course, Design
from semimix_cli.terms.rank import design_faults
from semimix_cli.words import listed, quoted


@dataclass(frozen=True, kw_only=True)
class Survival(FollowUp):
    name = SurvivalSpec.name
    censoring: Literal["right", "current_status", "interval"]
    strata: Integers | None = None  # positions in `strata_names`
    strata_names: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()  # empty unless causes compete
    # By section, of the visits' covariates, where the hazard follows them.
    courses: dict[str, Course] = field(default_factory=dict)

    @staticmethod
    def of(section: SurvivalSpec, time: Floats, **columns: Any) -> Survival:
        """With no covariates yet, and no events unless they are among the columns."""
        return Survival(
            censoring=section.censoring,
            causes=tuple(section.causes or ()),
            design=Design.empty(len(time)),
            time=time,
            **{"event": np.zeros(len(time), np.int64), **columns},
        )

    @property
    def n_causes(self) -> int:
        return max(len(self.causes), 1)

    @property
    def stratum_numbers(self) -> Integers:
        """All zero when there are no strata."""
        if self.strata is None:
            return np.zeros(len(self.time), np.intp)
        return self.strata.astype(np.intp, copy=False)

    @property
    def last_free(self) -> Floats:
        """The last time that is known to be free of the event, or else the event's exact time."""
        if self.censoring != "current_status":
            return self.time
        return np.where(self.event > 0, 0.0 if self.entry is None else self.entry, self.time)

    def take(self, rows: Rows) -> Survival:
        return replace(
            self,
            time=self.time[rows],
            event=self.event[rows],
            design=self.design.take(rows),
            right=taken(self.right, rows),
            entry=taken(self.entry, rows),
            strata=taken(self.strata, rows),
            courses={name: course.take(rows) for name, course in self.courses.items()},
        )

    def coded(self, spec: Spec, cohort: Cohort) -> Survival:
        section, names = spec.of(SurvivalSpec), tuple(cohort.coding.strata)
        design = cohort.design(section.covariates, section.by_class, section.strata)
        followed = spec.visits if section.follows_visits else ()
        courses = {each.name: cohort.course(each, visit_origins(each, self)) for each in followed}
        return replace(
            self, design=design, strata=cohort.strata, strata_names=names, courses=courses
        )

    @property
    def event_counts(self) -> dict[str, int]:
        counts = np.bincount(self.event, minlength=self.n_causes + 1)[1:].tolist()
        return dict(zip(self.causes or ["event"], counts, strict=True))

    def obstacles(self, spec: Spec) -> Faults:
        section, counts = spec.of(SurvivalSpec), self.event_counts
        column = quoted(section.event or section.right)
        if not any(counts.values()):
            fault = f"no row in use has an event in column {column}. Check the column's coding."
            if section.event_values:
                fault += f" The events are declared as {listed(section.event_values)}."
            yield self.name, fault
        elif absent := listed(cause for cause, count in counts.items() if not count):
            yield (
                self.name,
                f"no row in use has {absent} in column {column}. Remove it from causes.",
            )
        elif self.censoring == "current_status" and self.event.all():
            fault = (
                f"every row has had the event in column {column}, which says nothing about when."
            )
            yield self.name, fault
        by_period = {t: cuts for t, cuts in section.time_varying.items() if isinstance(cuts, list)}
        for term, cuts in by_period.items():
            for cause, name in enumerate(counts, 1):
                periods = np.searchsorted(cuts, self.time[self.event == cause])
                if len(empty := np.setdiff1d(np.arange(len(cuts) + 1), periods)) and counts[name]:
                    start, end = [0, *cuts, np.inf][empty[0] : empty[0] + 2]
                    yield (
                        f"{self.name}.time_varying",
                        f"no {name} lies in ({start:g}, {end:g}], so {quoted(term)} has no effect "
                        "there. Join that period to another.",
                    )
        for fault in design_faults(self.design, spec.classes, self.n_causes, self.strata):
            yield f"{self.name}.covariates", fault
