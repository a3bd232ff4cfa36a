"""YAML to plain mappings, lists and text, with the line of every key.

Built from the parser's events, because the stock loader reads `No` as false, keeps the last of
two equal keys and expands aliases without bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from semimix_cli import limits
from semimix_cli.errors import InputError
from semimix_cli.words import quoted

KeyPath = tuple[str | int, ...]


@dataclass
class Document:
    source: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # those that let reading go on

    def at(self, event: Any) -> str:
        return f"{self.source}, line {_line(event)}"


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def parse_yaml(text: str | bytes, source: str) -> Document:
    document = Document(source)
    events = yaml.parse(text, Loader=yaml.SafeLoader)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                if document.value is not None:
                    raise InputError(f"{document.at(event)}: a second document. Remove its `---`.")
                document.value = _node(event, events, (), document)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"{source}, line {mark.line + 1 if mark else 1}: not valid YAML ({error.problem}). "
            "Indent with spaces, close every bracket and quote, and quote a value that holds "
            "any of : # { [ * &."
        ) from None
    except yaml.YAMLError, ValueError, OverflowError:
        raise InputError(f"{source} is not plain text. Write the spec as YAML.") from None
    return document


def _node(event: Any, events: Iterator[Any], path: KeyPath, document: Document) -> Any:
    if isinstance(event, yaml.AliasEvent) or event.tag:
        raise InputError(
            f"{document.at(event)}: aliases (*) and tags (!) are not supported. Write it out."
        )
    if len(path) > limits.SPEC_DEPTH:
        raise InputError(
            f"{document.at(event)}: nested deeper than the limit of {limits.SPEC_DEPTH} levels."
        )
    if isinstance(event, yaml.MappingStartEvent):
        return _mapping(events, path, document)
    if isinstance(event, yaml.SequenceStartEvent):
        values: list[Any] = []
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            document.lines[(*path, len(values))] = _line(event)
            values.append(_node(event, events, (*path, len(values)), document))
        return values
    # In a list `null` is a word like any other, as in `missing: [null]`.
    in_list = bool(path) and isinstance(path[-1], int)
    is_empty = event.style is None and event.value in ("", "~", "null")
    return None if is_empty and not in_list else event.value


def _mapping(events: Iterator[Any], path: KeyPath, document: Document) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        if not isinstance(event, yaml.ScalarEvent):
            raise InputError(f"{document.at(event)}: a key must be a name. Put it in quotes.")
        inner = (*path, event.value)
        if event.value in mapping:
            document.problems.append(
                f"{document.at(event)}: duplicate key {quoted(event.value)}, first given on "
                f"line {document.lines[inner]}. Keep one."
            )
        document.lines[inner] = _line(event)
        mapping[event.value] = _node(next(events), events, inner, document)
    return mapping
