"""Who takes part in a study, and when they are seen: what its model does not describe."""

from abc import ABC, abstractmethod

import numpy as np

from semimix_cli.arrays import Floats, Random
from semimix_cli.data.cohort import Attendance, Cohort
from semimix_cli.data.dataset import FollowUp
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

    def uniforms(self, cohort: Cohort, random: Random) -> Floats:
        """Alike within clusters, by a normal copula, so that the model still holds for each."""
        shared = self.correlation
        if cohort.cluster is None or not shared:
            return random.random(cohort.n)
        from scipy.special import ndtr

        own, common = random.standard_normal((2, cohort.n))
        return ndtr(np.sqrt(1 - shared) * own + np.sqrt(shared) * common[cohort.cluster])
