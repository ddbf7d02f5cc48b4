"""Keeping the values of Bytes fields out of the engine's way (`stored-bytes`).

laurus 0.13.2 cannot read back a segment that holds one: negated queries fail at once, and after
the first merge the index no longer opens. So the value of a Bytes field `photo` is stored as
base64 in an unindexed Text field, `photo#bytes`, and turned back when it is read.
"""

import binascii
from collections.abc import Iterable
from typing import Any

from laurus_dsl.schema.fields import Field, read_field
from laurus_dsl.schema.model import Schema

SUFFIX = "#bytes"


def divert_bytes(schema: Schema, documents: Iterable[dict[str, Any]]) -> list[Field]:
    """Move the stored Bytes values of validated `documents`. Returns the fields to add for them."""
    names = [f.name for f in schema.fields.values() if f.kind == "Bytes" and f.stored]
    used = {}
    for document in documents if names else ():
        for name in names:
            if type(document.get(name)) is bytes:
                text = binascii.b2a_base64(document.pop(name), newline=False).decode()
                document[name + SUFFIX] = used[name + SUFFIX] = text
    option = {"Text": {"indexed": False}}
    return [read_field(name, option, {}) for name in used if name not in schema.fields]


def restore_bytes(fields: dict[str, Any], name: str) -> None:
    """Undo `divert_bytes` for the field `name`, which ends in `SUFFIX`."""
    try:
        fields[name.removesuffix(SUFFIX)] = binascii.a2b_base64(fields[name], strict_mode=True)
    except ValueError, TypeError:
        return  # Another program's field, which only shares the ending.
    del fields[name]
