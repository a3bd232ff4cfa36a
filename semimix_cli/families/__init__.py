"""Distributions with one parameter, found by the names of their files. This imports no numerics."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from semimix_cli.families.base import Family

FAMILY_NAMES = tuple(module.name for module in iter_modules(__path__) if module.name != "base")


def family_named(name: str) -> Family:
    return cast("Family", import_module(f"{__name__}.{name}").FAMILY)
