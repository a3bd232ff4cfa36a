"""What the predictions of all the outcomes at visits share: where, and given what."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semimix_cli.data.observed import Visits
from semimix_cli.errors import InputError
from semimix_cli.inference.probability_limits import Limits
from semimix_cli.prediction.draft import Draft
from semimix_cli.prediction.history import visits_until
from semimix_cli.prediction.setting import Landmark, Setting
from semimix_cli.prediction.uncertainty import Estimates
from semimix_cli.records import Notice
from semimix_cli.terms.design import Design
from semimix_cli.terms.term import columns_in
from semimix_cli.words import counted, listed


class AtVisits:
    """The states are weighted by the covariates and, with --given, by the visits so far."""

    def __init__(self, setting: Setting, visits: Visits) -> None:
        dataset, self._given = setting.loaded.dataset, setting.question.given
        self._setting, self._section = setting, visits.section(setting.spec)
        self.notices: list[Notice] = []
        self.visits = self._wanted(visits, dataset.n_rows)
        self.known = replace(dataset, outcomes=())
        if self._given is not None:
            self.known, notices = visits_until(setting.spec, dataset, self._given)
            self.notices += notices

    def _wanted(self, visits: Visits, n_rows: int) -> Visits:
        """With no covariates, a subject's visits are all alike."""
        section = self._section
        if not section.terms:
            blank = Design.empty(n_rows)
            return replace(visits, subject=np.arange(n_rows), design=blank, others={}, time=None)
        needs = f"a visit with {listed(columns_in(section.terms))}"
        if not len(visits.subject):
            raise InputError(
                f"To predict {section.noun} the new data need {needs}. Add what is missing to "
                "--data, or give a row for each visit with --visits."
            )
        if n_absent := visits.n_absent(n_rows):
            message = f"No prediction for {counted(n_absent, 'subjects')} without {needs}."
            self.notices.append(Notice(code="no_visits", message=message))
        return visits

    def draft(
        self,
        title: str,
        quantities: dict[str, list[Any]],
        found: Estimates,
        limits: Sequence[Limits],
        landmark: Landmark | None,
    ) -> Draft:
        """`found` has a row for each of the setting's classes in turn, for each quantity."""
        setting, visits, given, noun = self._setting, self.visits, self._given, self._section.noun
        units = {name: ids[visits.subject] for name, ids in setting.loaded.id_column.items()}
        if visits.time is not None:
            labels = np.array(visits.time_labels, dtype=object)
            units["visit"] = labels[visits.time.astype(int)] if len(labels) else visits.time
        flagged, notes, notices = {}, [], self.notices
        if setting.spec.follow_up is not None:
            notes.append(f"As if every subject stayed alive to be seen after time {given or 0:g}.")
        if given is None:
            title += ", from the covariates"
        elif landmark is None:
            title += f", given the {noun} by {given:g}"
        else:
            title += f", given survival to {given:g} and the {noun} by then"
            # A single class's predictions owe nothing to survival.
            notices = notices + landmark.vet(list(found.se[:: len(setting.classes)]))
            flagged = landmark.flags(visits.subject)
        return Draft(title, units, quantities, found, limits, flagged, notes, notices)
