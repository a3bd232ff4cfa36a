"""Finding the spec and the data of a saved fit again, wherever its folder now is."""

from collections.abc import Iterator
from pathlib import Path

from semimix_cli.data.provenance import FRAME, Source, hash_of
from semimix_cli.errors import InputError
from semimix_cli.output.result import Origin
from semimix_cli.words import STDIN


def file_hash(path: Path) -> str:
    try:
        return hash_of(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def find_spec(origin: Origin, fit_folder: Path | None) -> Path | None:
    """The spec that travelled with the fit file, else the one that was fitted."""
    beside = [] if fit_folder is None else [fit_folder / origin.path]
    places = [*beside, Path(origin.absolute_path), Path(origin.path)]
    nearby = _nearby(Path(origin.absolute_path), fit_folder)
    return next((path for path in (*places, *nearby) if path.is_file()), None)


def find_data(source: Source, spec_path: Path | None, fit_folder: Path | None) -> Path:
    """Where the file should be; whether it has changed is for the caller to check."""
    if source.path == FRAME:
        argument = source.key.removesuffix(".data")
        raise InputError(
            f"The fit's {source.key} was a DataFrame. Open the fit in Python with the same table, "
            f"as semimix.load(path, {argument}=table)."
        )
    if source.absolute_path is None or source.path == STDIN:
        raise InputError(
            f"The fit read its {source.key} from standard input. Supply the same data with "
            f"--set {source.key}=FILE or --set {source.key}=-."
        )
    recorded = Path(source.absolute_path)
    by_spec = [] if spec_path is None else [spec_path.parent / source.path]
    for path in (*by_spec, recorded):
        if path.is_file() or (path.is_dir() and path.name == recorded.name):
            return path
    for path in _nearby(recorded, fit_folder):
        if path.is_file() and file_hash(path) == source.sha256:
            return path
    raise InputError(
        f"Cannot find {source.path}, which was at {recorded} when it was fitted. "
        f"Point to it with --set {source.key}=FILE."
    )


def _nearby(old: Path, fit_folder: Path | None) -> Iterator[Path]:
    """Where a file would be if a folder that held both it and the fit had been moved."""
    here = (fit_folder or Path()).resolve()
    for folder in (here, here.parent):
        for length in range(len(old.parts) - 1, 0, -1):
            yield folder.joinpath(*old.parts[-length:])
