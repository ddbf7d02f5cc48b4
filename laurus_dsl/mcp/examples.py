"""Example queries for one index, made from its schema and a few of its documents."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from laurus_dsl.errors import LaurusError
from laurus_dsl.index.index import Index
from laurus_dsl.index.results import Hit
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.names import spelled
from laurus_dsl.schema.types import FieldType
from laurus_dsl.syntax.quoting import literal, quote

_SAMPLED = 20
_FIELDS_PER_TYPE = 3
_LONGEST_QUERY = 200
_WORD = re.compile(r"\w{3,}")

#: A query and what it finds.
type Example = tuple[str, str]


def examples_page(index: Index) -> str:
    """Markdown, with each query alone on an indented line."""
    entries = (f"{meaning}:\n\n    {query}\n" for query, meaning in examples(index))
    return "\n".join(("# Example queries for this index\n", *entries))


def examples(index: Index) -> list[Example]:
    schema = index.get_schema()
    sample = index.search("*", limit=_SAMPLED).hits
    by_type: dict[str, list[Field]] = {}
    for field in schema.fields.values():
        if field.indexed or field.is_vector:
            by_type.setdefault(field.label, []).append(field)
    found: list[Example] = [("*", "Every document")]
    lexical: list[str] = []
    vector: list[str] = []
    for fields in by_type.values():
        for position, field in enumerate(fields[:_FIELDS_PER_TYPE]):
            working = [one for one in _for_field(field, sample) if _compiles(index, one[0])]
            # A type's first field shows every form, and the others only the plainest.
            found += working[:1] if position else working
            (vector if field.is_vector else lexical).extend(query for query, _ in working[:1])
    return found + [one for one in _combined(lexical, vector) if _compiles(index, one[0])]


def _compiles(index: Index, query: str) -> bool:
    if len(query) > _LONGEST_QUERY or not query.isprintable():
        return False
    try:
        return not index.compile(query).diagnostics
    except LaurusError:
        return False


def _for_field(field: Field, sample: list[Hit]) -> Iterator[Example]:
    name = spelled(field.name)
    hit = next((hit for hit in sample if hit.fields.get(name) not in (None, "", [])), None)
    value: Any = hit.fields[name] if hit else None
    if isinstance(value, list):
        value = value[0]
    like = f"doc({quote(hit.id if hit else 'an-id')})"
    if field.is_vector:
        yield f'{name}:"a description in plain words"', "Closest in meaning to a text"
        yield f"{name}:{like}", "Most like another document"
    elif field.is_keyword:
        yield f"{name}:{literal(str(value or 'value'))}", f"Exactly this `{name}`"
        yield f"{name}:*", f"Has any `{name}`"
    elif field.kind == FieldType.TEXT:
        yield from _for_text(field, str(value or ""))
    elif field.kind in (FieldType.INTEGER, FieldType.FLOAT):
        number = value or 0
        yield f"{name}:>={number}", f"`{name}` is at least this"
        yield f"{name}:[{number - 10} TO {number + 10}]", "In a range, ends included"
    elif field.kind == FieldType.BOOLEAN:
        yield f"{name}:{'false' if value is False else 'true'}", f"`{name}` has this value"
    elif field.kind == FieldType.DATETIME:
        day = str(value or "2024-03-05")[:10]
        yield f"{name}:{day[:7]}", f"`{name}` is in this month"
        yield f"{name}:[{day} TO *]", "On or after a day"
        yield f"{name}:>now-7d", "In the last seven days, or later"
    elif field.kind == FieldType.GEO:
        lat, lon = (value["lat"], value["lon"]) if value else (35.55, 139.78)
        yield f"{name}:geo_distance({lat:.3f}, {lon:.3f}, 50km)", "Near a latitude and longitude"
        yield f"{name}:geo_bbox(30, 129, 46, 146)", "In a box: south, west, north, east"
    elif field.kind == FieldType.GEO3D:
        yield f"{name}:geo3d_distance({like}, 100km)", "Near another document"
        yield f"{name}:geo3d_nearest(wgs84(35.55, 139.78), 5)", "The 5 nearest to a place"


def _for_text(field: Field, value: str) -> Iterator[Example]:
    name = spelled(field.name)
    words = [found[0] for found in islice(_WORD.finditer(value), 20)] or ["search", "engine"]
    word = max(words, key=len)[:40]  # The longest is the least likely to be a stop word.
    yield f"{name}:{literal(word)}", f"A word in `{name}`"
    yield literal(word), "A word in any default field"
    if len(phrase := (value or "search engine").split(maxsplit=3)[:3]) > 1:
        yield f"{name}:{quote(' '.join(phrase))}", "A phrase"
    yield f"{name}:{word[:4]}*", "Words that start this way"
    yield f"{name}:{word}~1", "A word, with one typing mistake allowed"


def _combined(lexical: list[str], vector: list[str]) -> Iterator[Example]:
    if len(lexical) > 1:
        first, last = lexical[0], lexical[-1]
        yield f"{first} AND {last}", "Both"
        yield f"{first}^2 OR {last}", "Either, with the first counting double"
        yield f"{first} AND NOT {last}", "One and not the other"
    if lexical and vector:
        yield f"{lexical[0]} AND {vector[0]}", "By similarity, among the matches of a clause"
