"""Field types, their options and the engine's defaults for them."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.analysis import KEYWORD, OPAQUE, Analyzer, model_analyzer
from laurus_dsl.schema.names import PLAIN_NAME
from laurus_dsl.schema.types import FieldType

_LEXICAL = {"indexed": True, "stored": True}
_NUMBER = {**_LEXICAL, "multi_valued": False}
_VECTOR = {"distance": "Cosine", "base_weight": 1.0, "quantizer": "Scalar8Bit"}
DEFAULT_OPTIONS: Mapping[str, Mapping[str, Any]] = {
    FieldType.TEXT: {**_LEXICAL, "term_vectors": True},
    FieldType.INTEGER: _NUMBER,
    FieldType.FLOAT: _NUMBER,
    FieldType.BOOLEAN: _LEXICAL,
    FieldType.DATETIME: _LEXICAL,
    FieldType.GEO: _LEXICAL,
    FieldType.GEO3D: _LEXICAL,
    FieldType.BYTES: {"stored": True},
    FieldType.FLAT: {"dimension": 128, **_VECTOR},
    FieldType.HNSW: {"dimension": 128, **_VECTOR, "m": 16, "ef_construction": 200},
    FieldType.IVF: {**_VECTOR, "n_clusters": 100, "n_probe": 1},
}
ORDERED_KINDS = frozenset({FieldType.INTEGER, FieldType.FLOAT, FieldType.DATETIME})
VECTOR_KINDS = frozenset({FieldType.FLAT, FieldType.HNSW, FieldType.IVF})
RESERVED_NAMES = ("_id", "_score", "_distance")


class Field(Struct, frozen=True):
    name: str
    kind: FieldType
    options: Mapping[str, Any]
    indexed: bool = True
    stored: bool = True
    analyzer: Analyzer = OPAQUE
    #: Whether the engine's own query strings can name it, as they cannot `my-field` or `題`.
    addressable: bool = True
    #: The schema's name for a type that this version does not know.
    unknown_type: str | None = None
    multi_valued: bool = False
    stored_as: str | None = None

    @property
    def type_name(self) -> str:
        return self.kind.value if self.unknown_type is None else self.unknown_type

    @property
    def is_vector(self) -> bool:
        return self.kind in VECTOR_KINDS

    @property
    def is_keyword(self) -> bool:
        return self.analyzer.tokenizer == "whole"

    @property
    def is_analysed(self) -> bool:
        """Whether this is text that is split into words, and so ranks by relevance."""
        return self.kind == FieldType.TEXT and self.analyzer.tokenizer != "whole"

    @property
    def dimension(self) -> int:
        return int(self.options["dimension"])

    @property
    def key(self) -> str:
        """The name under which the engine holds it."""
        return self.stored_as or self.name

    @property
    def label(self) -> str:
        """The type in users' words: `Text`, `keyword`, `Flat(384)`."""
        if self.is_vector and "dimension" in self.options:
            return f"{self.kind}({self.dimension})"
        return ("keyword" if self.is_keyword else self.type_name) + " list" * self.analyzer.is_list

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {self.type_name: dict(self.options)}


class Embedding(Struct, frozen=True):
    """How the client fills a vector field."""

    #: None for an embedder without a name.
    model: str | None = None
    #: The fields whose text is embedded when a document comes without the vector.
    sources: tuple[str, ...] = ()


ID_FIELD = Field("_id", FieldType.TEXT, {}, analyzer=KEYWORD)


def read_field(
    name: str, option: object, analyzers: Mapping[str, Any], stored_as: str | None = None
) -> Field:
    """A field from its schema entry, such as `{"Text": {"stored": false}}`."""
    if not isinstance(name, str):
        raise SchemaError(f"A field's name must be text, not {quoted(repr(name))}.")
    where = f"Field {quoted(name)}"
    if not isinstance(option, Mapping) or len(option) != 1:
        raise SchemaError(f'{where} must name one type, as in {{"Text": {{}}}}.')
    ((kind, given),) = option.items()
    if not (isinstance(kind, str) and isinstance(given, Mapping)):
        raise SchemaError(
            f"{where}: the options of {quoted(str(kind))} must be an object, even {{}}."
        )
    defaults = DEFAULT_OPTIONS.get(kind, {})
    options = {**defaults, **{key: value for key, value in given.items() if value is not None}}
    for key, default in defaults.items():
        if isinstance(default, bool) and not isinstance(options[key], bool):
            raise SchemaError(f"{where}: `{key}` must be true or false.")
    if kind in VECTOR_KINDS and type(options.get("dimension")) is not int:
        raise SchemaError(f"{where}: `dimension` must be a whole number.")
    spec = options.get("analyzer")
    analyzer = model_analyzer(spec, analyzers) if kind == FieldType.TEXT else OPAQUE
    return Field(
        name,
        FieldType(kind if kind in FieldType else FieldType.UNKNOWN),
        options,
        # The noop analyzer makes no tokens, so nothing can be found in its field.
        indexed=bool(options.get("indexed", kind != FieldType.BYTES)) and spec != "noop",
        stored=bool(options.get("stored", True)),
        analyzer=analyzer,
        multi_valued=analyzer.is_list or bool(options.get("multi_valued")),
        stored_as=stored_as,
        addressable=PLAIN_NAME.fullmatch(stored_as or name) is not None,
        unknown_type=None if kind in FieldType else kind,
    )
