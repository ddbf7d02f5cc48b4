"""Choose a field for a column that the schema does not declare."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError
from laurus_dsl.loading.cells import NO_VALUE
from laurus_dsl.loading.names import words
from laurus_dsl.loading.survey import Profile
from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.languages import LANGUAGES
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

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
_MOMENTS = {"date", "day", "time", "at", "on", "added", "created", "updated", "modified", "due"}
# The years 1954 to 2064, in days since 1900.
_SERIAL_DATE = re.compile(r"[2-5]\d{4}(?:[.,]\d+)?").fullmatch
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*").fullmatch
# A number with a unit, a currency or an accountant's minus; or a date with a short year.
_NEARLY_A_NUMBER = re.compile(
    r"[^\w\s]?-?\d[\d.,]*(?:[^\w\s]| \D{1,5})|[^\w\s+-]\d[\d.,]*"
).fullmatch
_NEARLY_A_DATE = re.compile(r"\d\d?/\d\d?/\d\d").fullmatch


def new_field(name: str, kind: FieldType, **options: Any) -> Field:
    return read_field(name, {kind.value: options}, {})


def keyword_field(name: str) -> Field:
    return new_field(name, FieldType.TEXT, analyzer="keyword")


class TextStyle(NamedTuple):
    """How a load stores text. A classic index gets none of our own analyzers, and so no lists."""

    is_classic: bool
    language: str | None

    @classmethod
    def of(cls, schema: Schema | None, language: str | None) -> Self:
        if language is not None and (language := language.lower()) not in LANGUAGES:
            codes = ", ".join(sorted(LANGUAGES))
            raise UsageError(f"--language takes one of {codes}, not {quoted(language)}.")
        fields = schema.fields.values() if schema else ()
        languages = {field.analyzer.language for field in fields if field.is_analysed}
        is_classic = schema is not None and schema.is_classic
        if language and (is_classic or (languages and language not in languages)):
            raise UsageError(
                f"The schema's text has no word forms of {quoted(language)}. Leave out --language, "
                "or load into a new index."
            )
        return cls(is_classic, language or (languages.pop() if len(languages) == 1 else None))

    def prose(self, name: str, analyzer: str = "universal") -> Field:
        if self.is_classic:
            return new_field(name, FieldType.TEXT)
        return new_field(
            name, FieldType.TEXT, analyzer=":".join(filter(None, (analyzer, self.language)))
        )

    def list_of(self, item: Field) -> Field:
        if item.kind in (FieldType.INTEGER, FieldType.FLOAT):
            return new_field(item.name, item.kind, multi_valued=True)
        if item.is_analysed:
            return self.prose(item.name, "list")
        return new_field(item.name, FieldType.TEXT, analyzer="keywords")


def widened(first: Field, second: Field, style: TextStyle) -> Field:
    """A field that holds the values of both, which were inferred from different files."""
    name, kinds = first.name, {first.kind, second.kind}
    if (first.options == second.options and len(kinds) == 1) or first.is_vector or second.is_vector:
        return first
    if kinds <= {FieldType.INTEGER, FieldType.FLOAT}:
        field = new_field(name, FieldType.FLOAT if FieldType.FLOAT in kinds else FieldType.INTEGER)
    elif kinds == {FieldType.GEO, FieldType.GEO3D}:
        field = new_field(name, FieldType.GEO3D)
    elif first.is_analysed or second.is_analysed or kinds & {FieldType.GEO, FieldType.GEO3D}:
        field = style.prose(name)
    else:
        field = keyword_field(name)
    return style.list_of(field) if first.multi_valued or second.multi_valued else field


def infer_field(
    name: str, profile: Profile, decimal_mark: Callable[[], str], style: TextStyle
) -> Field:
    """A field that holds every value of the column without loss."""
    named = words(name) or [""]
    if not profile.has_lists:
        return _cell_field(name, named, profile, decimal_mark) or style.prose(name)
    length = next(iter(profile.lengths)) if len(profile.lengths) == 1 else None
    if length and (named[-1] in _VECTORS or (FieldType.FLOAT in profile.shapes and length > 4)):
        return new_field(name, FieldType.FLAT, dimension=length)
    if style.is_classic or not profile.is_flat:
        return style.prose(name)
    return infer_list(name, profile, style)


def infer_list(name: str, items: Profile, style: TextStyle) -> Field:
    # Items with no space are codes, even under a name such as `tags`.
    named = words(name) if any(" " in text for text in items.sample) else []
    item = _cell_field(name, named or [""], items, lambda: "point")
    return style.list_of(item or style.prose(name))


def _cell_field(
    name: str, named: list[str], profile: Profile, decimal_mark: Callable[[], str]
) -> Field | None:
    """None for prose."""
    shapes = profile.shapes
    if shapes and not profile.has_text:
        if shapes <= {FieldType.INTEGER, FieldType.FLOAT}:
            return _number_field(name, profile, whole=FieldType.FLOAT not in shapes)
        if shapes == {FieldType.GEO, FieldType.GEO3D}:
            return new_field(name, FieldType.GEO3D)
        if len(shapes) == 1 and (shape := next(iter(shapes))) is not None:
            return new_field(name, shape)
    elif profile.has_text and not shapes:
        if profile.all_booleans and not profile.typed:
            return new_field(name, FieldType.BOOLEAN)
        if profile.dates.fits:
            return new_field(name, FieldType.DATETIME)
        if profile.numbers.fits and not profile.typed:
            if profile.has_codes or _DIGIT_CODES & {named[-1], "".join(named)} or "postal" in named:
                return keyword_field(name)
            whole = decimal_mark() not in profile.fractional
            return _number_field(name, profile, whole=whole)
    is_plain = shapes <= {FieldType.INTEGER, FieldType.FLOAT, FieldType.BOOLEAN}
    return keyword_field(name) if is_plain and not _is_prose(named[-1], profile) else None


def _number_field(name: str, profile: Profile, *, whole: bool) -> Field:
    if profile.largest >= (2**63 if whole else 2**53):
        return keyword_field(name)
    return new_field(name, FieldType.INTEGER if whole else FieldType.FLOAT)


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


def why_number(field: Field, profile: Profile) -> str | None:
    """A warning for numbers that are probably dates which lost their format."""
    sample = [text for text in profile.sample if text not in NO_VALUE]
    is_number = field.kind in (FieldType.INTEGER, FieldType.FLOAT)
    if is_number and sample and _MOMENTS & {*words(field.name)} and all(map(_SERIAL_DATE, sample)):
        return (
            f"{quoted(field.name)} is stored as numbers. If {quoted(sample[0])} is a spreadsheet's "
            "serial date, format the column as dates and save the file again."
        )
    return None


def why_text(field: Field, profile: Profile, unit: str) -> str | None:
    """Why a column that looks like numbers or dates became text."""
    if field.kind != FieldType.TEXT or not profile.has_text:
        return None
    start = f"{quoted(field.name)} is stored as text, because"
    if profile.typed and profile.numbers.fits and not profile.has_codes:
        return f"{start} its numbers are in quotes or typed as text."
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
            return f"{start} {quoted(text)} on {unit} {line} cannot be read as a {noun}."
        if not seen.unreadable and not seen.fits:
            ways = (f"{quoted(text)} on {unit} {line}" for line, text in seen.evidence.values())
            return f"{start} its {noun}s are written two ways: {' and '.join(ways)}."
    return None
