"""What every section of a spec is made of."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from semimix_cli.terms.term import Term

Faults = Iterator[tuple[str, str]]  # a key's path, and a message that follows on from it

# An editor's YAML parser types `1` and `true`, which the loader reads as text.
SCALAR = {"type": ["string", "number", "boolean"]}

Label = Annotated[str, WithJsonSchema(SCALAR)]
Name = Annotated[Label, StringConstraints(strip_whitespace=True, min_length=1)]


def with_forms(forms: Callable[[Any], list[Any]]) -> GetPydanticSchema:
    """Lists a key's short forms in the JSON Schema, given that of its full form."""
    return GetPydanticSchema(None, lambda core, handler: {"anyOf": forms(handler(core))})


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_take_their_default(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        known = cls.model_fields
        return {key: value for key, value in keys.items() if value is not None or key not in known}


def key(default: Any, description: str, **bounds: Any) -> Any:
    """A key with the text that editors show for it. A default of `...` makes it required."""
    return Field(default, description=description, **bounds)


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


SCALARS = [SCALAR, {"type": "array", "items": SCALAR}]
ONE_OR_MORE = WithJsonSchema({"anyOf": SCALARS})
Values = Annotated[list[Label], BeforeValidator(as_list), ONE_OR_MORE]
Names = Annotated[list[Name], BeforeValidator(as_list), ONE_OR_MORE]
TermName = Annotated[
    Term, GetPydanticSchema(lambda _, handler: handler(Name)), AfterValidator(Term)
]
Terms = Annotated[list[TermName], BeforeValidator(as_list), ONE_OR_MORE]


def _with_options(value: Any) -> Any:
    """`[stage]` and `{stage: }` are short for `{stage: {}}`."""
    value = as_list(value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {} for name in value}
    if isinstance(value, dict):
        return {name: {} if options is None else options for name, options in value.items()}
    return value


def _forms_with_options(full: Any) -> list[Any]:
    options = {"anyOf": [full["additionalProperties"], {"type": "null"}]}
    return [{"type": "object", "additionalProperties": options}, *SCALARS]


NAMES_OR_OPTIONS = BeforeValidator(_with_options), with_forms(_forms_with_options)


def as_names_or_none(value: Any) -> Any:
    return value if value in ("none", None) else as_list(value)


RandomTerms = Annotated[
    Literal["none"] | Terms | None, BeforeValidator(as_names_or_none), ONE_OR_MORE
]


def slope_terms(random: RandomTerms) -> list[Term]:
    return [term for term in random if term != "intercept"] if isinstance(random, list) else []
