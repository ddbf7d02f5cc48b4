"""Checks on a schema that is about to be written.

The engine ignores misspelt keys, and takes values that leave an index unusable.
"""

from collections.abc import Callable, Collection, Mapping
from math import isfinite
from typing import Any, NamedTuple

from laurus_dsl.diagnostics import closest, quoted
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.analysis import BUILT_IN, OWN
from laurus_dsl.schema.fields import RESERVED_NAMES, Field
from laurus_dsl.schema.languages import LANGUAGES
from laurus_dsl.schema.model import Schema


class _Rule(NamedTuple):
    """What an option takes. `wanted` completes "must be …"."""

    wanted: str
    holds: Callable[[Any], bool]
    required: bool = False


def _whole(least: int, most: int = 2**32 - 1) -> _Rule:
    wanted = f"a whole number from {least} to {most:,}"
    return _Rule(wanted, lambda value: type(value) is int and least <= value <= most)


def _one_of(*names: str) -> _Rule:
    return _Rule(f"one of {', '.join(names)}", names.__contains__)


def _needed(rule: _Rule) -> _Rule:
    return rule._replace(required=True)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not any("\ud800" <= char <= "\udfff" for char in value)


def _is_quantizer(value: Any) -> bool:
    match value:
        case {"ProductQuantization": settings} | {"ProductQuantizationFastScan": settings}:
            shaped = isinstance(settings, Mapping) and settings.keys() == {"subvector_count"}
            return len(value) == 1 and shaped and _COUNT.holds(settings["subvector_count"])
    return value in ("Scalar8Bit", "Float16")


_FLAG = _Rule("true or false", lambda value: isinstance(value, bool))
_TEXT = _Rule("text", _is_text)
_COUNT = _whole(1)
_WEIGHT = _Rule(
    "a number, zero or more",
    lambda value: type(value) in (int, float) and 0 <= value < 1e38 and isfinite(value),
)
_WORDS = _Rule(
    "a list of words", lambda value: isinstance(value, (list, tuple)) and all(map(_is_text, value))
)
_TABLE = _Rule(
    "an object of texts",
    lambda value: isinstance(value, Mapping) and all(map(_is_text, (*value, *value.values()))),
)
_ANY = _Rule("", lambda value: True)
_DIMENSION = _needed(_whole(1, 65_536))

_LEXICAL = {"indexed": _FLAG, "stored": _FLAG, "multi_valued": _FLAG, "doc_values": _FLAG}
_VECTOR = {
    "dimension": _DIMENSION,
    "distance": _one_of("Cosine", "Euclidean", "Manhattan", "DotProduct", "Angular"),
    "base_weight": _WEIGHT,
    "quantizer": _Rule(
        '"Scalar8Bit" or {"ProductQuantization": {"subvector_count": 8}}', _is_quantizer
    ),
    "rerank_storage": _one_of("F32"),
    "embedder": _TEXT,
}
_Kinds = Mapping[str, Mapping[str, _Rule]]
_FIELD_TYPES: _Kinds = {
    "Text": {
        **_LEXICAL,
        "term_vectors": _FLAG,
        "analyzer": _ANY,
        "position_increment_gap": _whole(0),
    },
    **dict.fromkeys(("Integer", "Float", "Boolean", "DateTime", "Geo", "Geo3d"), _LEXICAL),
    "Bytes": {"stored": _FLAG, "multi_valued": _FLAG},
    "Flat": _VECTOR,
    "Hnsw": {
        **_VECTOR,
        "m": _whole(2, 4096),
        "ef_construction": _whole(1, 1_000_000),
        "default_ef_search": _whole(1, 1_000_000),
        "pq_codebook_path": _TEXT,
    },
    "Ivf": {**_VECTOR, "n_clusters": _whole(1, 1_000_000), "n_probe": _whole(1, 1_000_000)},
    "MultiVector": {
        "dimension": _DIMENSION,
        "distance": _one_of("Cosine", "DotProduct"),
        "embedder": _TEXT,
        "storage": _one_of("F32", "F16", "Int8", "Binary"),
        "pool_factor": _COUNT,
    },
}
_DICTIONARY = {"mode": _one_of("normal", "decompose"), "dict": _needed(_TEXT), "user_dict": _TEXT}
_TOKENIZERS: _Kinds = {
    "whitespace": {},
    "unicode_word": {},
    "whole": {},
    "regex": {"pattern": _TEXT, "gaps": _FLAG},
    "ngram": {"min_gram": _needed(_COUNT), "max_gram": _needed(_COUNT)},
    "lindera": {**_DICTIONARY, "mode": _needed(_DICTIONARY["mode"])},
}
_FILTERS: Mapping[str, _Kinds] = {
    "char_filters": {
        "unicode_normalization": {"form": _needed(_TEXT)},
        "pattern_replace": {"pattern": _needed(_TEXT), "replacement": _needed(_TEXT)},
        "mapping": {"mapping": _needed(_TABLE)},
        "japanese_iteration_mark": {"kanji": _FLAG, "kana": _FLAG},
    },
    "token_filters": {
        "lowercase": {},
        "strip": {},
        "remove_empty": {},
        "flatten_graph": {},
        "stop": {"words": _WORDS},
        "stem": {"stem_type": _one_of("porter", "simple", "identity")},
        "boost": {"boost": _needed(_WEIGHT)},
        "limit": {"limit": _needed(_COUNT)},
    },
}
_MODEL = {"model": _needed(_TEXT)}
_EMBEDDERS: _Kinds = {
    "precomputed": {},
    **dict.fromkeys(("candle_bert", "candle_clip", "openai"), _MODEL),
    "candle_colbert": {**_MODEL, "revision": _TEXT, "query_maxlen": _COUNT, "doc_maxlen": _COUNT},
}
_SECTIONS = (
    "fields",
    "default_fields",
    "analyzers",
    "embedders",
    "dynamic_field_policy",
    "pending_reindex",
)
_OTHER_ENGINES = {
    "keyword": '{"Text": {"analyzer": "keyword"}}',
    "string": '{"Text": {}}',
    "long": '{"Integer": {}}',
    "double": '{"Float": {}}',
    "vector": '{"Flat": {"dimension": 384}}',
}


def validate_schema(schema: Schema) -> None:
    """Raise `SchemaError` unless an index can be created with `schema`."""
    for key in schema.sections:
        require_known("The schema", "key", key, _SECTIONS)
    for name, definition in schema.analyzers.items():
        _check_analyzer(name, definition)
    for name, definition in schema.embedders.items():
        _check_component(f"Embedder {quoted(name)}", definition, _EMBEDDERS)
    for field in schema.fields.values():
        validate_field(field, schema)
    for name in schema.default_fields:
        require_known("`default_fields`", "field", name, schema.queryable)
        if not schema.queryable[name].indexed or schema.queryable[name].is_vector:
            raise SchemaError(
                f"`default_fields`: words cannot be found in {quoted(name)}, "
                "which is a vector or is not indexed."
            )


def validate_field(field: Field, schema: Schema) -> None:
    """Raise `SchemaError` unless `field` can be a field of `schema`."""
    where = f"Field {quoted(field.name)}"
    if not (field.name.strip() and field.name.isprintable()):
        raise SchemaError(f"{where}: a name must be visible text.")
    if field.name in RESERVED_NAMES:
        raise SchemaError(f"{where}: that name is reserved.")
    if spelling := _OTHER_ENGINES.get(field.type_name.lower()):
        raise SchemaError(f"{where}: unknown type {quoted(field.type_name)}. Write {spelling}.")
    require_known(where, "type", field.type_name, _FIELD_TYPES)
    options = field.options
    _check_options(where, options, _FIELD_TYPES[field.kind])
    if "embedder" in options:
        require_known(where, "embedder", options["embedder"], schema.embedders)
    if isinstance(quantizer := options.get("quantizer"), Mapping):
        (settings,) = quantizer.values()
        if field.kind != "Hnsw" or field.dimension % settings["subvector_count"]:
            raise SchemaError(
                f"{where}: product quantization needs an Hnsw field "
                "whose dimension is a multiple of `subvector_count`."
            )
    spec = options.get("analyzer")
    if spec == "japanese" and spec not in schema.analyzers:
        raise SchemaError(
            f'{where}: write the analyzer as {{"language": "japanese", "dict": "PATH"}}, '
            "with the path of a Lindera dictionary."
        )
    if isinstance(spec, Mapping):
        _check_options(where, spec, {"language": _needed(_one_of("japanese")), **_DICTIONARY})
    elif spec is not None:
        name, colon, language = str(spec).partition(":")
        if colon and name in ("universal", "list") and spec not in schema.analyzers:
            require_known(where, "language", language, sorted(LANGUAGES))
        else:
            require_known(where, "analyzer", spec, (*BUILT_IN, *OWN, *schema.analyzers))


def require_known(where: str, what: str, name: object, known: Collection[str]) -> None:
    if isinstance(name, str) and name in known:
        return
    if near := closest(str(name), known):
        hint = f"Did you mean {quoted(near)}?"
    else:
        names = [quoted(other) for other in known]
        listed = ", ".join(names[:20]) + (", …" if names[20:] else "")
        hint = f"Choose from {listed}." if names else "There is none to choose from."
    raise SchemaError(f"{where}: unknown {what} {quoted(str(name))}. {hint}")


def _check_options(where: str, options: object, rules: Mapping[str, _Rule]) -> None:
    if not isinstance(options, Mapping):
        raise SchemaError(f"{where} must be an object.")
    for key, value in options.items():
        require_known(where, "option", key, rules)
        if value is not None and not rules[key].holds(value):
            raise SchemaError(
                f"{where}: `{key}` must be {rules[key].wanted}, not {quoted(str(value))}."
            )
    for key, rule in rules.items():
        if rule.required and options.get(key) is None:
            raise SchemaError(f"{where} needs `{key}`.")


def _check_component(where: str, component: object, kinds: _Kinds) -> None:
    if not isinstance(component, Mapping) or "type" not in component:
        raise SchemaError(f'{where} must be an object such as {{"type": "{next(iter(kinds))}"}}.')
    require_known(where, "type", component["type"], kinds)
    _check_options(where, component, {"type": _ANY, **kinds[component["type"]]})


def _check_analyzer(name: str, definition: Any) -> None:
    where = f"Analyzer {quoted(name)}"
    if name in BUILT_IN:
        raise SchemaError(f"{where} has a built-in analyzer's name, and would never be used.")
    listed = _Rule("a list", lambda value: isinstance(value, (list, tuple)))
    parts = {"tokenizer": _needed(_ANY), **dict.fromkeys(_FILTERS, listed)}
    _check_options(where, definition, parts)
    _check_component(f"{where}, tokenizer", definition["tokenizer"], _TOKENIZERS)
    for key, kinds in _FILTERS.items():
        for component in definition.get(key) or ():
            _check_component(f"{where}, {key}", component, kinds)
