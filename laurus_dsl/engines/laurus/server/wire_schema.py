"""A schema as laurus.v1 messages, and back, for 0.13.2 and for newer servers."""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf.json_format import MessageToDict

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.laurus.server.proto import index_pb2
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import POLICIES, without_nulls

# `TextOption` is the type `Text`, in the slot `text`.
_SLOTS = {
    slot.message_type.name.removesuffix("Option"): slot.name
    for slot in index_pb2.FieldOption.DESCRIPTOR.fields
    if slot.message_type
}
_KINDS = {slot: kind for kind, slot in _SLOTS.items()}
# Each enum's names, in order of number.
_ENUMS: Mapping[str, tuple[str | None, ...]] = {
    "distance": ("Cosine", "Euclidean", "Manhattan", "DotProduct", "Angular"),
    "rerank_storage": (None, "F32"),
    "storage": (None, "F32", "F16", "Int8", "Binary"),
    "quantizer": (
        None,
        "Scalar8Bit",
        "ProductQuantization",
        "ProductQuantizationFastScan",
        "Float16",
    ),
}
_POLICIES = (None, "Strict", "Dynamic", "Ignore")
_FALSE_WHEN_ABSENT = ("indexed", "stored", "term_vectors")
_FILTERS = ("char_filters", "token_filters")
_WHOLE_PARAMS = {"min_gram", "max_gram", "limit", "query_maxlen", "doc_maxlen"}
_FLAG_PARAMS = {"gaps", "kanji", "kana"}


def encode_field(field: Field) -> index_pb2.FieldOption:
    options: dict[str, Any] = {}
    for key, value in field.options.items():
        if key == "analyzer" and isinstance(value, str):
            options[key] = {"named": value}
        elif key == "analyzer":
            settings = {name: item for name, item in value.items() if name != "language"}
            options[key] = {"builtin": {"japanese": settings}}
        elif key == "quantizer":
            ((method, settings),) = ({value: {}} if isinstance(value, str) else value).items()
            options[key] = {"method": _ENUMS[key].index(method), **settings}
        else:
            options[key] = _ENUMS[key].index(value) if key in _ENUMS else value
    slot: dict[str, Any] = {_SLOTS[field.kind]: options}
    return index_pb2.FieldOption(**slot)


def encode_schema(schema: StoredSchema, as_config: Collection[str] = ()) -> index_pb2.Schema:
    """`as_config` names the kinds, "Analyzer" and "Embedder", to send in the newer encoding."""
    held = schema.as_held()
    message = index_pb2.Schema(
        fields={name: encode_field(field) for name, field in schema.declared.items()},
        default_fields=held.default_fields,
        dynamic_field_policy=f"DYNAMIC_FIELD_POLICY_{schema.dynamic_field_policy.upper()}",
    )
    newer = "Analyzer" in as_config
    for name, definition in without_nulls(held.analyzers).items():
        analyzer = message.analyzers[name]
        _encode_component(definition["tokenizer"], analyzer.tokenizer, newer)
        for key in _FILTERS:
            for component in definition.get(key, ()):
                _encode_component(component, getattr(analyzer, key).add(), newer)
    for name, definition in without_nulls(schema.embedders).items():
        _encode_component(definition, message.embedders[name], "Embedder" in as_config)
    return message


def require_plain_stop_words(schema: StoredSchema) -> None:
    """The older encoding joins stop words with commas, and trims them."""
    for name, definition in schema.analyzers.items():
        for component in definition.get("token_filters") or ():
            for word in component.get("words") or ():
                if "," in word or word != word.strip():
                    raise SchemaError(
                        f"Analyzer {quoted(name)}: a stop word sent to a server cannot have "
                        f"a comma, or a space at either end, as {quoted(word)} does."
                    )


def _encode_component(component: Mapping[str, Any], message: Any, as_config: bool) -> None:
    if as_config:
        message.config.update(component)
        return
    message.type = component["type"]
    for key, value in component.items():
        if key == "mapping":
            message.params.update(value)
        elif key == "words":
            message.params[key] = ",".join(value)
        elif key != "type":
            message.params[key] = str(value).lower() if isinstance(value, bool) else str(value)


def decode_schema(message: index_pb2.Schema) -> StoredSchema:
    analyzers = {
        name: {
            "tokenizer": _decode_component(analyzer.tokenizer),
            **{
                key: [_decode_component(component) for component in getattr(analyzer, key)]
                for key in _FILTERS
                if getattr(analyzer, key)
            },
        }
        for name, analyzer in sorted(message.analyzers.items())
    }
    policy = _named(_POLICIES, message.dynamic_field_policy)
    return StoredSchema(
        {
            # A map arrives in any order, and may do so differently each time.
            "fields": {
                name: _decode_field(message.fields[name]) for name in sorted(message.fields)
            },
            "default_fields": list(message.default_fields),
            "analyzers": analyzers,
            "embedders": {n: _decode_component(e) for n, e in sorted(message.embedders.items())},
            "dynamic_field_policy": policy if policy in POLICIES else None,
            "pending_reindex": list(message.pending_reindex),
        }
    )


def _named(names: tuple[str | None, ...], number: int) -> str | None:
    return names[number] if 0 <= number < len(names) else f"Unknown{number}"


def _decode_field(message: index_pb2.FieldOption) -> dict[str, Any]:
    slot = message.WhichOneof("option")
    if slot is None:
        return {"Unknown": {}}
    option = getattr(message, slot)
    keys = option.DESCRIPTOR.fields_by_name
    options: dict[str, Any] = {key: False for key in _FALSE_WHEN_ABSENT if key in keys}
    if "dimension" in keys:
        options.update(dimension=0, distance="Cosine")
    if "base_weight" in keys:
        options["base_weight"] = 0.0
    for descriptor, value in option.ListFields():
        options[descriptor.name] = _decode_option(descriptor.name, value)
    return {_KINDS[slot]: options}


def _decode_option(key: str, value: Any) -> Any:
    if key == "analyzer":
        if not value.HasField("builtin"):
            return value.named or None
        settings = {part.name: item for part, item in value.builtin.japanese.ListFields()}
        return {"language": value.builtin.WhichOneof("preset") or "unknown", **settings}
    if key == "quantizer":
        method, count = _named(_ENUMS[key], value.method), value.subvector_count
        return {method: {"subvector_count": count}} if count else method
    if key == "base_weight":
        return float(f"{value:.7g}")  # As it was written, before it became 32 bits.
    return _named(_ENUMS[key], value) if key in _ENUMS else value


def _decode_component(message: Any) -> dict[str, Any]:
    if message.HasField("config"):
        # A Struct has only floats.
        config = MessageToDict(message.config)
        return {k: int(v) if k in _WHOLE_PARAMS and v else v for k, v in config.items()}
    if message.type == "mapping":
        return {"type": "mapping", "mapping": dict(message.params)}
    params = {key: _decode_param(key, text) for key, text in sorted(message.params.items())}
    return {"type": message.type, **params}


def _decode_param(key: str, text: str) -> Any:
    if key in _WHOLE_PARAMS:
        return int(text)
    if key in _FLAG_PARAMS:
        return text == "true"
    if key == "words":
        return text.split(",") if text else []
    return float(text) if key == "boost" else text
