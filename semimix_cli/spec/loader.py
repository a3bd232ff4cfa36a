"""A spec from a file or a mapping, with `--set` applied and every problem located."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from semimix_cli import limits
from semimix_cli.errors import InputError, refuse
from semimix_cli.spec.rules import broken_rules
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Section
from semimix_cli.spec.yaml_text import Document, KeyPath, parse_yaml
from semimix_cli.text import as_utf8
from semimix_cli.words import quoted, suggestion

_EXPECTED = {
    "model_type": "keys with values, indented below it",
    "dict_type": "keys with values, such as {name: value}",
    "list_type": "a list, such as [a, b]",
    "string_type": "one name or value (write an interaction as a:b, with no space)",
    "string_too_short": "a name",
    "int_parsing": "a whole number",
    "float_parsing": "a number, with a decimal point",
}


def read_spec(schema: type[Spec], path: Path, overrides: Sequence[str] = ()) -> Spec:
    """Each override is `key.path=value`, the value in YAML."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the spec {path}: {error.strerror}.") from None
    if len(content) > limits.SPEC_BYTES:
        raise InputError(
            f"{path} is over the limit of {limits.SPEC_BYTES:,} bytes for a spec. "
            "Name the YAML spec here, not the data."
        )
    return _validated(schema, parse_yaml(as_utf8(content, str(path)), str(path)), overrides)


def validate_spec(
    schema: type[Spec], mapping: Mapping[str, Any], overrides: Sequence[str] = ()
) -> Spec:
    return _validated(schema, Document("the spec", deepcopy(dict(mapping))), overrides)


def _validated(schema: type[Spec], document: Document, overrides: Sequence[str]) -> Spec:
    if not isinstance(document.value, dict):
        raise InputError(
            f"{document.source} is not a spec: it needs keys such as `model:` and `data:`. "
            "`semimix init` writes one."
        )
    overridden = {_override(schema, document.value, text): f"--set {text}" for text in overrides}

    def located(path: KeyPath, message: str) -> str:
        name = ".".join(part for part in path if isinstance(part, str))
        for length in range(len(path), 0, -1):
            if path[:length] in overridden:
                return f"{overridden[path[:length]]}: {name} {message}"
            if line := document.lines.get(path[:length]):
                return f"{document.source}, line {line}: {name} {message}"
        within = (text for inner, text in overridden.items() if inner[: len(path)] == path)
        return f"{next(within, document.source)}: {name} {message}"

    try:
        spec = schema.model_validate(document.value)
    except ValidationError as error:
        faults = list(_explained(schema, error))
    else:
        faults = [(tuple(key.split(".")), message) for key, message in broken_rules(spec)]
    refuse(document.problems + [located(*fault) for fault in faults])
    return spec


def _explained(schema: type[Spec], error: ValidationError) -> Iterator[tuple[KeyPath, str]]:
    for fault in error.errors():
        path, kind, value = fault["loc"], fault["type"], quoted(fault["input"])
        if kind == "extra_forbidden":
            yield path, f"is not a key. {_key_advice(schema, path)}"
        elif kind == "missing":
            yield path, f"is required. {_keys_at(schema, path[:-1])[str(path[-1])].description}"
        elif kind in _EXPECTED:
            yield path, f"is {value}. It should be {_EXPECTED[kind]}."
        else:
            yield path, f"is {value}. {fault['msg'].replace('Input', 'It', 1)}."


def _key_advice(schema: type[Spec], path: KeyPath) -> str:
    name = str(path[-1])
    if name in schema.model_fields:
        return "It belongs at the top, without indentation."
    homes = [section for section in schema.model_fields if name in _keys_at(schema, (section,))]
    if homes:
        return f"It belongs under {' or '.join(homes)}."
    return suggestion(name, _keys_at(schema, path[:-1]))


def _container(annotation: Any) -> Any:
    """The section class or mapping type within an annotation, if there is one."""
    if get_origin(annotation) is dict:
        return annotation
    if get_origin(annotation) is None:
        is_section = isinstance(annotation, type) and issubclass(annotation, Section)
        return annotation if is_section else None
    return next(filter(None, map(_container, get_args(annotation))), None)


def _container_at(schema: type[Spec], path: KeyPath) -> Any:
    container: Any = schema
    for part in path:
        if get_origin(container) is dict:
            container = _container(get_args(container)[1])
        elif container and part in container.model_fields:
            container = _container(container.model_fields[part].annotation)
        else:
            return None
    return container


def _keys_at(schema: type[Spec], path: KeyPath) -> dict[str, Any]:
    return getattr(_container_at(schema, path), "model_fields", {})


def _split_key(schema: type[Spec], key: str) -> tuple[str, ...]:
    """Split at dots, except within the user's own names, such as `fit.fixed.delta1.age`."""
    parts = key.split(".")
    for position in range(1, len(parts)):
        if get_origin(_container_at(schema, tuple(parts[:position]))) is dict:
            name = parts[position:]
            inner_keys = _keys_at(schema, (*parts[:position], ""))
            last = [name.pop()] if len(name) > 1 and name[-1] in inner_keys else []
            return (*parts[:position], ".".join(name), *last)
    return tuple(parts)


def _override(schema: type[Spec], mapping: dict[str, Any], text: str) -> KeyPath:
    key, equals, written = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise InputError(f"--set {text}: write it as key.path=value, such as fit.starts=20.")
    # To YAML a lone dash opens a list; here it names standard input.
    document = parse_yaml("'-'" if written == "-" else written, f"--set {text}")
    if document.problems:
        raise InputError(*document.problems)
    path = _split_key(schema, key)
    for part in path[:-1]:
        inner = mapping.get(part)
        if part == "categorical" and isinstance(inner, str | list):
            inner = dict.fromkeys([inner] if isinstance(inner, str) else map(str, inner))
        if not isinstance(inner, dict | None):
            raise InputError(f"--set {text}: {part} has no keys of its own. Set it as a whole.")
        mapping[part] = inner or {}
        mapping = mapping[part]
    if document.value is None and path[-1] in mapping:
        del mapping[path[-1]]
    else:
        mapping[path[-1]] = document.value
    return path
