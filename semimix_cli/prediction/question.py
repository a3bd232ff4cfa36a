"""What `predict` was asked, checked against the model that is to answer."""

from dataclasses import dataclass
from pathlib import Path

from semimix_cli.errors import InputError
from semimix_cli.spec.schema import Spec


@dataclass(frozen=True)
class Question:
    data: Path
    visits: Path | None = None
    what: str | None = None  # survival or responses; None is survival where the model has it
    times: tuple[float, ...] = ()  # ascending
    given: float | None = None
    by_class: bool = False
    level: float | None = None

    def is_survival(self, spec: Spec) -> bool:
        return self.what == "survival" or (self.what is None and spec.follow_up is not None)

    def check(self, spec: Spec) -> None:
        problems, model = [], spec.model
        if spec.follow_up is None:
            asked = {
                "--what survival": self.what == "survival",
                "--times": bool(self.times),
                "--given": self.given is not None,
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
        elif not spec.visits:
            problems.append(f"--what responses needs items, and model {model} has none.")
        elif self.times:
            problems.append(
                "--times is for survival. Responses are predicted at each visit in the new data, "
                "so give a row for each visit that you want."
            )
        if self.by_class and spec.classes == 1 and not spec.class_names:
            problems.append("--by-class needs 2 or more classes, and this fit has one.")
        if problems:
            raise InputError(*problems)
