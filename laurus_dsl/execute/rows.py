"""What flows between the steps of a plan."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self
from zlib import crc32

import msgspec

#: Stored values by field, `_id` among them. A Geo is `(lat, lon)`, a Geo3d `(x, y, z)`, a DateTime
#: RFC 3339 text in UTC, and a vector a list of floats.
type Document = dict[str, Any]
#: Tells hits apart: chunks share their id, and engines reveal no other name for them.
type Key = tuple[str, int]

encode = msgspec.msgpack.Encoder(order="sorted").encode


class Row(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def document(self) -> Document: ...


class Scored(msgspec.Struct):
    """A row whose score the client has worked out."""

    id: str
    score: float
    document: Document


class Columnar:
    """Rows that are held as columns, which a stage reads without making each row."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def head(self, count: int) -> Iterator[Row]:
        raise NotImplementedError


def key_of(row: Row) -> Key:
    return row.id, crc32(encode(row.document))


def keyed(rows: Iterable[Row]) -> Iterator[tuple[tuple[Key, int], Row]]:
    """Each row with a key of its own: identical chunks are numbered from 1."""
    seen: Counter[Key] = Counter()
    for row in rows:
        key = key_of(row)
        seen[key] += 1
        yield (key, seen[key]), row


def unseen(rows: Iterable[Row], seen: Counter[Key]) -> Iterator[Row]:
    """`rows`, less as many of each as `seen` counts."""
    left, ids = seen.copy(), {document_id for document_id, _ in seen}
    for row in rows:
        if row.id in ids and left[key := key_of(row)]:
            left[key] -= 1
        else:
            yield row


def single(number: float) -> float:
    """Round to 32 bits, as an engine does its scores, so that the same hits tie."""
    return array("f", (number,))[0]


def by_score_then_id(row: Row) -> tuple[float, str]:
    return -row.score, row.id
