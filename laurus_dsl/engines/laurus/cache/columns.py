"""Every document of an index at one moment, as columns."""

import io
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import batched
from typing import Any
from zlib import crc32

import msgspec
import numpy as np
import polars as pl

from laurus_dsl.engines.laurus.cache.coverage import cached_fields, holds_documents
from laurus_dsl.engines.laurus.cache.files import CacheFiles
from laurus_dsl.engines.laurus.cache.words import Words
from laurus_dsl.execute.frames import BATCH, CHUNK, PLACE, FrameRows, key_for, places_in, to_frame
from laurus_dsl.execute.masks import Mask, column_mask, query_mask
from laurus_dsl.execute.rows import Document, Row, Scored, encode, key_of
from laurus_dsl.schema.fields import ID_FIELD, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import token_tests, value_test

_ID, _DOCUMENT = key_for(ID_FIELD), "\0document"
_MOST_PARTS = 8
_POINTS = (FieldType.GEO, FieldType.GEO3D)
_decode = msgspec.msgpack.Decoder().decode


class Columns:
    """Its rows never change. A write adds rows to a copy, and marks the old ones as not `live`.

    A field's words are listed when first asked for, and those of later rows in further parts.
    """

    def __init__(
        self,
        schema: Schema,
        frame: pl.DataFrame,
        live: Mask | None = None,
        words: Mapping[str, list[Words]] | None = None,
    ) -> None:
        self.schema, self.frame, self._live = schema, frame, live
        self._words = dict(words or {})
        self._listing = threading.RLock()
        #: Where the frame is on disk, and a name for this order of its rows.
        self._saved: tuple[CacheFiles, str, str] | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @classmethod
    def of(cls, rows: Iterable[Row], schema: Schema) -> Columns:
        frames = [_frame(batch, schema) for batch in batched(rows, BATCH, strict=False)]
        return cls(schema, pl.concat(frames or [_frame((), schema)]).rechunk())

    @classmethod
    def load(cls, files: CacheFiles, key: str, schema: Schema) -> Columns | None:
        edition = (files.read(key, "edition") or b"").decode()
        if not edition or (content := files.read(key, edition)) is None:
            return None
        columns = cls(schema, pl.read_ipc(content).rechunk())
        columns._saved = files, key, edition
        return columns

    def save(self, files: CacheFiles, key: str) -> None:
        """Only live rows are written, so that a deleted document leaves no trace."""
        if self._saved and self._saved[1] == key:
            return
        if self._live is not None:
            self._compacted().save(files, key)
            return
        edition = os.urandom(8).hex()
        files.write(key, edition, _serialized(self.frame))
        for name, (words,) in self._words.items():
            files.write(key, f"{edition} {name}", _serialized(words.table))
        files.write(key, "edition", memoryview(edition.encode()))
        self._saved = files, key, edition

    def updated(self, chunks: Mapping[str, Sequence[Document]]) -> Columns:
        """With the documents of these ids replaced."""
        rows = [row for id in chunks for row in _rows_of(id, chunks[id])]
        kept = ~self.frame[_ID].is_in(list(chunks)).to_numpy()
        live = np.append(
            kept if self._live is None else kept & self._live, np.ones(len(rows), bool)
        )
        frame = pl.concat([self.frame, _frame(rows, self.schema)])
        with self._listing:
            columns = Columns(self.schema, frame, live, self._words)
        if np.count_nonzero(live) < 0.75 * len(live):
            return columns._compacted()
        if frame.n_chunks() > _MOST_PARTS:
            columns.frame = frame.rechunk()
        return columns

    def matches(self, query: q.Node) -> Mask:
        found = query_mask(query, len(self), self._leaf_mask)
        return found if self._live is None else found & self._live

    def count(self, found: Mask) -> int:
        return int(np.count_nonzero(found))

    def rows(
        self, found: Mask, look_up: Callable[[set[str]], Mapping[str, list[Document]]]
    ) -> FrameRows:
        """`look_up` gives the chunks of ids, for documents that are too big to keep here."""
        points = [f.name for f in self.schema.fields.values() if f.kind in _POINTS]

        def make(rows: FrameRows) -> Iterator[Row]:
            if not holds_documents(self.schema):
                keys = rows.columns([_ID, CHUNK]).rows()
                found = look_up({id for id, _ in keys})
                by_key = {key_of(row): row for id in found for row in _rows_of(id, found[id])}
                # One is missing only after a write, and then the search is run again.
                yield from (by_key[key] for key in keys if key in by_key)
                return
            for document in map(_decode, rows.series(_DOCUMENT).to_list()):
                for name in points:
                    if name in document:
                        document[name] = _as_points(document[name])
                yield Scored(document["_id"], 0.0, document)

        places = None if found.all() else places_in(found)
        return FrameRows(self.frame, make, places)

    def words_matching(self, leaf: q.TextLeaf, most: int) -> set[str] | None:
        """The words that can start a match, unless there are more than `most`."""
        test = token_tests(leaf)[0][0]
        found = [(part, part.matching(leaf, 0, test)) for part in self._parts(leaf.field)]
        if sum(len(run) for _, runs in found for run in runs) > most:
            return None
        return {word for part, runs in found for word in part.spelled(runs)}

    def _leaf_mask(self, leaf: q.Leaf) -> Mask:
        if not isinstance(leaf, q.TextLeaf) or (type(leaf) is q.Term and not leaf.token):
            return column_mask(self.frame, leaf)
        parts, masks = self._parts(leaf.field), []
        for place, test in enumerate(token_tests(leaf)[0]):
            masks.append(np.zeros(len(self), bool))
            for part in parts:
                part.mark(masks[-1], part.matching(leaf, place, test))
        found: Mask = reduce(np.logical_and, masks)
        if len(masks) > 1:  # The words are all there. Their order is still to be seen.
            places = np.flatnonzero(found)
            values = self.frame[key_for(leaf.field)][places].to_list()
            found[places] = [bool(held) for held in map(value_test(leaf), values)]
        return found

    def _parts(self, field: Field) -> list[Words]:
        parts = self._words.get(field.name)
        if parts and parts[-1].end == len(self):
            return parts
        with self._listing:
            parts = self._words[field.name] = self._listed(field, self._words.get(field.name, []))
        return parts

    def _listed(self, field: Field, parts: list[Words]) -> list[Words]:
        values = self.frame[key_for(field)]
        if parts and parts[-1].end == len(self):
            return parts
        if self._saved:
            files, key, edition = self._saved
            if content := files.read(key, name := f"{edition} {field.name}"):
                return [Words(pl.read_ipc(content), len(self))]
            words = Words.of(field, values, 0)
            if files.holds(key):  # Or else a write has made these rows out of date.
                files.write(key, name, _serialized(words.table))
            return [words]
        parts = [*parts, Words.of(field, values, parts[-1].end if parts else 0)]
        if len(parts) > _MOST_PARTS:
            parts[1:] = [Words.merged([part.table for part in parts[1:]], len(self))]
        return parts

    def _compacted(self) -> Columns:
        live = self._live
        assert live is not None
        frame, places = self.frame.filter(live).rechunk(), live.cumsum(dtype=np.uint32) - 1
        words = {}
        for name in list(self._words):
            parts = self._parts(self.schema.queryable[name])
            words[name] = [Words.merged([p.renumbered(live, places) for p in parts], len(frame))]
        return Columns(self.schema, frame, None, words)


def _rows_of(id: str, documents: Iterable[Document]) -> list[Row]:
    return [Scored(id, 0.0, document) for document in documents]


def _as_points(value: list[Any]) -> object:
    return tuple(value) if value and type(value[0]) is not list else list(map(tuple, value))


def _frame(rows: Sequence[Row], schema: Schema) -> pl.DataFrame:
    encoded = [encode(row.document) for row in rows]
    extra = [pl.Series(CHUNK, list(map(crc32, encoded)), pl.UInt32)]
    if holds_documents(schema):
        extra.append(pl.Series(_DOCUMENT, encoded, pl.Binary))
    return to_frame(rows, cached_fields(schema)).drop(PLACE).with_columns(extra)


def _serialized(frame: pl.DataFrame) -> memoryview:
    frame.write_ipc(buffer := io.BytesIO())
    return buffer.getbuffer()
