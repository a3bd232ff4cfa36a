"""What `predict` was asked, checked against the model that is to answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from semimix_cli.errors import InputError
from semimix_cli.spec.outcome import OutcomeSection
from semimix_cli.spec.schema import Spec
lazy from semimix_cli.data.request import TableGiven


@dataclass(frozen=True)
class Question:
    data: TableGiven | None  # None stands for the fitted subjects
    visits: TableGiven | Mapping[str, TableGiven] | None = None  # one, or each by its key
    what: str | None = None  # None is survival where the model has it
    times: tuple[float, ...] = ()  # ascending
    given: float | None = None
    by_class: bool = False
    level: float | None = None

    def after(self, start: float | None) -> Question:
        """Given this time, about the later ones. With none of those, `check` refuses it."""
        later = tuple(time for time in self.times if time > (start or 0))
        return replace(self, given=start, times=later or self.times)

    def is_survival(self, spec: Spec) -> bool:
        return self.what == "survival" or (self.what is None and spec.follow_up is not None)

    def section(self, spec: Spec) -> OutcomeSection | None:
        """Of the outcome that is asked for."""
        if self.is_survival(spec):
            return spec.follow_up
        return next((each for each in spec.outcomes if self.what in (None, each.predicted)), None)

    def check(self, spec: Spec) -> None:
        problems, model = [], spec.model
        if spec.follow_up is None:
            asked = {
                "--what survival": self.what == "survival",
                "--times": bool(self.times),
                "--given": self.given is not None and not any(s.time_name for s in spec.visits),
            }
            problems += [
                f"{option} needs survival times, and model {model} has none. Leave it out."
                for option, is_asked in asked.items()
                if is_asked
            ]
        elif self.is_survival(spec):
            if not self.times:
                problems.append("Give --times, such as --times 1,2,5, in the unit of follow-up.")
            elif self.given is not None and self.times[0] <= self.given:
                problems.append(
                    f"--times {self.times[0]:g} is not after --given {self.given:g}. Both count "
                    "from the start of follow-up, so add the wait to --given."
                )
        elif self.times and self.section(spec):
            problems.append(
                "--times is for survival. The rest is predicted at each visit in the new data, "
                "so give a row for each visit that you want."
            )
        if not (self.is_survival(spec) or self.section(spec)):
            kinds = " or ".join(section.predicted for section in spec.outcomes)
            problems.append(f"--what {self.what} is not in this {model} model. Ask for {kinds}.")
        if self.by_class and spec.classes == 1 and not spec.class_names:
            problems.append("--by-class needs 2 or more classes, and this fit has one.")
        if problems:
            raise InputError(*problems)
