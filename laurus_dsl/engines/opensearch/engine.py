"""An index on a cluster, as the library sees it."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import replace

from laurus_dsl.credentials import Credentials
from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.opensearch.address import read_address
from laurus_dsl.engines.opensearch.columns import ANALYSIS
from laurus_dsl.engines.opensearch.dialect import OpenSearchDialect
from laurus_dsl.engines.opensearch.foreign_layout import ForeignLayout
from laurus_dsl.engines.opensearch.layout import Layout
from laurus_dsl.engines.opensearch.lowering.text import LONGEST_REGEX
from laurus_dsl.engines.opensearch.own_layout import (
    ID_PATH,
    META_KEY,
    OwnLayout,
    Record,
    read_record,
)
from laurus_dsl.engines.opensearch.reader import Reader, Searcher
from laurus_dsl.engines.opensearch.rebuilding import Rebuild
from laurus_dsl.engines.opensearch.transport import Json, Refused, Transport
from laurus_dsl.engines.opensearch.writing import Writer
from laurus_dsl.errors import (
    EngineError,
    NoIndexError,
    SchemaError,
    UnavailableError,
    UsageError,
)
from laurus_dsl.execute.engine import Stats, Turns, VectorStats
from laurus_dsl.execute.rows import Document
from laurus_dsl.schema.changes import FieldChange, classify_change
from laurus_dsl.schema.fields import Embedding, Field
from laurus_dsl.schema.model import Schema

_SETTINGS = {
    "refresh_interval": -1,  # Searches see a write when it is committed.
    "mapping.total_fields.limit": 20_000,
    "max_regex_length": LONGEST_REGEX,
    "analysis": ANALYSIS,
}
#: How long the mapping of an index that has no guard is taken on trust.
_TRUSTED_SECONDS = 1.0
_ANSWER_SECONDS = 5.0
_MOST_RACES = 10


class OpenSearchEngine(OpenSearchDialect):
    turns = Turns()

    def __init__(self, endpoint: str, timeout: float, credentials: Credentials) -> None:
        self._address = address = read_address(endpoint)
        self.location = str(address)
        self._transport = Transport(address, timeout, credentials)
        self._searcher, self._writer = Searcher(self._transport), Writer(self._transport)
        #: The last layout, what it was read from, and when.
        self._known: tuple[Layout, object, float] | None = None
        self._reading_layout = threading.Lock()
        try:
            with suppress(NoIndexError):
                self._fetch_layout(min(timeout, _ANSWER_SECONDS))
        except BaseException:
            self.close()
            raise

    def reader(self, schema: Schema) -> Reader:
        assert isinstance(schema, Layout)
        return Reader(self._searcher, schema)

    def without_writes(self) -> AbstractContextManager[object]:
        return nullcontext()

    def get_schema(self) -> Layout:
        confirmed: object = vars(self._searcher.confirmed).pop("layout", None)
        if self._known:
            layout, _, when = self._known
            is_recent = layout.guard is None and time.monotonic() - when < _TRUSTED_SECONDS
            if confirmed is layout and (layout.guard or is_recent):
                return layout
        return self._fetch_layout()

    def create_index(self, schema: Schema) -> None:
        self.check_schema(schema)
        has_knn = self._has_knn_plugin()
        layout = OwnLayout(Record("", has_knn).revised(schema))
        settings = {f"number_of_{key}": number for key, number in self._address.options.items()}
        settings |= {"knn": True} if has_knn else {}
        try:
            self._call("PUT", "", {"settings": _SETTINGS | settings, "mappings": layout.mapping()})
        except Refused as error:
            if error.kind == "resource_already_exists_exception" or "as alias" in str(error):
                raise SchemaError(f"{self.location} already holds an index.") from None
            raise

    def stats(self) -> Stats:
        layout = self.get_schema()
        vectors = {layout.columns[name].path: layout.fields[name] for name in layout.vector_fields}
        counts = {path: {"filter": {"exists": {"field": path}}} for path in vectors}
        answer = self._searcher.search({"size": 0, "track_total_hits": True, "aggs": counts})
        return Stats(
            answer["hits"]["total"]["value"],
            {
                field.name: VectorStats(answer["aggregations"][path]["doc_count"], field.dimension)
                for path, field in vectors.items()
            },
        )

    def add_fields(self, fields: Sequence[Field]) -> None:
        def revised(old: OwnLayout) -> Record:
            for field in fields:
                if old.fields.get(field.name, field) != field:
                    raise SchemaError(f"Another client has just added {quoted(field.name)}.")
            self.check_schema(schema := old.with_fields(fields))
            return old.record.revised(schema)

        self._revise(revised)

    def delete_field(self, name: str) -> None:
        old, new = self._revise(lambda old: old.record.revised(old.without_field(name)))
        self._erase(Rebuild(self._searcher, old, new, name, keeps_values=False))

    def update_field(self, field: Field, *, dry_run: bool) -> FieldChange:
        old, name = self._writable(), field.name
        self.check_schema(schema := old.with_fields([field]))
        change = classify_change(old.fields[name], field)
        if dry_run:
            return change
        record = old.record.revised(schema)
        was_stored = old.fields[name].stored
        if field.stored and not was_stored and change != "destructive":
            record = replace(record, partly_stored=[*{*record.partly_stored, name}])
        if change == "metadata_only" and OwnLayout(record).columns[name] == old.columns[name]:
            self._replace(old, record)
            return change
        if change == "reindex" and name in old.partly_stored:
            raise SchemaError(f"Some values of {quoted(name)} were not stored, and would be lost.")
        record = old.record.revised(schema, rebuilt=[name])
        keeps_values = was_stored and change != "destructive"
        if keeps_values:
            # The old column answers searches until the new one is full.
            record = replace(record, embeddings=old.record.embeddings)
            self.commit()
            Rebuild(self._searcher, old, OwnLayout(record), name, keeps_values).check()
            reserved = [*old.record.retired, record.names[name]]
            old = self._replace(old, replace(old.record.revised(old), retired=reserved))
            record = replace(record, revision=record.revision + 1)
            self._call("PUT", "/_mapping", {"properties": OwnLayout(record).properties()})
            Rebuild(self._searcher, old, OwnLayout(record), name, keeps_values).run(erase=False)
            self.commit()
        new = self._replace(old, record)
        self._erase(Rebuild(self._searcher, old, new, name, keeps_values))
        return change

    def record_embedding(self, name: str, embedding: Embedding) -> None:
        self._revise(
            lambda old: replace(
                old.record.revised(old), embeddings={**old.embeddings, name: embedding}
            )
        )

    def write(
        self, documents: Sequence[tuple[str, Document]], schema: Schema, *, add: bool
    ) -> None:
        layout = self._writable(schema)
        sources = [(id, layout.source_of(id, document)) for id, document in documents]
        (self._writer.add if add else self._writer.put)(sources)
        if not layout.record.names.items() <= self._writable().record.names.items():
            raise EngineError("Another client changed a field during this write. Write it again.")

    def get_documents(self, document_id: str) -> list[Document]:
        layout = self.get_schema()
        if not layout.read_only:
            return [*map(layout.document_of, self._writer.get(document_id))]
        # Unlike a search, a get ignores an alias's filter.
        query = {"term": {ID_PATH if isinstance(layout, OwnLayout) else "_id": document_id}}
        body = {"query": query, "sort": layout.id_order, "size": 100, **layout.fetching(None)}
        reader = Reader(self._searcher, layout)
        reader.finish()
        return [*map(layout.document_of, reader.hits(body, None, pinned=True))]

    def delete_documents(self, document_id: str) -> None:
        if not self._writer.has_deletes:
            self._writable()
        self._writer.delete(document_id)

    def commit(self) -> None:
        if self.get_schema().read_only:
            return
        self._writer.send_deletes()
        shards = self._call("POST", "/_refresh")["_shards"]
        if shards["failed"]:
            raise EngineError(f"Some shards of {self.location} failed to commit. Commit again.")
        if shards["successful"] < shards["total"]:  # Fine if it is only replicas that are missing.
            self._searcher.search({"size": 0, "track_total_hits": False})

    def close(self) -> None:
        self._searcher.close()
        self._transport.close()

    def _call(self, method: str, path: str, body: Json | None = None) -> Json:
        answer: Json = self._transport.call(method, self._address.index_path + path, body)
        if answer.get("acknowledged") is False or answer.get("shards_acknowledged") is False:
            raise EngineError(f"The cluster did not confirm the change to {self.location} in time.")
        return answer

    def _fetch_layout(self, timeout: float | None = None) -> Layout:
        path = self._address.index_path
        indexes = self._transport.call("GET", f"{path}/_mapping", timeout=timeout)
        if not (indexes and all(isinstance(e, dict) and "mappings" in e for e in indexes.values())):
            raise UnavailableError(f"{self.location} did not answer as OpenSearch does.")
        with self._reading_layout:  # So that threads which see one change get one object.
            if self._known and self._known[1] == indexes:
                layout = self._known[0]
            else:
                layout = self._layout_of(indexes)
            self._known = layout, indexes, time.monotonic()
        return layout

    def _layout_of(self, indexes: Json) -> Layout:
        metas = [each["mappings"].get("_meta", {}).get(META_KEY) for each in indexes.values()]
        if not any(metas):
            settings = self._call("GET", "/_settings")
            return ForeignLayout({name: indexes[name] | settings[name] for name in indexes})
        records = [read_record(meta) for meta in metas if meta]
        if not all(metas) or len({(each.schema, *each.names.values()) for each in records}) > 1:
            raise EngineError(f"The indexes behind {self.location} have different schemas.")
        layout = OwnLayout(records[0])
        if [*indexes] != [self._address.index]:
            layout.read_only, layout.guard = "it is an alias", None
        return layout

    def _writable(self, schema: Schema | None = None) -> OwnLayout:
        layout = schema or self._fetch_layout()
        assert isinstance(layout, Layout)
        if layout.read_only or not isinstance(layout, OwnLayout):
            raise UsageError(
                f"{self.location} is read-only, because {layout.read_only}. "
                "`laurus-dsl copy` makes an index that can be changed."
            )
        return layout

    def _has_knn_plugin(self) -> bool:
        try:
            nodes = self._transport.call("GET", "/_nodes/plugins?filter_path=nodes.*.plugins.name")
        except Refused:  # This user may not ask. The script gives the same hits, only slower.
            return False
        plugins = [node["plugins"] for node in nodes.get("nodes", {}).values()]
        return bool(plugins) and all({"name": "opensearch-knn"} in each for each in plugins)

    def _revise(self, revised: Callable[[OwnLayout], Record]) -> tuple[OwnLayout, OwnLayout]:
        """Apply a change to the latest schema, again if another client's change comes first."""
        for _ in range(_MOST_RACES - 1):
            with suppress(_Overtaken):
                return (old := self._writable()), self._replace(old, revised(old))
        return (old := self._writable()), self._replace(old, revised(old))

    def _replace(self, old: OwnLayout, record: Record) -> OwnLayout:
        layout = OwnLayout(record)
        try:
            self._call("PUT", "/_mapping", layout.mapping())
        except Refused:
            if self._writable().record.token == old.record.token:
                raise
            raise _Overtaken("Another client changed the schema meanwhile. Try again.") from None
        return layout

    def _erase(self, rebuild: Rebuild) -> None:
        self.commit()
        rebuild.run(erase=True)
        self.commit()


class _Overtaken(SchemaError):
    pass
