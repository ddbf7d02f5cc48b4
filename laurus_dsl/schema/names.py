"""How a query spells a field's name, which may be any text."""

import re
import unicodedata
from collections.abc import Iterable

PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
_NEEDS_BACKSLASH = re.compile(r'[\s"“”「」\\]')
_SYNTAX = re.compile(r'[\s"“”「」\\,()\[\]{}]|^[-+$|]')


def spelled(name: str) -> str:
    """`name` as it can be typed both before a colon and in a stage."""
    return _SYNTAX.sub(r"\\\g<0>", name)


def names_pattern(names: Iterable[str]) -> re.Pattern[str] | None:
    """Finds the names that the grammar does not know, where they start a clause.

    Group 1 is the name. A backslash may come before any character, and must before a space.
    """
    odd = sorted((name for name in names if not PLAIN_NAME.fullmatch(name)), key=len, reverse=True)
    spellings = (
        "".join(r"\\" + "?" * (not _NEEDS_BACKSLASH.match(c)) + re.escape(c) for c in name)
        for name in odd
    )
    after = r"(?=\s*+[:：](?!//)|\s++IN\s*+[(\[])"
    return re.compile(rf"(?<![^\s(（])[-+!]??({'|'.join(spellings)}){after}") if odd else None


def plain_name(column: str) -> str:
    """The name that a classic index gives a column: `Prix (été)` is `Prix_ete`, `名` `u540d`."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", column))
    plain = unicodedata.normalize("NFC", plain)
    spelled = re.sub(r"[^\W\x00-\x7f]", lambda letter: f"u{ord(letter[0]):04x}", plain)
    name = re.sub(r"[^A-Za-z0-9_.]+", "_", spelled).lstrip("_.")
    if name != column:
        name = name.rstrip("_.")
    return name if name[:1].isalpha() else f"field_{name}".rstrip("_")
