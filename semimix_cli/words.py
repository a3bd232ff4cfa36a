"""How the user's words are compared, and how they are shown in messages."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
lazy from difflib import get_close_matches

TRAIT = "trait"  # what the items measure, as the names of parameters have it
STDIN = "-"  # in place of a path
STDIN_NAME = "standard input"
ALWAYS_MISSING = ("", "NA", "NaN", ".")
SPREADSHEET_ERROR = r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|N/A)$"

# A comma before exactly three digits may group thousands, so such a label is left as it is.
_DECIMAL = re.compile(r"([+-]?)([0-9]+)(?:(?:\.|,(?![0-9]{3}$))([0-9]+))?")
# As programs write numbers. Without its sign or a point, 1e5 may be a name.
_EXPONENT = re.compile(r"[+-]?[0-9]+(\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{1,2}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
_MOST_NAMED = 8  # in a sentence


def tidy(text: str) -> str:
    """One spelling for texts that differ in spacing alone, or in how a number is written."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    if _EXPONENT.fullmatch(text):
        text = f"{Decimal(text):f}"
    if not (number := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, fraction = number.groups("")
    return sign.strip("+") + whole + f".{fraction}".rstrip("0").rstrip(".")


def fold(text: str) -> str:
    """Equal for two spellings of one label: letter case and leading zeros do not count."""
    text = tidy(text).casefold()
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def quoted(value: object) -> str:
    """A value on one line, short enough to read."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Iterable[object], most: int = 12) -> str:
    shown = list(values)
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(map(quoted, shown[:most])) + more


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question, or else all of them."""
    by_fold = {fold(choice): choice for choice in choices}
    if nearest := get_close_matches(fold(word[:100]), by_fold, n=1):
        return f"Did you mean {quoted(by_fold[nearest[0]])}?"
    return f"Choose from {listed(by_fold.values(), most=30)}."


def in_prose(names: list[str]) -> str:
    """As `a, b and c`."""
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def dotted(*words: object) -> str:
    return ".".join(str(word) for word in words if word != "")
