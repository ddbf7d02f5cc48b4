"""An index or alias that something else created, with a schema read from its mapping."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from laurus_dsl.engines.opensearch.layout import Column, Layout
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.execute.rows import Document
from laurus_dsl.schema.dates import format_datetime
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

INTEGER_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_KEYWORDS = ("keyword", "constant_keyword", "wildcard", "ip")
_KINDS = {
    **dict.fromkeys(("text", "match_only_text", "search_as_you_type", *_KEYWORDS), FieldType.TEXT),
    **dict.fromkeys(INTEGER_BITS, FieldType.INTEGER),
    **dict.fromkeys(("double", "float", "half_float", "scaled_float"), FieldType.FLOAT),
    **dict.fromkeys(("date", "date_nanos"), FieldType.DATETIME),
    "boolean": FieldType.BOOLEAN,
    "geo_point": FieldType.GEO,
}
_COMPARABLE = {"keyword", "double", "float", "date", "date_nanos", "boolean", *INTEGER_BITS}
# These round their values, or order them in a way of their own.
_NOT_WHOLE = ("half_float", "scaled_float", "geo_point", "ip")
#: The type of a field on which the indexes of an alias disagree.
_CONFLICT = "conflict"


class ForeignLayout(Layout):
    read_only = "laurus-dsl did not create it"
    has_undeclared_lists = True

    def __init__(self, indexes: Mapping[str, Json]) -> None:
        """`indexes` has the mappings and settings of each index."""
        self.columns = {"_id": Column("_id", "_id", is_whole=False)}
        #: Where each field's values are fetched from.
        self._origins: dict[str, str] = {}
        unstored: set[str] = set()
        for index in indexes.values():
            for name, column, origin in _columns_of(index):
                self.columns[name] = _merged(self.columns.get(name, column), column)
                self._origins[name] = origin
                if not _is_in_source(origin, index["mappings"].get("_source", {})):
                    unstored.add(name)
        entries = {name: _entry(self.columns[name], name not in unstored) for name in self._origins}
        self._origins = {
            name: origin
            for name, origin in self._origins.items()
            if name not in unstored and self.columns[name].type in _KINDS
        }
        texts = [name for name in entries if self.columns[name].analyzer]
        # A word is an error on an `ip`, and a keyword sub-field only repeats its text.
        keywords = [name for name in entries if self.columns[name].type == "keyword"]
        searched = [name for name in (*texts, *keywords) if name.rpartition(".")[0] not in texts]
        # With a plain key, a field of any name can be named in a query. Requests use its path.
        keys = {name: f"field{number}" for number, name in enumerate(entries)}
        super().__init__({"fields": entries, "default_fields": searched or ["_id"]}, keys)
        self._decoders = [
            (field.name, origin, _DECODERS.get(field.kind), field.multi_valued)
            for name, origin in self._origins.items()
            for field in [self.fields[name]]
        ]

    def with_fields(self, fields: Iterable[Field]) -> Any:
        """Only to check a write by, which is then refused."""
        return Schema(self.to_dict()).with_fields(fields)

    def fetching(self, names: Sequence[str] | None) -> Json:
        """Not the raw source, which has `"7"` for a number and dates in any format."""
        wanted = {
            origin: self.fields[name].kind
            for name, origin in self._origins.items()
            if names is None or name in names
        }
        fields = [
            {"field": path, "format": "strict_date_optional_time_nanos"}
            if kind == FieldType.DATETIME
            else path
            for path, kind in wanted.items()
        ]
        return {"_source": False, "fields": fields}

    def document_of(self, hit: Json) -> Document:
        document, found = {"_id": hit["_id"]}, hit.get("fields", {})
        for name, origin, decode, is_list in self._decoders:
            if values := found.get(origin):
                values = [*map(decode, values)] if decode else values
                document[name] = values if is_list or values[1:] else values[0]
        return document


def _columns_of(index: Json) -> Iterator[tuple[str, Column, str]]:
    analyzers = index["settings"]["index"].get("analysis", {}).get("analyzer", {})
    mapped = {
        path: (spec, nested, parent) for path, spec, nested, parent in _flattened(index["mappings"])
    }
    for name, (spec, nested, parent) in mapped.items():
        path = name
        if spec["type"] == "alias":
            path = spec["path"]
            spec, nested, parent = mapped.get(path, ({"type": "alias"}, None, None))
        kind, longest = spec["type"], spec.get("ignore_above")
        analyzer = None
        if _KINDS.get(kind) == FieldType.TEXT and kind not in _KEYWORDS:
            analyzer = spec.get("analyzer", "default" if "default" in analyzers else "standard")
            if analyzer in analyzers or spec.get("search_analyzer", analyzer) != analyzer:
                analyzer = f"custom {analyzer}"
        has_values = spec.get("doc_values", kind in _COMPARABLE)
        is_searchable = spec.get("index", True) or has_values
        column = Column(
            path,
            kind,
            is_comparable=bool(kind in _COMPARABLE and has_values and not (nested or longest)),
            is_whole=is_searchable and kind not in _NOT_WHOLE and not longest,
            nested=nested,
            analyzer=analyzer,
            longest=longest,
            is_searchable=is_searchable,
        )
        # A keyword's values past `ignore_above` can be had only from the text above it.
        from_parent = longest and parent and mapped[parent][0]["type"] == "text"
        yield name, column, parent if parent and from_parent and "normalizer" not in spec else path


def _flattened(
    mapping: Json, prefix: str = "", nested: str | None = None
) -> Iterator[tuple[str, Json, str | None, str | None]]:
    """Each field's path, its mapping, the nested object round it, and what it is a sub-field of."""
    for name, spec in mapping.get("properties", {}).items():
        path, kind = prefix + name, spec.get("type", "object")
        if kind in ("object", "nested"):
            yield from _flattened(spec, f"{path}.", path if kind == "nested" else nested)
            continue
        yield path, spec, nested, None
        for part, sub_field in spec.get("fields", {}).items():
            yield f"{path}.{part}", sub_field, nested, path


def _merged(a: Column, b: Column) -> Column:
    """One field of two indexes."""
    if a == b:
        return a
    if replace(a, type=b.type) == b and {a.type, b.type} <= INTEGER_BITS.keys():
        # The narrower type would refuse the wider one's bounds, so the client compares.
        return replace(a, type="long", is_comparable=False, is_whole=False, is_searchable=False)
    if a.analyzer and b.analyzer and replace(a, analyzer=b.analyzer) == b:
        return replace(a, analyzer="mixed")
    return Column(a.path, _CONFLICT)


def _is_in_source(path: str, source: Json) -> bool:
    def listed(patterns: list[str]) -> bool:
        return any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}.*") for each in patterns)

    is_included = not source.get("includes") or listed(source["includes"])
    return source.get("enabled", True) and is_included and not listed(source.get("excludes", []))


def _entry(column: Column, is_stored: bool) -> Json:
    kind = _KINDS.get(column.type)
    if kind is None:
        return {column.type: {"indexed": False, "stored": False}}
    options: Json = {"stored": is_stored}
    if kind == FieldType.TEXT:
        # A name that no schema defines, so that text is left for the cluster to analyse.
        options["analyzer"] = f"opensearch:{column.analyzer}" if column.analyzer else "keyword"
    if column.nested:
        options["multi_valued"] = True
    return {kind.value: options}


def _instant(text: str) -> str:
    try:
        return format_datetime(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None))
    except ValueError:  # A year outside 1 to 9999.
        return text


def _point(shape: Json) -> tuple[float, float]:
    lon, lat, *_ = shape["coordinates"]
    return lat, lon


_DECODERS: Mapping[FieldType, Callable[[Any], Any]] = {
    FieldType.DATETIME: _instant,
    FieldType.GEO: _point,
}
