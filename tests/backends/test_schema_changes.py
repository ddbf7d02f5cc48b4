"""Creating an index and changing its fields, on every backend."""

import pytest

from laurus_dsl.engines.laurus.directory import backend as embedded
from laurus_dsl.engines.laurus.lowering.tree import Between, Token, Tokens
from laurus_dsl.engines.laurus.stored_schema import is_newer
from laurus_dsl.errors import EngineError, SchemaError
from laurus_dsl.schema.model import Schema
from support.servers import fresh_index
from support.stored import SCHEMA, assert_whole, edition, found, near

KEYWORD = {"Text": {"analyzer": "keyword"}}
NO_DICTIONARY = {"Text": {"analyzer": {"language": "japanese", "dict": "/no/such/dictionary"}}}
EVERY_OPTION = {
    "fields": {
        "text": {"Text": {"analyzer": "own", "term_vectors": False, "stored": False}},
        "hidden": {"Float": {"indexed": False, "multi_valued": True}},
        "flat": {"Flat": {"distance": "DotProduct", "base_weight": 0.1, "embedder": "given"}},
        "ivf": {"Ivf": {"dimension": 4, "n_probe": 3, "base_weight": 0, "rerank_storage": "F32"}},
        "hnsw": {
            "Hnsw": {
                "dimension": 4,
                "m": 8,
                "default_ef_search": 70,
                "quantizer": {"ProductQuantization": {"subvector_count": 2}},
            }
        },
    },
    "analyzers": {
        "own": {
            "char_filters": [
                {"type": "mapping", "mapping": {"type": "kind", "&": "and"}},
                {"type": "japanese_iteration_mark", "kanji": False, "kana": True},
            ],
            "tokenizer": {"type": "ngram", "min_gram": 2, "max_gram": 3},
            "token_filters": [
                {"type": "stop", "words": ["a", "b"]},
                {"type": "boost", "boost": 1.5},
            ],
        }
    },
    "embedders": {"given": {"type": "precomputed"}},
    "default_fields": ["text"],
    "dynamic_field_policy": "Strict",
}


@pytest.fixture
def filled(index):
    index.create_index(SCHEMA)
    index.put_documents([*edition("old", 3), ("pair", {"title": "Two Words"})])
    index.commit()
    return index


def test_every_option_is_kept(index):
    index.create_index(EVERY_OPTION)
    assert index.get_schema().to_dict() == Schema(EVERY_OPTION).to_dict()
    assert not is_newer(index.schema)


def test_a_bad_schema_is_refused_before_it_can_wedge_the_engine(index):
    broken = {"fields": {}, "analyzers": {"a": {"tokenizer": {"type": "regex", "pattern": "("}}}}
    with pytest.raises(SchemaError, match="unclosed group"):
        index.create_index(broken)
    index.create_index(SCHEMA)
    assert index.schema == Schema(SCHEMA)


def test_added_and_deleted_fields_last(kind, tmp_path):
    with fresh_index(kind, tmp_path) as index:
        index.create_index(SCHEMA)
        index.put_document("a", {"title": "x", "year": 1, "blob": b"x"})
        index.add_field("code", '{"Text": {"analyzer": "keyword"}}')
        index.add_field("more", {"Hnsw": {"dimension": 2}})
        index.put_document("b", {"code": "A b", "more": [1, 2]})
        index.delete_field("title")
        index.delete_field("blob")
    with fresh_index(kind, tmp_path) as index:
        assert index.schema.default_fields == ()
        assert index.get_documents("a") == [{"year": 1}]
        assert found(index, Tokens("code", ["A b"])) == near(index, field="more") == ["b"]


def test_mistaken_changes_are_named(filled):
    for change, message in (
        (lambda: filled.add_field("year", {"Text": {}}), "`year` already exists"),
        (lambda: filled.add_field("x", "Text"), "JSON such as"),
        (lambda: filled.add_field("x", {"Text": {"multi_valued": True}}), "multi.valued"),
        (lambda: filled.delete_field("titel"), "Did you mean `title`"),
        (lambda: filled.update_field("yeer", {"Text": {}}), "Did you mean `year`"),
        (lambda: filled.update_field("title", KEYWORD), "Allow it with `reindex`"),
        (lambda: filled.update_field("vec", {"Flat": {}}), "discards the field's data"),
        (lambda: filled.add_field("x", NO_DICTIONARY), "/no/such/dictionary"),
    ):
        with pytest.raises((SchemaError, EngineError), match=message):
            change()
    assert filled.get_schema() == Schema(SCHEMA)
    assert found(filled, Token("title", "old")) == ["0", "1", "2"]


def test_a_dry_run_classifies(filled):
    for name, option, expected in (
        ("title", {"Text": {"stored": False}}, "metadata_only"),
        ("year", {"Integer": {"indexed": False}}, "metadata_only"),
        ("vec", {"Flat": {"dimension": 2, "base_weight": 2}}, "metadata_only"),
        ("title", KEYWORD, "reindex"),
        ("year", {"Float": {}}, "reindex"),
        ("vec", {"Hnsw": {"dimension": 2}}, "reindex"),
        ("vec", {"Flat": {"dimension": 2, "distance": "Euclidean"}}, "destructive"),
        ("title", {"Flat": {}}, "destructive"),
    ):
        assert filled.update_field(name, option, dry_run=True) == expected, option
    assert filled.get_schema() == Schema(SCHEMA)


def test_reindexing_applies_to_earlier_documents(filled):
    assert filled.update_field("title", KEYWORD, reindex=True) == "reindex"
    assert found(filled, Tokens("title", ["Two Words"])) == ["pair"]
    assert found(filled, Token("title", "two")) == []
    assert near(filled) == found(filled, Between("year", 0, 9)) == ["0", "1", "2"]


def test_a_new_dimension_discards_the_vectors(filled):
    assert filled.update_field("vec", {"Flat": {"dimension": 3}}, reindex=True) == "destructive"
    filled.put_document("new", {"vec": [1, 2, 3]})
    filled.commit()
    assert near(filled, (1, 1, 1)) == ["new"]
    assert found(filled) == ["0", "1", "2", "new", "pair"]
    assert "vec" not in filled.get_documents("1")[0]
    assert [hit.id for hit in filled.search("+year:* vec:[1, 1, 1]").hits] == []


@pytest.mark.parametrize("kind", ["server"])
def test_a_server_refuses_changes_that_would_leave_old_values_behind(filled):
    with pytest.raises(SchemaError, match="cannot turn the Integer values of `year` into Text"):
        filled.update_field("year", {"Text": {}}, reindex=True)
    with pytest.raises(SchemaError, match="discarded vectors"):
        filled.update_field(
            "vec", {"Flat": {"dimension": 2, "distance": "Euclidean"}}, reindex=True
        )
    assert filled.update_field("price", {"Text": {}}, reindex=True) == "reindex"


@pytest.mark.parametrize("name", ["year", "vec"])
def test_a_deleted_fields_values_never_return(filled, kind, name):
    filled.delete_field(name)
    if kind == "server":
        with pytest.raises(SchemaError, match="still holds a deleted field"):
            filled.add_field(name, {"Flat": {"dimension": 3}})
    else:
        filled.add_field(name, SCHEMA["fields"][name])
        assert (near(filled) if name == "vec" else found(filled, Between(name, 0, 9))) == []
    assert name not in filled.get_documents("1")[0]


@pytest.mark.parametrize("kind", ["server"])
def test_retyping_a_vector_field_is_refused_where_it_would_corrupt(filled):
    for option in ({"Text": {}}, {"Hnsw": {"dimension": 2}}):
        with pytest.raises(SchemaError, match="would corrupt"):
            filled.update_field("vec", option, reindex=True)
    assert near(filled) == ["0", "1", "2"]


@pytest.mark.parametrize("kind", ["embedded"])
class TestEmbeddedRebuild:
    def test_copies_every_page_of_every_segment(self, index, monkeypatch):
        monkeypatch.setattr(embedded, "_PAGE", 35)
        index.create_index(SCHEMA)
        for count in (40, 25, 10):
            index.put_documents(edition("old", count))
            index.commit()
        index.update_field("vec", {"Hnsw": {"dimension": 2}}, reindex=True)
        assert_whole(index, "old", 40)

    def test_a_value_that_does_not_convert_stops_it(self, filled):
        with pytest.raises(SchemaError, match=r"unchanged.*`title`.*not a number"):
            filled.update_field("title", {"Integer": {}}, reindex=True)
        assert found(filled, Token("title", "old")) == ["0", "1", "2"]

    def test_values_that_were_never_stored_stop_it(self, filled):
        filled.add_field("secret", {"Text": {"stored": False}})
        filled.put_document("s", {"secret": "hush"})
        for stored in (False, True):
            filled.update_field("secret", {"Text": {"stored": stored}})
            with pytest.raises(SchemaError, match="`secret` were not stored"):
                filled.update_field("title", KEYWORD, reindex=True)
        assert found(filled, Token("secret", "hush")) == ["s"]

    def test_a_failed_create_leaves_no_index(self, index):
        with pytest.raises(EngineError, match="/no/such/dictionary"):
            index.create_index({"fields": {"text": NO_DICTIONARY}})
        assert not index.exists
        index.create_index(SCHEMA)
