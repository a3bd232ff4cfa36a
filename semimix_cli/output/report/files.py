"""Where a report and its figures go, and what they may replace."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from semimix_cli.errors import InputError
from semimix_cli.output.figures.base import save_figure
from semimix_cli.output.files import check_writable, whole_file
lazy from semimix_cli.output.csv_text import write_csv
lazy from semimix_cli.output.report.page import Report

SUFFIX = ".report.html"
GENERATOR = '<meta name="generator" content="semimix report">'


def stem_of(fit: str) -> str:
    """What the files are named after."""
    return Path(fit).stem.removesuffix(".fit")


def check_replaceable(path: Path) -> None:
    """Only an earlier report, which can be made again, gives way to a new one."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(256)
    if start and GENERATOR.encode() not in start:
        raise InputError(
            f"Will not write {path}: it exists and is not a semimix report. "
            "Give another name with -o."
        )


def figure_path(folder: Path, stem: str, name: str, suffix: str) -> Path:
    """Named so that neither another fit's figures nor a user's own files are replaced."""
    return folder / f"{stem}.figure-{name}.{suffix}"


def check_folder(folder: Path) -> None:
    """That it can be written in, or else made, which is left until there is something to save."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot save figures in {folder}: it is a file. Give a folder.")
    check_writable(folder / "figure" if folder.exists() else folder)


def save_figures(
    report: Report, folder: Path, stem: str, form: str, check: Callable[[Path], None]
) -> None:
    """Each with its data. Every path passes `check` before any is written."""
    folder.mkdir(exist_ok=True)
    paths = [
        [figure_path(folder, stem, f.name, end) for end in (form, "csv")] for f in report.figures
    ]
    for path in chain(*paths):
        check(path)
    for figure, (picture, table) in zip(report.figures, paths, strict=True):
        # A journal sets the title itself, and here it would run into the legend.
        save_figure(figure, picture, titled=False)
        with whole_file(table) as stream:
            write_csv(figure.data, stream)
