"""What a spec knows of its outcomes, and the keys that belong to no one of them."""

from abc import abstractmethod
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from semimix_cli.spec.faults import refused, required
from semimix_cli.spec.section import (
    Faults,
    Name,
    Names,
    Section,
    Terms,
    Values,
    key,
)
from semimix_cli.terms.term import Term, columns_in

if TYPE_CHECKING:
    from semimix_cli.spec.estimands import EstimandSpec
    from semimix_cli.spec.schema import Spec


class OutcomeSection(Section):
    """The keys of one outcome, and their rules."""

    name: ClassVar[str]  # of the section
    about: ClassVar[str]
    predicted: ClassVar[str]  # what `predict --what` calls it
    model_keys: ClassVar[tuple[str, ...]]  # they say what the model is; the rest describe files

    @classmethod
    def load(cls, module: str, name: str) -> Any:
        """From a module beside the section's own, so that only a spec's own numerics load."""
        return getattr(import_module(f"..{module}", cls.__module__), name)

    @abstractmethod
    def faults(self, spec: Spec) -> Faults: ...

    def estimand_faults(self, spec: Spec, estimand: EstimandSpec) -> Faults:
        """Of one that describes this outcome."""
        return iter(())

    @property
    @abstractmethod
    def terms(self) -> list[Term]: ...

    @property
    def smooth_terms(self) -> list[Term]:
        return []

    @property
    def subject_columns(self) -> list[str]:
        """The columns of the table of subjects that hold the outcome."""
        return []

    @property
    def simulation_keys(self) -> list[str]:
        """The keys of `simulate` that apply to it."""
        return []


class SamplingKeys(Section):
    """How the rows were sampled. This holds for every outcome, whichever section states it."""

    strata: Names = key([], "Columns whose combinations each have their own baseline.")
    cluster: Name | None = key(None, "Column that groups dependent rows.")
    frequency_weights: Name | None = key(None, "Column of how many times each row stands.")
    sampling_weights: Name | None = key(None, "Column of inverse sampling probabilities.")


class FollowUpSection(OutcomeSection):
    """An outcome that also says from when and until when each subject was followed."""

    time: Name | None = key(None, "Column of follow-up times, or of inspection times.")
    start_date: Name | None = key(None, "Column of dates on which follow-up starts.")
    end_date: Name | None = key(None, "Column of dates on which it ends, in place of `time`.")
    time_unit: Literal["days", "weeks", "months", "years"] | None = key(
        None, "Of durations, and of the time between the two dates; days by default."
    )
    entry: Name | None = key(None, "Column of times at which a row comes under observation.")

    @abstractmethod
    def takes_episodes(self, spec: Spec) -> bool:
        """Whether a subject may have several (start, stop] rows."""

    @property
    def follows_visits(self) -> bool:
        """Whether it needs the covariates of the visits at every moment of follow-up."""
        return False

    @property
    @abstractmethod
    def is_timed(self) -> bool:
        """Whether the time of each event that happened is known."""

    @abstractmethod
    def alone(self, spec: Spec) -> Spec:
        """A plain regression on the same covariates, without the visits."""

    @abstractmethod
    def has_plugin_variance(self, spec: Spec) -> bool: ...

    @abstractmethod
    def class_names(self, spec: Spec) -> tuple[str, ...]:
        """Of classes that the model itself brings, each with a fixed meaning."""


class VisitsSection(OutcomeSection):
    """An outcome that is measured at visits, in any layout and on any clock."""

    visit_keys: ClassVar = ("covariates", "by_class", "time_factor", "time_origin", "after_event")

    noun: ClassVar[str]  # for its values

    blank: ClassVar[float]  # the cell of a visit that has no value
    has_trait: ClassVar[bool] = False

    data: Name | None = key(None, "The table of visits; left out, they are in `data`.")
    sheet: Name | None = key(None, "The sheet to read, when that table is a workbook.")
    where: dict[Name, Values] = key({}, "Use only the rows that hold these values.")
    time: Name | None = key(None, "Column of visit times or visit names.")
    date: Name | None = key(None, "Column of visit dates, counted from survival.start_date.")
    time_factor: float = key(1.0, "Units of follow-up time in one unit of visit time.", gt=0)
    time_origin: Literal["entry", "survival"] | None = key(
        None, "With survival.entry: visit times count from entry, or from the zero of survival."
    )
    missing: Values = key([], "More values that mean missing, for this table's values alone.")
    item: Name | None = key(None, "With a row per value: the column that names what it is of.")
    answer: Name | None = key(None, "With a row per value: the column that holds it.")
    wide: dict[Name, Name] | None = key(
        None, "With a row per subject: each visit's column names, as {0: '{item}_base'}."
    )
    covariates: Terms = key([], "Columns of either table, and interactions written a:b.")
    by_class: Terms = key([], "The covariates with an effect per class.")
    after_event: Literal["error", "drop", "keep"] = key(
        "error", "What to do with visits dated after the subject's event."
    )

    @property
    def time_name(self) -> str | None:
        """What covariates call the visit's time. In a wide table no column holds it."""
        return self.time or self.date or ("visit" if self.wide else None)

    @property
    @abstractmethod
    def all_items(self) -> list[str]:
        """What is measured at a visit."""

    @property
    def averaged(self) -> list[str]:
        """The names that an estimand's `mean` can have."""
        return self.all_items

    def estimand_faults(self, spec: Spec, estimand: EstimandSpec) -> Faults:
        if self.time_name is None:
            yield from refused(estimand, ("at",), f"needs {self.name}.time")
        elif self.time_name in columns_in(self.terms):
            yield from required(estimand, ("at",), f"since the mean depends on {self.time_name}")

    @property
    def other_terms(self) -> dict[str, list[Term]]:
        """Lists of terms besides the covariates, by the key that states each."""
        return {}

    @property
    def may_have_effects(self) -> bool:
        """Whether there are random effects, or will be if the data call for them."""
        return False

    @property
    def other_by_class(self) -> dict[str, list[Term]]:
        """Of those terms, the ones with an effect per class."""
        return {}

    @property
    @abstractmethod
    def moving_terms(self) -> list[list[Term]]:
        """The lists of terms, fixed or random, that move what the visits measure."""

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(chain(self.covariates, *self.other_terms.values())))

    @property
    def covariate_columns(self) -> list[str]:
        """Those that may be in either table: all but the visit time."""
        return [column for column in columns_in(self.terms) if column != self.time_name]

    @property
    def simulation_keys(self) -> list[str]:
        return ["visits"]
