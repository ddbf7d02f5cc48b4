"""The engine's stemmers. They are models: its Porter stemmer differs from the published one."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache


def _endings(table: str) -> dict[str, str]:
    return {old: new for old, _, new in (pair.partition(":") for pair in table.split())}


_PLURALS = _endings("sses:ss ies:i ss:ss s")
_DERIVED = _endings(
    """ational:ate tional:tion enci:ence anci:ance izer:ize abli:able alli:al entli:ent eli:e
    ousli:ous ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al
    iviti:ive biliti:ble"""
)
_ADJECTIVES = _endings("icate:ic ative alize:al iciti:ic ical:ic ful ness")
_RESIDUES = _endings(
    "al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize"
)
_SIMPLE = _endings("tion sion able ible ment ness ing est ies ied ful ed er ly es s")


def _shape(word: str) -> str:
    """`v` for each vowel and `c` for every other byte."""
    shape: list[str] = []
    for byte in word.encode():
        is_vowel = byte in b"aeiou" or (byte == ord("y") and shape[-1:] == ["c"])
        shape.append("v" if is_vowel else "c")
    return "".join(shape)


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"


def _replaced(word: str, endings: Mapping[str, str], least_measure: int) -> str:
    ending = next(filter(word.endswith, endings), "")
    stem = word.removesuffix(ending)
    return stem + endings[ending] if ending and _measure(stem) >= least_measure else word


def _uninflected(word: str) -> str:
    if word.endswith("eed"):
        return _replaced(word, {"eed": "ee"}, 1)
    stem = re.sub(r"(?:ed|ing)\Z", "", word)
    if stem == word or "v" not in _shape(stem):
        return word
    if re.search(r"([a-z])\1\Z", stem) and _shape(stem)[-1] == "c" and stem[-1] not in "lsz":
        return stem[:-1]
    needs_e = stem.endswith(("at", "bl", "iz")) or (_measure(stem) == 1 and _ends_short(stem))
    return stem + "e" * needs_e


@lru_cache(maxsize=1 << 14)
def porter(word: str) -> str:
    if len(word.encode()) <= 2:
        return word.lower()
    word = _uninflected(_replaced(word.lower(), _PLURALS, 0))
    word = _replaced(_replaced(word, _DERIVED, 1), _ADJECTIVES, 1)
    for ending in filter(word.endswith, _RESIDUES):
        stem = word.removesuffix(ending)
        if _measure(stem) > 1 and (ending != "ion" or stem.endswith(("s", "t"))):
            word = stem
            break
    if word.endswith("e") and _measure(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def simple(word: str) -> str:
    word = word.lower()
    stems = (word.removesuffix(ending) for ending in filter(word.endswith, _SIMPLE))
    return next((stem for stem in stems if len(stem.encode()) > 2), word)


STEMMERS: Mapping[str, Callable[[str], str]] = {"porter": porter, "simple": simple, "identity": str}
