"""Who takes part in a study, and when they are seen: what its model does not describe."""

from abc import ABC, abstractmethod

import numpy as np
lazy from scipy.special import ndtr

from semimix_cli.arrays import Floats, Random
from semimix_cli.data.cohort import Attendance, Cohort
from semimix_cli.data.observed import FollowUp
from semimix_cli.spec.outcome import VisitsSection
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.design import Coding


class Scheme(ABC):
    spec: Spec
    coding: Coding
    correlation: float = 0.0  # of the normal scores of two subjects in one cluster

    @abstractmethod
    def cohort(self, n: int, random: Random) -> Cohort: ...

    @abstractmethod
    def attendance(
        self, section: VisitsSection, cohort: Cohort, follow_up: FollowUp | None, random: Random
    ) -> Attendance:
        """The visits within any follow-up. A cell is 0 where there is to be a value."""

    def visited(
        self, section: VisitsSection, cohort: Cohort, follow_up: FollowUp | None, random: Random
    ) -> Attendance:
        """The `attendance`, whose covariates are also left with the cohort."""
        attendance = self.attendance(section, cohort, follow_up, random)
        cohort.visit_columns[section.name] = attendance.columns
        return attendance

    def alike(self, normals: Floats, cohort: Cohort, random: Random) -> Floats:
        """Standard normal values (..., n), made to resemble each other within clusters."""
        if cohort.cluster is None or not self.correlation:
            return normals
        common = random.standard_normal(normals.shape)[..., cohort.cluster]
        return np.asarray(
            np.sqrt(1 - self.correlation) * normals + np.sqrt(self.correlation) * common
        )

    def uniforms(self, cohort: Cohort, random: Random) -> Floats:
        """Alike within clusters, by a normal copula, so that the model still holds for each."""
        if cohort.cluster is None or not self.correlation:
            return random.random(cohort.n)
        return ndtr(self.alike(random.standard_normal(cohort.n), cohort, random))
