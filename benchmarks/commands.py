"""The command lines that are timed.

`{spec}`, `{subjects}` and `{visits}` are a problem's files, `{fit}` its saved fit and `{param}` one
of its effects, tested against `{null}`. Every run starts in an empty folder.
"""

COMMANDS = {
    "init": "init {subjects}",
    "check": "check {spec}",
    "fit": "fit {spec} -o fit.json",
    "ci": "ci {fit} --param {param} --level 0.9",
    "test": "test {fit} --null {param}={null}",
    "profile": "profile {fit} --param {param}",
    "select": "select {spec} --classes 1-{classes}",
    "classify": "classify {fit} -o classes.csv",
    "predict": "predict {fit} --data {subjects} --visits={visits} --times={times} -o out.csv",
    "simulate": "simulate {fit} -o simulated",
    "study": "study {fit} --draws {draws} --jobs {jobs}",
    "report": "report {fit} -o report.html",
}
# Only for problems with more than one class.
NEED_CLASSES = {"select", "classify"}


def arguments(command: str, values: dict[str, object]) -> list[str]:
    """Fill in a command line, leaving out each `--option={value}` whose value is None."""
    absent = tuple(f"={{{name}}}" for name, value in values.items() if value is None)
    words = COMMANDS[command].split()
    return [word.format(**values) for word in words if not word.endswith(absent)]
