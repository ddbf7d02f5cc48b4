"""Choose a field for a column that the schema does not declare."""

import re
from collections.abc import Callable
from typing import Any

from laurus_dsl.diagnostics import quoted
from laurus_dsl.loading.cells import NO_VALUE
from laurus_dsl.loading.names import words
from laurus_dsl.loading.survey import Profile
from laurus_dsl.schema.fields import Field, read_field

# By a column name's last word.
_DIGIT_CODES = {
    *("zip", "zipcode", "postcode", "phone", "tel", "fax"),
    *("version", "isbn", "ean", "upc"),
}
_PROSE = {
    *("name", "title", "description", "body", "text", "content", "summary", "abstract"),
    *("comment", "note", "notes", "message", "address", "city", "author", "tags"),
}
_LABELS = {"id", "code", "sku", "category", "status", "type", "kind", "genre", "tag", "country"}
_VECTORS = {"embedding", "embeddings", "vector", "vec"}
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*").fullmatch
# A number with a unit, a currency or an accountant's minus; or a date with a short year.
_NEARLY_A_NUMBER = re.compile(
    r"[^\w\s]?-?\d[\d.,]*(?:[^\w\s]| \D{1,5})|[^\w\s+-]\d[\d.,]*"
).fullmatch
_NEARLY_A_DATE = re.compile(r"\d\d?/\d\d?/\d\d").fullmatch


def new_field(name: str, kind: str, **options: Any) -> Field:
    if kind == "keyword":
        kind, options = "Text", {"analyzer": "keyword"}
    return read_field(name, {kind: options}, {})


def infer_field(name: str, profile: Profile, decimal_mark: Callable[[], str]) -> Field:
    """A field that holds every value of the column without loss."""
    named = words(name) or [""]
    shapes = profile.shapes
    if shapes and not profile.has_text:
        if shapes <= {"Integer", "Float"}:
            return new_field(name, _number_kind(profile, whole="Float" not in shapes))
        shape = next(iter(shapes)) if len(shapes) == 1 else "JSON"
        if isinstance(shape, int):
            if named[-1] in _VECTORS or (profile.has_fractions and shape > 4):
                return new_field(name, "Flat", dimension=shape)
        elif shape != "JSON":
            return new_field(name, shape)
    elif profile.has_text and not shapes:
        if profile.all_booleans and not profile.typed:
            return new_field(name, "Boolean")
        if profile.dates.fits:
            return new_field(name, "DateTime")
        if profile.numbers.fits and not profile.typed:
            if profile.has_codes or _DIGIT_CODES & {named[-1], "".join(named)} or "postal" in named:
                return new_field(name, "keyword")
            whole = decimal_mark() not in profile.fractional
            return new_field(name, _number_kind(profile, whole=whole))
    is_prose = not shapes <= {"Integer", "Float", "Boolean"} or _is_prose(named[-1], profile)
    return new_field(name, "Text" if is_prose else "keyword")


def _number_kind(profile: Profile, *, whole: bool) -> str:
    if profile.largest >= (2**63 if whole else 2**53):
        return "keyword"
    return "Integer" if whole else "Float"


def _is_prose(last_word: str, profile: Profile) -> bool:
    sample = [text for text in profile.sample if text not in NO_VALUE]
    spaced = sum(" " in text for text in sample)
    if last_word in _PROSE or (spaced and profile.longest > 60):
        return True
    is_category = len(set(sample)) <= min(100, len(sample) / 5) and all(
        text.count(" ") < 3 for text in sample
    )
    if last_word in _LABELS or is_category or profile.numbers.balance > 0:
        return False
    wordy = sum(bool(_WORD(text)) and not text.isupper() for text in sample)
    return spaced * 5 > len(sample) or (spaced + wordy) * 2 > len(sample)


def why_text(field: Field, profile: Profile) -> str | None:
    """Why a column that looks like numbers or dates became text."""
    if field.kind != "Text" or not profile.has_text:
        return None
    start = f"{quoted(field.name)} is stored as text, because"
    if profile.typed and profile.numbers.fits and not profile.has_codes:
        return f"{start} its numbers are in quotes."
    if profile.largest >= 2**53 and profile.numbers.fits:
        return f"{start} its numbers are too long to keep exactly."
    for noun, seen, nearly in (
        ("number", profile.numbers, _NEARLY_A_NUMBER),
        ("date", profile.dates, _NEARLY_A_DATE),
    ):
        near = sum(map(bool, map(nearly, profile.sample)))
        if seen.unreadable and (
            seen.balance >= 0 or near * 2 > len(profile.sample) or len(profile.shapes) == 1
        ):
            line, text = seen.unreadable
            return f"{start} {quoted(text)} on line {line} cannot be read as a {noun}."
        if not seen.unreadable and not seen.fits:
            ways = (f"{quoted(text)} on line {line}" for line, text in seen.evidence.values())
            return f"{start} its {noun}s are written two ways: {' and '.join(ways)}."
    return None
