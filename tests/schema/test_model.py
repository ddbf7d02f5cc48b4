"""Reading and writing schemas."""

import pytest

from laurus_dsl.engines.laurus.stored_schema import is_newer
from laurus_dsl.errors import SchemaError, UsageError
from laurus_dsl.schema.model import Schema

JSON = """{"fields": {"title": {"Text": {}}, "題": {"Text": {"analyzer": "keyword"}},
    "vec": {"Hnsw": {"rerank_storage": null}}}, "default_fields": ["title"]}"""
TOML = """default_fields = ["title"]
[fields.title.Text]
[fields."題".Text]
analyzer = "keyword"
[fields.vec.Hnsw]
"""


def test_json_and_toml_agree_and_round_trip():
    schema = Schema.from_json(JSON)
    assert schema == Schema.from_toml(TOML)
    assert schema == Schema.from_json(schema.to_json()) == Schema.from_toml(schema.to_toml())


def test_defaults_are_the_engines():
    schema = Schema.from_json(JSON)
    assert schema.dynamic_field_policy == "Dynamic"
    assert schema.fields["title"].options == {"indexed": True, "stored": True, "term_vectors": True}
    assert schema.fields["vec"].options == {
        "dimension": 128,
        "distance": "Cosine",
        "base_weight": 1.0,
        "quantizer": "Scalar8Bit",
        "m": 16,
        "ef_construction": 200,
    }
    assert not is_newer(schema)


def test_what_a_newer_engine_writes_is_kept():
    fields = {"shape": {"Polygon": {"precision": 3}}, "n": {"Integer": {"doc_values": True}}}
    schema = Schema.from_toml(Schema({"fields": fields}).to_toml())
    assert schema.fields["shape"].to_dict() == fields["shape"]
    assert is_newer(schema)


@pytest.mark.parametrize("text", [JSON, TOML, "\ufeff\n" + JSON, TOML.replace("\n", "\r\n")])
def test_a_file_is_read_by_its_content(tmp_path, text):
    (tmp_path / "schema.txt").write_bytes(text.encode())
    assert Schema.from_file(tmp_path / "schema.txt") == Schema.from_json(JSON)


def test_a_missing_file_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="Cannot read"):
        Schema.from_file(tmp_path / "missing")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", 'needs "fields"'),
        ('{"fields": {"a": "Text"}}', "must name one type"),
        ('{"fields": {"a": {"Text": {"stored": "no"}}}}', "true or false"),
        ('{"fields": {"a": {"Ivf": {}}}}', "`dimension`"),
        ('{"fields": {}, "default_fields": "a"}', "`default_fields` is malformed"),
        ('{"fields": {}, "dynamic_field_policy": "strict"}', "one of Dynamic"),
    ],
)
def test_malformed_schemas(text, message):
    with pytest.raises(SchemaError, match=message):
        Schema.from_json(text)
