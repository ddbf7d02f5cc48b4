"""Rewriting the documents that have a column, when its field changes or goes."""

from collections.abc import Iterator
from itertools import batched

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.opensearch.columns import AXES, OURS, derived_names
from laurus_dsl.engines.opensearch.own_layout import OwnLayout
from laurus_dsl.engines.opensearch.reader import Reader, Searcher
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.engines.opensearch.writing import Writer, item
from laurus_dsl.errors import DocumentError, EngineError, SchemaError
from laurus_dsl.schema.documents import public_fields, validate_document

_BATCH = 1_000
_MOST_RACES = 5


class Rebuild:
    """Moves one field from its column in `old` to its column in `new`, if it `keeps_values`."""

    def __init__(
        self, searcher: Searcher, old: OwnLayout, new: OwnLayout, name: str, keeps_values: bool
    ) -> None:
        self._searcher, self._writer = searcher, Writer(searcher.transport)
        self._old, self._new, self._name = old, new, name
        self._keeps_values = keeps_values

    def check(self) -> None:
        """Raise if some value does not fit the new field."""
        try:
            for hit in self._hits():
                self._converted(hit)
        except DocumentError as error:
            raise SchemaError(f"The index is unchanged. {error}") from None

    def run(self, *, erase: bool) -> None:
        """Fill the new column. With `erase`, also empty the old one."""
        for batch in batched(self._hits(), _BATCH, strict=False):
            hits = list(batch)
            for _ in range(_MOST_RACES):
                if not (hits := self._rewrite(hits, erase)):
                    break
            else:
                raise EngineError(f"Other clients keep writing while {quoted(self._name)} changes.")

    def _rewrite(self, hits: list[Json], erase: bool) -> list[Json]:
        """Returns those that another client wrote meanwhile, as they now are."""
        column, items, names = self._old.record.names[self._name], [], []
        for hit in hits:
            source, converted = hit["_source"], self._converted(hit)
            derived = converted.pop(OURS, {}) | source[OURS]
            source = converted | source | {OURS: derived}
            if erase:
                source.pop(column, None)
                source[OURS] = {k: v for k, v in derived.items() if k not in derived_names(column)}
            if source != hit["_source"]:
                names.append((derived["id"], derived["chunk"]))
                seen = {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
                items.append(item("index", *names[-1], source, **seen))
        statuses = self._writer.send(items)
        raced = [name for name, status in zip(names, statuses, strict=True) if status >= 400]
        return [hit for hit in self._writer.fetch(raced, with_source=True) if hit["found"]]

    def _converted(self, hit: Json) -> Json:
        document = self._old.document_of(hit)
        if not (self._keeps_values and self._name in document):
            return {}
        value = document[self._name]
        if (
            isinstance(value, list)
            and len(value) == 1
            and self._old.fields[self._name].multi_valued
        ):
            value = value[0]
        fields = public_fields({self._name: value})
        checked = validate_document(self._new, document["_id"], fields)
        return self._new.source_of(document["_id"], checked)

    def _hits(self) -> Iterator[Json]:
        field, column = self._old.fields[self._name], self._old.columns[self._name]
        # Empty text, and what is not indexed, cannot be searched for.
        is_findable = column.is_comparable or field.is_vector or field.kind in AXES
        body = {
            "query": {"exists": {"field": column.path}} if is_findable else {"match_all": {}},
            "sort": self._old.id_order,
            "size": _BATCH,
            "seq_no_primary_term": True,
        }
        reader = Reader(self._searcher, self._old, is_guarded=False)
        reader.finish()
        return reader.hits(body, None, pinned=True)
