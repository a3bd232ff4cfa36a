"""The `estimands` section: what a study is meant to report."""

from typing import TYPE_CHECKING

from semimix_cli.spec.faults import filter_faults, refused, within
from semimix_cli.spec.section import Faults, Name, Section, Values, key
from semimix_cli.terms.term import columns_in
from semimix_cli.words import listed, quoted

if TYPE_CHECKING:
    from semimix_cli.spec.outcome import OutcomeSection
    from semimix_cli.spec.schema import Spec

ESTIMANDS = "estimands"  # the part of a result that holds them
_KINDS = ("contrast", "survival", "incidence", "restricted_mean", "quantile", "mean")


class EstimandSpec(Section):
    contrast: dict[Name, float] | None = key(None, "Parameters, each with its weight in a sum.")
    survival: float | None = key(None, "The share free of every event at this time.", gt=0)
    incidence: float | None = key(None, "The share who have had the event by this time.", gt=0)
    restricted_mean: float | None = key(None, "The mean event-free time up to this one.", gt=0)
    quantile: float | None = key(None, "The time by which this share has had an event.", gt=0, lt=1)
    mean: Name | None = key(
        None, "A marker, or a scale for its sum score; `items` for the only one."
    )
    cause: Name | None = key(None, "Of an incidence, where causes compete.")
    at: Name | None = key(None, "The visit time of a mean.")
    by: Name | None = key(
        None, "A covariate or stratum. Everybody gets each of its levels in turn."
    )
    where: dict[Name, Values] = key({}, "Average only over the subjects with these values.")

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in _KINDS if getattr(self, kind) is not None]

    @property
    def kind(self) -> str:
        return self.kinds[0]

    def faults(self, spec: Spec) -> Faults:
        if len(self.kinds) != 1:
            yield (
                (self.kinds or ["contrast"])[-1],
                f"must be the one kind that is stated. Give exactly one of {', '.join(_KINDS)}.",
            )
            return
        if self.incidence is None:
            yield from refused(self, ("cause",), "is only for an incidence")
        if self.mean is None:
            yield from refused(self, ("at",), "is only for a mean")
        if self.contrast is not None:
            yield from refused(self, ("by", "where"), "is not for a contrast")
            if not any(self.contrast.values()):
                yield "contrast", "has no weight but zero. Write it as {beta.a: 1, beta.b: -1}."
            return
        known = columns_in(spec.terms) + spec.sampling.strata
        known = [c for c in known if c not in (section.time_name for section in spec.visits)]
        for name, column in [("by", self.by), *(("where", column) for column in self.where)]:
            if column is not None and column not in known:
                yield (
                    name,
                    f"names {quoted(column)}, which is no covariate or stratum of the subjects. "
                    "Add it to the model.",
                )
        if self.by in self.where:
            yield "where", f"names {quoted(self.by)}, as `by` does. Keep it in one."
        yield from filter_faults(self.where)
        if section := self.section(spec):
            yield from section.estimand_faults(spec, self)
        elif self.mean is None:
            yield self.kind, "needs event times, which this model does not have. Remove it."
        else:
            names = [name for section in spec.visits for name in section.averaged]
            yield (
                "mean",
                f"names {quoted(self.mean)}. "
                + (
                    f"Choose from {listed(names)}."
                    if names
                    else "The model has no scale or marker."
                ),
            )

    def section(self, spec: Spec) -> OutcomeSection | None:
        """The one whose outcome it describes."""
        if self.mean is None:
            return spec.follow_up
        return next((section for section in spec.visits if self.mean in section.averaged), None)


def estimand_faults(spec: Spec) -> Faults:
    for name, estimand in spec.estimands.items():
        if "." in name or name in ("all", "effects"):
            yield name, "cannot be the name of an estimand. Use another word, without a point."
        yield from within(name, estimand.faults(spec))
