"""Reading a saved fit, and choosing the file that a fit is saved in by default."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from semimix_cli.errors import InputError
from semimix_cli.output.files import same_file
from semimix_cli.output.result import SCHEMA_VERSION, FitResult, Origin
from semimix_cli.records import Record
from semimix_cli.terms.term import Term
from semimix_cli.words import STDIN

SUFFIX = ".fit.json"


class _Stamp(Record):
    schema_version: int


class _Owner(Record):
    origin: Origin


def parse_fit(content: bytes, name: str) -> FitResult:
    try:
        result = FitResult.model_validate_json(content)
    except ValidationError as error:
        with suppress(ValidationError):  # too damaged to tell its version
            _check_version(_Stamp.model_validate_json(content).schema_version, name)
        fault = error.errors(include_input=False)[0]
        where = ".".join(map(str, fault["loc"]))
        cause = f"{where}: {fault['msg']}" if where else fault["msg"]
        raise InputError(
            f"{name} is damaged or is not a fit ({cause}). Run `semimix fit` again."
        ) from None
    _check_version(result.schema_version, name)
    if "knots" not in result.data.coding.model_fields_set:
        _quote_columns(result.spec)
    return result


def _quote_columns(spec: dict[str, Any]) -> None:
    """Before terms had functions, `log(x)` was the name of a column."""
    for section in (keys for keys in spec.values() if isinstance(keys, dict)):
        for key in ("covariates", "by_class", "smooth"):
            if isinstance(terms := section.get(key), list):
                section[key] = [str(Term.of_column(str(term))) for term in terms]


def _check_version(version: int, name: str) -> None:
    if version != SCHEMA_VERSION:
        raise InputError(
            f"{name} has schema_version {version}, and this semimix reads {SCHEMA_VERSION}. "
            "If a newer semimix wrote it, upgrade; or run `semimix fit` again."
        )


def only_fit_here() -> Path:
    found = sorted(path for path in Path().glob(f"*{SUFFIX}") if path.is_file())
    if not found:
        raise InputError(
            f"There is no *{SUFFIX} in this folder. "
            "Name a saved fit or a spec, or run `semimix fit SPEC` first."
        )
    if len(found) > 1:
        listed = ", ".join(map(str, found))
        raise InputError(f"There are {len(found)} fits in this folder: {listed}. Name one.")
    return found[0]


def default_fit_path(origin: Origin) -> Path:
    """`NAME.fit.json` in the current folder, unless that would lose another fit."""
    path = Path(("stdin" if origin.path == STDIN else Path(origin.path).stem) + SUFFIX)
    if obstacle := _obstacle(path, origin):
        raise InputError(f"{path} {obstacle}. Name the file for this fit with -o.")
    return path


def still_free(path: Path, origin: Origin) -> Path:
    """The default path, or one beside it if another fit took it while this one was running."""
    if _obstacle(path, origin) is None:
        return path
    return path.with_name(f"{path.name.removesuffix(SUFFIX)}.{os.getpid()}{SUFFIX}")


def _obstacle(path: Path, origin: Origin) -> str | None:
    try:
        earlier = _Owner.model_validate_json(path.read_bytes()).origin
    except FileNotFoundError:
        return None
    except OSError, ValidationError:
        return "exists and is not a readable fit"
    if not _same_spec_file(earlier, origin, path.parent):
        return f"holds a fit of another spec, {earlier.absolute_path}"
    if _settings(earlier) != _settings(origin):
        made = " ".join(f"--set {text}" for text in earlier.overrides) or "no --set"
        return f"holds a fit made with {made}"
    return None


def _same_spec_file(earlier: Origin, origin: Origin, folder: Path) -> bool:
    unchanged = earlier.sha256 == origin.sha256
    if STDIN in (earlier.path, origin.path):
        return unchanged
    then, now = Path(earlier.absolute_path), Path(origin.absolute_path)
    if same_file(then, now):
        return True
    # The folder was moved, or was copied and its spec not yet edited.
    in_place = any(same_file(folder / name, now) for name in (earlier.path, then.name))
    return in_place and (unchanged or not then.exists())


def _settings(origin: Origin) -> dict[str, str]:
    return {text.partition("=")[0]: text for text in origin.overrides}
