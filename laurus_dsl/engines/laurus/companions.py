"""Hidden fields that hold what laurus 0.13.2 cannot: some values, and facts about a field.

A companion is an unindexed Text field named after its owner, and is deleted with it. A schema can
gain a field at any time, on a server too, and cannot gain anything else.

    photo#bytes      The value of a Bytes field, as base64 (`stored-bytes`)
    price#exact      A float or a point that would be read back changed (`rounded-floats`), or a
                     list of numbers, which the wheel cannot be given
    body#unstored    Marks a field that was not stored when some documents were written
    tags#analyzer:…  Which of our own analyzers a field has, where laurus cannot tell
    body.__stems     The stems of a text's words. This one is indexed, and not stored
    v#embed:{...}    The model and the source fields that fill a vector field
"""

import binascii
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import DocumentError
from laurus_dsl.schema.fields import Embedding, Field, read_field
from laurus_dsl.schema.languages import has_forms, stems_of
from laurus_dsl.schema.types import FieldType
from laurus_dsl.schema.universal import SEPARATOR

BYTES, EXACT, UNSTORED, EMBED = "#bytes", "#exact", "#unstored", "#embed:"
ANALYZER, STEMS = "#analyzer:", ".__stems"
FLOATING = (FieldType.FLOAT, FieldType.GEO, FieldType.GEO3D)
_NAME = re.compile(
    r"(.+?)(?:#bytes|#exact|#unstored|#embed:\{.*|#analyzer:[\w:]+|\.__stems)", re.DOTALL
)


class Repairs(msgspec.Struct, frozen=True):
    """What stands between the documents that the engine stores and those that were written."""

    companions: Sequence[str]
    #: Vector fields whose old vectors a server still returns, with their new dimensions.
    resized: Mapping[str, int]
    #: The fields whose text is a joined list.
    lists: Sequence[str]
    #: The real names of the fields that are held under others.
    names: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.companions or self.resized or self.lists or self.names)


def owner_of(name: str) -> str | None:
    """The field that `name` would be a companion of."""
    return found[1] if (found := _NAME.fullmatch(name)) else None


def companion(name: str) -> Field:
    return read_field(name, {"Text": {"indexed": False}}, {})


def embedding_marker(name: str, embedding: Embedding) -> Field:
    return companion(name + EMBED + msgspec.json.encode(embedding).decode())


def embeddings_in(companions: Iterable[str]) -> dict[str, Embedding]:
    embeddings = {}
    for name in companions:
        owner, _, record = name.partition(EMBED)
        with suppress(msgspec.DecodeError):
            embeddings[owner] = msgspec.json.decode(record, type=Embedding)
    return embeddings


def survives_storage(value: Any) -> bool:
    """Whether the engine reads a float, a point or a list back from the JSON that it stores.

    Its parser turns all the digits into a float and then scales that by a power of ten. That
    rounds twice: 393.35362306983956 comes back as 393.3536230698396.
    """
    if type(value) is not float:
        return all(map(survives_storage, value))
    text = repr(value)
    if len(text) <= 16 and "e" not in text:
        return True
    mantissa, _, exponent = text.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits, power = float(whole + fraction), int(exponent or 0) - len(fraction)
    if abs(power) > 22:  # Ten to this power is rounded as well.
        return False
    return bool(value == (digits * 10**power if power >= 0 else digits / 10**-power))


def divert(
    fields: Iterable[Field], documents: Sequence[dict[str, Any]], *, takes_lists: bool
) -> set[str]:
    """Put validated `documents` in the form that laurus holds. Returns the companions in use."""
    used: set[str] = set()
    for field in fields:
        name, key = field.name, field.key
        if key != name:
            for document in documents:
                if name in document:
                    document[key] = document.pop(name)
        if encode := _encoder(field, takes_lists):
            for document in documents:
                if key in document:
                    added = encode(document.pop(key))
                    document |= added
                    used |= added.keys() - {key}
    return used


def _encoder(field: Field, takes_lists: bool) -> Callable[[Any], dict[str, Any]] | None:
    """What turns a value of `field` into the values that stand for it, unless it needs none."""
    key, analyzer = field.key, field.analyzer
    if field.kind == FieldType.BYTES and field.stored:
        return lambda value: {key + BYTES: binascii.b2a_base64(value, newline=False).decode()}
    if analyzer.is_list or analyzer.language:
        stems = stems_of(analyzer.language) if analyzer.language and field.indexed else None

        def text(value: Any) -> dict[str, Any]:
            joined = SEPARATOR.join(value) if analyzer.is_list else value
            if stems is None:
                return {key: joined}
            words = filter(has_forms, analyzer.tokens(joined))
            return {key: joined, key + STEMS: " ".join(map(stems.__getitem__, words))}

        return text
    may_round = field.stored and field.kind in FLOATING
    first_only = field.multi_valued and not takes_lists

    def number(value: Any) -> dict[str, Any]:
        if first_only and value[1:] and not field.stored:
            raise DocumentError(
                f"In a directory, {quoted(field.name)} must be stored to hold a list."
            )
        held = {key: value[0] if first_only else value}
        if (first_only and value[1:]) or (may_round and not survives_storage(value)):
            held[key + EXACT] = msgspec.json.encode(value).decode()
        return held

    return number if may_round or first_only else None


def restore(document: dict[str, Any], repairs: Repairs) -> dict[str, Any]:
    """Undo `divert`, in place."""
    for name, dimension in repairs.resized.items():
        if type(document.get(name)) is list and len(document[name]) != dimension:
            del document[name]
    for name in repairs.companions:
        text = document.pop(name, None)
        if text is None:
            continue
        if name.endswith(BYTES):
            document[name.removesuffix(BYTES)] = binascii.a2b_base64(text)
        elif (owner := name.removesuffix(EXACT)) in document:
            document[owner] = _shaped_like(document[owner], msgspec.json.decode(text))
    for key in repairs.lists:
        if key in document:
            document[key] = document[key].split(SEPARATOR)
    for key, name in repairs.names.items():
        if key in document:
            document[name] = document.pop(key)
    return document


def _shaped_like(stored: Any, exact: Any) -> Any:
    if type(stored) is list:
        return [
            _shaped_like(stored[0], item) for item in (exact if type(exact) is list else [exact])
        ]
    return tuple(exact) if type(stored) is tuple else exact
