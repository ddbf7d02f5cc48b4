"""Hidden fields that hold what laurus 0.13.2 cannot: some values, and facts about a field.

A companion is an unindexed Text field named after its owner, and is deleted with it. A schema can
gain a field at any time, on a server too, and cannot gain anything else.

    photo#bytes      The value of a Bytes field, as base64 (`stored-bytes`)
    price#exact      A float or a point that would be read back changed (`rounded-floats`)
    body#unstored    Marks a field that was not stored when some documents were written
    v#embed:{...}    The model and the source fields that fill a vector field
"""

import binascii
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from laurus_dsl.schema.fields import Embedding, Field, read_field
from laurus_dsl.schema.types import FieldType

BYTES, EXACT, UNSTORED, EMBED = "#bytes", "#exact", "#unstored", "#embed:"
FLOATING = (FieldType.FLOAT, FieldType.GEO, FieldType.GEO3D)
_NAME = re.compile(r"(.+?)(?:#bytes|#exact|#unstored|#embed:\{.*)", re.DOTALL)


class Repairs(msgspec.Struct, frozen=True):
    """What stands between the documents that the engine stores and those that were written."""

    companions: Sequence[str]
    #: Vector fields whose old vectors a server still returns, with their new dimensions.
    resized: Mapping[str, int]

    def __bool__(self) -> bool:
        return bool(self.companions or self.resized)


def owner_of(name: str) -> str | None:
    """The field that `name` would be a companion of."""
    return found[1] if "#" in name and (found := _NAME.fullmatch(name)) else None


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


def divert(fields: Mapping[str, Field], documents: Iterable[dict[str, Any]]) -> set[str]:
    """Add companion values to validated `documents`. Returns the companions that they use."""
    stored = [field for field in fields.values() if field.stored]
    blobs = [field.name for field in stored if field.kind == FieldType.BYTES]
    floating = [field.name for field in stored if field.kind in FLOATING]
    used = set()
    for document in documents if blobs or floating else ():
        for name in blobs:
            if type(document.get(name)) is bytes:
                text = binascii.b2a_base64(document.pop(name), newline=False).decode()
                document[name + BYTES] = text
                used.add(name + BYTES)
        for name in floating:
            if name in document and not survives_storage(document[name]):
                document[name + EXACT] = msgspec.json.encode(document[name]).decode()
                used.add(name + EXACT)
    return used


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
    return document


def _shaped_like(stored: Any, exact: Any) -> Any:
    if type(stored) is list:
        items = exact if type(exact) is list else [exact]
        return list(map(_shaped_like, stored, items, strict=True))
    return tuple(exact) if type(stored) is tuple else exact
