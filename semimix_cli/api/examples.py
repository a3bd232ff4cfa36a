"""The sample specs and their data, as files to write elsewhere."""

import re
from pathlib import Path

from semimix_cli.errors import InputError

DEFAULT_EXAMPLE = "trial"


def example(name: str = DEFAULT_EXAMPLE) -> Path:
    """The path of a sample spec.

    >>> semimix.example("cox").name
    'cox.yaml'
    """
    package = Path(__file__).parents[1]
    # A wheel carries the two folders inside the package; a checkout has them at its top.
    home = package / "examples" if (package / "examples").is_dir() else package.parent
    specs = {path.stem: path for path in sorted((home / "configs").glob("*.yaml"))}
    if name not in specs:
        raise InputError(f"There is no example named {name!r}. Choose from: {', '.join(specs)}.")
    return specs[name]


def example_files(name: str, spec_path: Path) -> dict[Path, str]:
    """The spec, and beside it its data with the page that credits them."""
    text, home = example(name).read_text(encoding="utf-8"), example(name).parents[1]
    data = [*re.findall(r"\.\./(sample_data/\S+)", text), "sample_data/README.md"]
    files = {spec_path.parent / path: (home / path).read_text(encoding="utf-8") for path in data}
    return files | {spec_path: text.replace("../sample_data/", "sample_data/")}
