"""Telling a misspelt key from a new field, since a model never sees that it made one."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA

_words = re.compile(r"[^\W_]+").findall


def slip_for(key: str, names: Iterable[str]) -> str | None:
    """The name that `key` is a slip for: `Title`, `titel` or `titles` for `title`."""
    return next((name for name in names if _is_slip(key.casefold(), name.casefold())), None)


def _is_slip(key: str, name: str) -> bool:
    if OSA.distance(key, name, score_cutoff=3) > 3:  # Quick, for nearly every pair.
        return False
    ours, theirs = _words(key), _words(name)
    if ours and "".join(ours) == "".join(theirs):
        return True
    if len(ours) != len(theirs) or OSA.distance(key, name) != 1:
        return False
    return any(_is_typo(a, b) for a, b in zip(ours, theirs, strict=True) if a != b)


def _is_typo(word: str, other: str) -> bool:
    """Of words one edit apart. `line1` and `line2`, `en` and `es`, or `date` and `rate` differ."""
    if [*filter(str.isdigit, word)] != [*filter(str.isdigit, other)]:
        return False
    is_substitution = len(word) == len(other) and sorted(word) != sorted(other)
    return max(len(word), len(other)) >= (5 if is_substitution else 4)
