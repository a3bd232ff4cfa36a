"""The command lines that are timed.

`{spec}`, `{subjects}` and `{visits}` are a problem's files, `{fit}` its saved fit and `{param}` one
of its effects, tested against `{null}`. Every run starts in an empty folder.
"""

COMMANDS = {
    "init": "init {subjects}",
    "check": "check {spec}",
    "fit": "fit {spec} -o fit.json --jobs {jobs}",
    "ci": "ci {fit} --param {param} --level 0.9",
    "test": "test {fit} --null {param}={null}",
    "profile": "profile {fit} --param {param}",
    "diagnose": "diagnose {fit}",
    "select": "select {spec} --classes 1-{classes}",
    "classify": "classify {fit} -o classes.csv",
    "predict": "predict {fit} --data {subjects} --visits={visits} --times={times} -o out.csv",
    "validate": "validate {fit} --landmarks {landmark} --horizons {horizon}",
    "simulate": "simulate {fit} -o simulated",
    "study": "study {fit} --draws {draws} --jobs {jobs}",
    "report": "report {fit} -o report.html",
}


def applies(command: str, spec: dict) -> bool:
    if command in ("select", "classify"):
        return spec.get("classes", 1) > 1
    if command == "validate":
        return "survival" in spec and "censoring" not in spec["survival"]
    return True


def tested(parameters: list[str]) -> tuple[str, float]:
    """An effect and its null value. A theta of 0 is refused."""
    effects = [name for name in parameters if name.startswith(("delta", "beta.", "effect."))]
    means = [name for name in parameters if name.startswith("mean.") and "intercept" not in name]
    return next(((name, 0.0) for name in effects + means), ("theta.2", 1.0))


def arguments(command: str, values: dict[str, object]) -> list[str]:
    """Fill in a command line, leaving out each `--option={value}` whose value is None."""
    absent = tuple(f"={{{name}}}" for name, value in values.items() if value is None)
    words = COMMANDS[command].split()
    return [word.format(**values) for word in words if not word.endswith(absent)]
