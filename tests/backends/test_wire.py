"""Messages that only newer servers send or take, and options that must always be present."""

import pytest

from laurus_dsl.engines.laurus.server.proto import common_pb2, index_pb2
from laurus_dsl.engines.laurus.server.wire_schema import decode_schema, encode_field, encode_schema
from laurus_dsl.engines.laurus.server.wire_values import decode_document, encode_document
from laurus_dsl.engines.laurus.stored_schema import StoredSchema, is_newer
from laurus_dsl.schema.documents import public_fields, validate_document
from laurus_dsl.schema.fields import read_field


def test_false_and_zero_are_sent():
    text = encode_field(read_field("f", {"Text": {"indexed": False, "stored": False}}, {}))
    assert text.SerializeToString() == bytes([0x0A, 6, 0x08, 0, 0x10, 0, 0x18, 1])
    assert encode_field(read_field("f", {"Flat": {"base_weight": 0}}, {})).flat.HasField(
        "base_weight"
    )


def test_a_newer_schema_is_read():
    message = index_pb2.Schema(
        fields={
            "tags": {"text": {"indexed": True, "doc_values": True, "multi_valued": True}},
            "tokens": {"multi_vector": {"dimension": 4, "storage": 2}},
            "half": {"flat": {"dimension": 4, "quantizer": {"method": 4}, "distance": 9}},
        }
    )
    message.fields["future"].MergeFromString(bytes([15 << 3 | 2, 0]))
    schema = decode_schema(message)
    assert is_newer(schema)
    assert (schema.fields["tags"].multi_valued, schema.fields["tags"].stored) == (True, False)
    assert schema.fields["tokens"].options["storage"] == "F16"
    assert schema.fields["half"].options["quantizer"] == "Float16"
    assert schema.fields["future"].kind == "Unknown"


@pytest.mark.parametrize("as_config", [(), ("Analyzer", "Embedder")])
def test_both_encodings_round_trip(as_config):
    japanese = {"language": "japanese", "mode": "normal", "dict": "/d"}
    schema = StoredSchema(
        {
            "fields": {"ja": {"Text": {"analyzer": japanese}}},
            "analyzers": {
                "a": {
                    "tokenizer": {"type": "regex", "pattern": ",", "gaps": True},
                    "token_filters": [{"type": "limit", "limit": 9}, {"type": "stop", "words": []}],
                }
            },
            "embedders": {"e": {"type": "candle_bert", "model": "m"}},
        }
    )
    assert decode_schema(encode_schema(schema, as_config)) == schema


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("Text", ["a", "b"]),
        ("Boolean", [True, False]),
        ("Bytes", [b"a", b""]),
        ("DateTime", ["1960-01-01T00:00:00.000001+00:00", "2024-03-05T00:00:00+00:00"]),
        ("Geo", [{"lat": 1.0, "lon": 2.0}, {"lat": 0.0, "lon": 0.0}]),
        ("Geo3d", [{"x": 1.0, "y": 2.0, "z": 3.0}]),
    ],
)
def test_newer_arrays_round_trip(kind, values):
    schema = StoredSchema({"fields": {"f": {kind: {"multi_valued": True}}}})
    message = common_pb2.Document()
    encode_document(validate_document(schema, "a", {"f": values}), message)
    assert (
        message.fields["f"].WhichOneof("kind") == f"{kind.lower().removesuffix('ean')}_array_value"
    )
    assert public_fields(decode_document("a", message)) == {"f": values}
