"""What reading has to tell the user: problems, warnings, and who was left out."""

from dataclasses import dataclass, field

import numpy as np

from semimix_cli.arrays import Flags
from semimix_cli.data.provenance import Exclusion
from semimix_cli.errors import refuse
from semimix_cli.records import Notice


@dataclass
class Log:
    problems: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    left_out: list[Exclusion] = field(default_factory=list)
    refuses_doubts: bool = False  # true for data that are about to be fitted

    def doubt(self, code: str, message: str) -> None:
        """Something that would most likely give a wrong fit."""
        if self.refuses_doubts:
            self.problems.append(message)
        else:
            self.warn(code, message)

    def warn(self, code: str, message: str) -> None:
        if (notice := Notice(code=code, message=message)) not in self.notices:
            self.notices.append(notice)

    def leave_out(self, count: int, unit: str, reason: str, warn: bool = True) -> None:
        if count:
            self.left_out.append(Exclusion(unit=unit, reason=reason, count=count))
            if warn:
                self.warn("left_out", self.left_out[-1].sentence)

    def stop_if_problems(self) -> None:
        refuse(list(dict.fromkeys(self.problems)))


@dataclass
class Selection:
    """The rows still in use. Each that leaves is counted once, under its first reason."""

    log: Log
    unit: str
    kept: Flags

    def drop(self, flags: Flags, reason: str, warn: bool = True) -> None:
        if flags.any():
            self.log.leave_out(int(np.count_nonzero(flags & self.kept)), self.unit, reason, warn)
            self.kept = self.kept & ~flags
