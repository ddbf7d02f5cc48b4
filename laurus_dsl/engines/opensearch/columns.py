"""How an index of ours holds each type of field.

A value is kept under its column's name. Where the cluster cannot search it as it is, a searchable
form goes into the object `laurus`: text is analysed here, so any analyzer means what it does on
laurus. `{"title": "The Rust Book", "year": 2018}` is indexed as

    {"title": "The Rust Book", "year": 2018, "laurus": {"id": "a", "title": "rust book", …}}
"""

import struct
from base64 import b64decode, b64encode
from collections.abc import Callable
from copy import replace
from datetime import datetime
from typing import Any

from laurus_dsl.engines.opensearch.layout import Column
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.schema.analysis import KEYWORD
from laurus_dsl.schema.dates import nanoseconds
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.languages import has_forms, stems_of
from laurus_dsl.schema.types import FieldType
from laurus_dsl.schema.values import Unfit

OURS = "laurus"
AXES = {FieldType.GEO: ("lat", "lon"), FieldType.GEO3D: ("x", "y", "z")}
#: Spaces part the tokens of a text, so this noncharacter stands for a space inside one.
INNER_SPACE = "\uffff"
#: The empty positions between the items of a list, which a phrase with less slop cannot cross.
ITEM_GAP = 1_000
LONGEST_TERM = 32_766
ANALYSIS = {
    "tokenizer": {
        OURS: {"type": "char_group", "tokenize_on_chars": [" "], "max_token_length": LONGEST_TERM}
    },
    "analyzer": {OURS: {"tokenizer": OURS}},
}
_NOT_INDEXED = {"type": "object", "enabled": False}
_PLAIN_TYPES = {FieldType.INTEGER: "long", FieldType.FLOAT: "double", FieldType.BOOLEAN: "boolean"}
_SPACES = {"Cosine": "cosinesimil", "Angular": "cosinesimil", "Euclidean": "l2"}

#: Puts a value into a document's source and its `laurus` object.
type Encoder = Callable[[Any, Json, Json], None]


def column_of(field: Field, name: str, has_knn: bool) -> Column:
    derived = f"{OURS}.{name}"
    if field.kind in _PLAIN_TYPES:
        return Column(name, _PLAIN_TYPES[field.kind], True)
    if field.kind == FieldType.DATETIME:
        return Column(derived, "micros", True, calendar_path=f"{derived}__date")
    if field.kind in AXES:
        return Column(name, "point")
    if field.is_vector:
        in_graph = has_knn and field.kind != FieldType.FLAT and field.options["distance"] in _SPACES
        return Column(name, "binary", graph_path=derived if in_graph else None)
    if field.kind != FieldType.TEXT or not field.indexed:
        return Column(name, "object", is_searchable=False)
    if replace(field.analyzer, is_list=False) == KEYWORD:
        return Column(name, "keyword", True)
    if field.is_keyword:
        return Column(derived, "keyword")
    words_path = f"{derived}__words" if field.analyzer.stop_words else None
    stems_path = f"{derived}__stems" if field.analyzer.language else None
    return Column(derived, "text", words_path=words_path, stems_path=stems_path)


def mapping_of(field: Field, name: str, column: Column) -> dict[str, Json]:
    """The cluster's fields for one of ours, by path."""
    mapping: Json = {"type": column.type}
    match column.type:
        case "text":
            mapping |= {"analyzer": OURS, "position_increment_gap": ITEM_GAP}
        case "micros":
            mapping = {"type": "long"}
        case "point":
            mapping = {"properties": {axis: {"type": "double"} for axis in AXES[field.kind]}}
        case "binary":
            mapping["doc_values"] = True
        case "object":
            mapping = _NOT_INDEXED
    paths: dict[str, Json] = {name: _NOT_INDEXED} | {column.path: mapping}
    if column.words_path:
        paths[column.words_path] = mapping
    if column.stems_path:
        paths[column.stems_path] = {"type": "text", "analyzer": OURS, "index_options": "freqs"}
    if column.calendar_path:
        paths[column.calendar_path] = {"type": "date", "format": "epoch_millis", "index": False}
    if column.graph_path:
        method = {
            "name": "hnsw",
            "engine": "lucene",
            "space_type": _SPACES[field.options["distance"]],
        }
        paths[column.graph_path] = {
            "type": "knn_vector",
            "dimension": field.dimension,
            "method": method,
        }
    return paths


def derived_names(name: str) -> tuple[str, ...]:
    """All that a column can have in the `laurus` object."""
    return name, f"{name}__words", f"{name}__date", f"{name}__stems"


def joined(tokens: list[str]) -> str:
    """Tokens as the text that the cluster splits back into them."""
    text = " ".join(tokens)
    if text.count(" ") >= len(tokens):
        return " ".join(token.replace(" ", INNER_SPACE) for token in tokens)
    return text


def encoder_of(field: Field, name: str, column: Column) -> Encoder | None:
    """None where the value goes in as it is. An encoder raises `Unfit`."""
    if column.type in ("long", "boolean"):
        return None
    if not (field.stored or column.is_searchable):
        return lambda value, source, derived: None
    if field.is_vector:
        return _vector_encoder(field, name, column)
    if column.type == "text":
        return _text_encoder(field, name, column)
    if column.type == "micros":
        return _date_encoder(name)
    keep = _each(field, _KEEPERS.get(field.kind, _term if column.is_comparable else str))
    tokens = field.analyzer.tokens

    def encode(value: Any, source: Json, derived: Json) -> None:
        source[name] = keep(value)
        if column.path != name:
            items = value if field.multi_valued else [value]
            derived[name] = [_term(t) for item in items for t in (tokens(item) if item else [""])]

    return encode


def decoder_of(field: Field) -> Callable[[Any], Any] | None:
    """From a column's value to the document's. None where they are the same."""
    if field.is_vector:
        unpack = struct.Struct(f"<{field.dimension}f").unpack
        return lambda text: list(unpack(b64decode(text)))
    decode: Callable[[Any], Any] | None = None
    if field.kind == FieldType.BYTES:
        decode = b64decode
    elif axes := AXES.get(field.kind):
        return lambda point: tuple(point[axis] for axis in axes)
    if field.multi_valued:  # It may have been written before the field took lists.
        return lambda value: value if isinstance(value, list) else [value]
    return decode


def _each(field: Field, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return (lambda items: [*map(convert, items)]) if field.multi_valued else convert


def _term(token: str) -> str:
    if len(token) > LONGEST_TERM // 4 and len(token.encode()) > LONGEST_TERM:
        raise Unfit(f"has a word or a keyword past OpenSearch's limit of {LONGEST_TERM:,} bytes")
    return token


_KEEPERS: dict[FieldType, Callable[[Any], Any]] = {
    FieldType.FLOAT: lambda number: number + 0.0,  # The cluster holds -0.0 to be less than 0.
    FieldType.BYTES: lambda data: b64encode(data).decode(),
    FieldType.GEO: lambda at: {"lat": at[0] + 0.0, "lon": at[1] + 0.0},
    FieldType.GEO3D: lambda at: {"x": at[0] + 0.0, "y": at[1] + 0.0, "z": at[2] + 0.0},
}


def _text_encoder(field: Field, name: str, column: Column) -> Encoder:
    analyzer = field.analyzer
    tokenize = analyzer.split if column.words_path else analyzer.tokens
    stems = stems_of(analyzer.language) if analyzer.language else {}
    paths = (column.path, column.words_path, column.stems_path)
    keys = [path.removeprefix(f"{OURS}.") for path in paths if path]

    def analysed(text: str) -> list[str]:
        """The text for each of `keys`."""
        words = tokenize(text)
        whole = joined(words)
        if len(whole) > LONGEST_TERM // 4:
            _term(max(whole.encode().split(b" "), key=len).decode())
        forms = [whole]
        if column.words_path:
            forms.insert(0, joined(words := analyzer.without_stop_words(words)))
        if column.stems_path:
            forms.append(joined([stems[word] for word in words if has_forms(word)]))
        return forms

    def encode(value: Any, source: Json, derived: Json) -> None:
        if field.stored:
            source[name] = value
        # Empty text is left out, or the cluster would say that it exists.
        if field.multi_valued:
            items = [analysed(item) for item in value if item]
            derived.update(zip(keys, zip(*items, strict=True), strict=False))
        elif value:
            derived.update(zip(keys, analysed(value), strict=True))

    return encode


def _date_encoder(name: str) -> Encoder:
    date_name = derived_names(name)[2]

    def encode(value: Any, source: Json, derived: Json) -> None:
        source[name] = value
        items = value if isinstance(value, list) else [value]
        instants = [nanoseconds(datetime.fromisoformat(item)) // 1000 for item in items]
        derived[name], derived[date_name] = instants, [each // 1000 for each in instants]

    return encode


def _vector_encoder(field: Field, name: str, column: Column) -> Encoder:
    pack = struct.Struct(f"<{field.dimension}f").pack

    def encode(value: Any, source: Json, derived: Json) -> None:
        # As bytes, because the doc values of a list of floats come back sorted.
        source[name] = b64encode(pack(*value)).decode()
        # The plugin refuses a vector that has no direction.
        if column.graph_path and (any(value) or field.options["distance"] == "Euclidean"):
            derived[name] = [*map(float, value)]

    return encode
