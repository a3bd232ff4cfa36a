"""Bytes to text, for specs and tables alike."""

from semimix_cli.errors import InputError


def as_utf8(content: bytes, source: str) -> bytes:
    if content.isascii():  # already UTF-8, and a large table is not copied twice
        return content
    import charset_normalizer

    # Left to guess among all code pages, the library garbles accents. Its limit on "mess" is
    # made for prose, and would reject a table of symbols and codes.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0
    )
    if not matches:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    # Valid UTF-8 is no accident, yet the library ranks `â‰¥65` above `≥65`.
    return str(min(matches, key=lambda match: match.encoding != "utf_8")).encode()
