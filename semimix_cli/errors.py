"""The exit codes, and the one exception that stands for a mistake the user can mend."""

EXIT_BAD_INPUT = 2
EXIT_FAILED_FIT = 3
EXIT_INTERRUPTED = 130
_MOST_PROBLEMS = 30


class InputError(Exception):
    """Bad usage, spec or data. Each problem says where it is, the value, and the fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


def refuse(problems: list[str]) -> None:
    """Raise the first of any problems, as many as anybody would read."""
    if (n_more := len(problems) - _MOST_PROBLEMS) > 0:
        problems = [*problems[:_MOST_PROBLEMS], f"... and {n_more} more problems."]
    if problems:
        raise InputError(*problems)
