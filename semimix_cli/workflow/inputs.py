"""What the SPEC and FIT arguments of a command stand for.

Opening one is cheap and tells which files it reads; the numerics load only when asked for.
"""

import hashlib
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semimix_cli.data.provenance import FRAME, Source
from semimix_cli.errors import InputError
from semimix_cli.limits import SPEC_BYTES
from semimix_cli.outcomes.registry import load_spec, spec_from_mapping
from semimix_cli.output.files import same_file
from semimix_cli.output.fit_file import SUFFIX, only_fit_here, parse_fit
from semimix_cli.output.result import FitResult, Origin
from semimix_cli.parallel.runner import Runner
from semimix_cli.records import Notice
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.yaml_text import parse_yaml
from semimix_cli.terms.design import Coding
from semimix_cli.text import as_utf8
from semimix_cli.words import STDIN, STDIN_NAME
from semimix_cli.workflow.relocation import file_hash, find_data, find_spec
lazy from semimix_cli.data.loaded import Loaded
lazy from semimix_cli.data.loading import load_data
lazy from semimix_cli.data.request import Frames
lazy from semimix_cli.workflow.fitted import Fitted
lazy from semimix_cli.workflow.fitting import fit, resume
lazy from semimix_cli.workflow.integrity import check_whole


@dataclass(frozen=True)
class SpecInput:
    name: str
    spec: Spec
    origin: Origin
    base: Path  # the folder that the spec's paths are relative to
    notices: list[Notice]
    frames: Frames = field(default_factory=dict)

    def files(self) -> list[Path]:
        data = [self.base / path for path in self.spec.paths.values() if path != STDIN]
        return [Path(self.origin.absolute_path), *data]

    def load(self, runner: Runner) -> Loaded:
        return _load(self.spec, self.base, runner, self.frames)

    def fitted(self, runner: Runner) -> Fitted:
        loaded = self.load(runner)
        return fit(self.spec, self.origin, loaded, runner)

    def result(self, runner: Runner) -> FitResult:
        return self.fitted(runner).result


@dataclass(frozen=True)
class SavedInput:
    name: str
    saved: FitResult
    spec: Spec  # as fitted, with any new inference settings
    path: Path | None  # None when piped
    spec_path: Path | None  # None when the spec file is gone
    moved: dict[str, str]  # the data paths given with --set
    notices: list[Notice]
    frames: Frames = field(default_factory=dict)

    def files(self) -> list[Path]:
        files = [self.path, self.spec_path]
        for source in self.saved.data.sources:
            files.append(Path(source.absolute_path) if source.absolute_path else None)
            try:
                files.append(Path(self._place_of(source)))
            except InputError:
                continue  # an error only for the commands that need the data
        return [path for path in files if path is not None]

    def result(self, runner: Runner) -> FitResult:
        """The fit alone, which needs no data unless its inference settings were changed."""
        if self.spec.inference != spec_from_mapping(self.saved.spec).inference:
            return self.fitted(runner).result
        return self.saved

    def fitted(self, runner: Runner) -> Fitted:
        sources = self.saved.data.sources
        places = {source.key: self._place_of(source) for source in sources}
        for source in sources:
            # Before reading, or a changed file may be refused for a more puzzling reason.
            if (place := Path(places[source.key])).is_file():
                self._check_unchanged(source, file_hash(place), str(place))
        loaded = _load(
            self.spec.setting(places), Path(), runner, self.frames, self.saved.data.coding
        )
        found = {source.key: source for source in loaded.provenance.sources}
        for source in sources:
            self._check_unchanged(source, found[source.key].sha256, places[source.key])

        # The next command in a pipe then looks where the data were last seen.
        seen = [found[old.key] if old.key in self.moved else old for old in sources]
        data = self.saved.data.model_copy(update={"sources": seen})
        return resume(self.saved.model_copy(update={"data": data}), self.spec, loaded, runner)

    def _place_of(self, source: Source) -> str:
        if source.key in self.frames:
            return FRAME
        if source.key not in self.moved or source.path == FRAME:
            folder = self.path and self.path.parent
            return str(find_data(source, self.spec_path, folder).resolve())
        given = self.moved[source.key]
        if given == STDIN:
            return given
        if self.spec_path and not Path(given).exists() and (self.spec_path.parent / given).exists():
            return str((self.spec_path.parent / given).absolute())
        return str(Path(given).absolute())

    def _check_unchanged(self, source: Source, sha256: str, place: str) -> None:
        if sha256 != source.sha256 and place == FRAME:
            table = "the table" if source.path == FRAME else f"the file {source.path}"
            raise InputError(
                f"{source.key.removesuffix('.data')} is not {table} that was fitted. Give that, "
                "or fit again."
            )
        if sha256 != source.sha256:
            raise InputError(
                f"The data in {STDIN_NAME if place == STDIN else place} have changed since the "
                f"fit in {self.name} was made (their SHA-256 differs). Run `semimix fit` again, "
                f"or point to the data that were fitted with --set {source.key}=FILE."
            )


def open_spec(argument: str, overrides: Sequence[str]) -> SpecInput:
    content = _read(argument)
    if _is_fit(argument, content):
        raise InputError(f"{_name(argument)} is a saved fit. This command takes a spec (YAML).")
    return _spec_input(argument, content, overrides)


def open_keys(keys: Mapping[str, Any], overrides: Sequence[str]) -> SpecInput:
    """A spec that is no file. Its paths are relative to the current folder."""
    text = json.dumps(keys, default=_plain)
    spec = spec_from_mapping(json.loads(text), overrides)
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    origin = Origin(path="<spec>", absolute_path="", sha256=sha256, overrides=list(overrides))
    return SpecInput("the spec", spec, origin, Path(), [])


def _plain(value: Any) -> Any:
    """NumPy's and pandas' values, ranges and paths, as YAML would hold them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)


def open_fit(argument: str | None, overrides: Sequence[str]) -> SpecInput | SavedInput:
    """A saved fit, a spec to be fitted, or, for no argument, the only fit in this folder."""
    argument = str(only_fit_here()) if argument is None else argument
    content = _read(argument)
    opener = _saved_input if _is_fit(argument, content) else _spec_input
    opened: SpecInput | SavedInput = opener(argument, content, overrides)
    return opened


def _spec_input(argument: str, content: bytes, overrides: Sequence[str]) -> SpecInput:
    path, name = Path(argument), _name(argument)
    if argument != STDIN and path.is_file():
        spec, base = load_spec(path, overrides), path.parent
    elif len(content) > SPEC_BYTES:
        raise InputError(f"{name} is too long for a spec. To pipe data, use --set data=-.")
    else:  # a pipe can be read only once, and has no folder
        document = parse_yaml(as_utf8(content, name), name)
        if document.problems or not isinstance(document.value, dict):
            raise InputError(*document.problems or [f"{name} holds neither a spec nor a fit."])
        spec, base = spec_from_mapping(document.value, overrides), Path()
    _check_one_stdin(argument, spec.paths)

    notices = []
    for key, given in _moved_data(spec, overrides).items():
        if given == STDIN or not Path(given).exists() or same_file(Path(given), base / given):
            continue
        if (base / given).exists():
            message = f"--set {key} is relative to the spec: using {base / given}, not ./{given}."
            notices.append(Notice(code="ambiguous_path", message=message))
        else:
            spec = spec.setting({key: str(Path(given).absolute())})
    origin = Origin(
        path=argument,
        absolute_path=str(path.absolute()),
        sha256=hashlib.sha256(content).hexdigest(),
        overrides=list(overrides),
    )
    return SpecInput(name, spec, origin, base, notices)


def _saved_input(argument: str, content: bytes, overrides: Sequence[str]) -> SavedInput:
    name = _name(argument)
    saved = parse_fit(content, name)
    try:
        fitted_spec = spec_from_mapping(saved.spec)
    except InputError as error:
        raise InputError(f"{name} is damaged: {error.problems[0]}") from None
    check_whole(saved, fitted_spec, name)
    movable = fitted_spec.paths
    for text in overrides:
        if _key(text) not in movable and _key(text).partition(".")[0] != "inference":
            raise InputError(
                f"--set {text} would change the model, but {name} is already fitted. Only "
                f"{', '.join(movable)} and inference.* can be set here; name the spec instead."
            )
    changed = spec_from_mapping(saved.spec, overrides)
    moved = _moved_data(changed, overrides)
    _check_one_stdin(argument, moved)

    path = None if argument == STDIN else Path(argument)
    spec_path = find_spec(saved.origin, path and path.parent)
    notices = []
    if spec_path and file_hash(spec_path) != saved.origin.sha256:
        message = (
            f"The spec {spec_path} has changed since the fit in {name} was made. This result is "
            "for the spec as it was; run `semimix fit` again to use the new one."
        )
        notices.append(Notice(code="spec_changed", message=message))
    spec = fitted_spec.model_copy(update={"inference": changed.inference})
    kept = [notice for notice in saved.warnings if notice.code != "spec_changed"]
    saved = saved.model_copy(update={"warnings": kept + notices})
    return SavedInput(name, saved, spec, path, spec_path, moved, notices)


def _read(argument: str) -> bytes:
    if argument == STDIN:
        content = sys.stdin.buffer.read()
        if not content.strip():
            raise InputError("Standard input is empty. Did the command before the pipe fail?")
        return content
    try:
        return Path(argument).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {argument}: {error.strerror}. Check the path.") from None


def _is_fit(argument: str, content: bytes) -> bool:
    is_json = content[:1024].lstrip().startswith(b"{")
    return argument.endswith(SUFFIX) or (is_json and b'"schema_version"' in content)


def _name(argument: str) -> str:
    return STDIN_NAME if argument == STDIN else argument


def _key(override: str) -> str:
    return override.partition("=")[0].strip()


def _moved_data(spec: Spec, overrides: Sequence[str]) -> dict[str, str]:
    keys = set(map(_key, overrides))
    return {key: path for key, path in spec.paths.items() if key in keys}


def _check_one_stdin(argument: str, paths: dict[str, str]) -> None:
    piped = [key for key, path in paths.items() if path == STDIN]
    if argument == STDIN and piped:
        raise InputError(
            f"Standard input cannot hold both the fit or spec and its {piped[0]}. "
            "Put one of them in a file."
        )


def _load(
    spec: Spec, base: Path, runner: Runner, frames: Frames, fitted: Coding | None = None
) -> Loaded:
    with runner.stage("Reading the data"):
        return load_data(spec, base, fitted, frames)
