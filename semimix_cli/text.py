"""Bytes to text, for specs and tables alike."""

from semimix_cli.errors import InputError


def as_utf8(content: bytes, source: str) -> bytes:
    if content.isascii():  # already UTF-8, and a large table is not copied twice
        return content
    import charset_normalizer

    # Left to guess among all code pages, the library garbles accents. Its limit on "mess" is
    # made for prose, and would reject a table of symbols and codes.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0
    ).best()
    if match is None:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(match).encode()
