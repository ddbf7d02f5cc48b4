"""Schemas that the engine would take, and should not."""

import pytest

from laurus_dsl.engines import default_dialect
from laurus_dsl.errors import SchemaError
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.validation import validate_schema


def field(option, name="f"):
    return {"fields": {name: option}}


def analyzer(tokenizer="whitespace", **parts):
    tokenizer = {"type": tokenizer} if isinstance(tokenizer, str) else tokenizer
    return {"fields": {}, "analyzers": {"a": {"tokenizer": tokenizer, **parts}}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (field({"text": {}}), "unknown type `text`. Did you mean `Text`"),
        (field({"Keyword": {}}), '"analyzer": "keyword"'),
        (field({"Text": {"analyser": "simple"}}), "Did you mean `analyzer`"),
        (field({"Text": {"analyzer": "standrad"}}), "Did you mean `standard`"),
        (field({"Text": {"analyzer": "japanese"}}), "Lindera dictionary"),
        (field({"Text": {"analyzer": {"language": "japanese"}}}), "needs `dict`"),
        (field({"Text": {"analyzer": ["simple"]}}), "unknown analyzer"),
        (field({"Flat": {"dimension": 0}}), "`dimension` must be a whole number from 1"),
        (field({"Flat": {"distance": "cosine"}}), "one of Cosine"),
        (field({"Flat": {"embedder": "e"}}), "unknown embedder `e`"),
        (field({"Flat": {"base_weight": float("nan")}}), "`base_weight`"),
        (field({"Flat": {"m": 4}}), "unknown option `m`"),
        (field({"Hnsw": {"m": 1}}), "`m` must be"),
        (
            field({"Hnsw": {"quantizer": {"ProductQuantization": {"subvector_count": 5}}}}),
            "multiple of `subvector_count`",
        ),
        (field({"Text": {}}, "_score"), "reserved"),
        (field({"Integer": {}}, "_id"), "reserved"),
        (field({"Text": {}}, " "), "visible text"),
        (field({"Text": {}}, "a#bytes"), "kept for hidden fields"),
        (field({"Flat": {}}, "../up"), "omit slashes"),
        (field({"Flat": {}}, ".."), "names files"),
        ({**field({"Text": {}}, "title"), "default_fields": ["titel"]}, "Did you mean `title`"),
        ({**field({"Flat": {}}), "default_fields": ["f"]}, "is a vector"),
        ({"fields": {}, "default_field": ["f"]}, "Did you mean `default_fields`"),
        ({"fields": {}, "embedders": {"e": {"type": "openai"}}}, "needs `model`"),
        ({"fields": {}, "analyzers": {"simple": {}}}, "built-in"),
        (analyzer("white_space"), "Did you mean `whitespace`"),
        (analyzer({"type": "ngram", "min_gram": 3, "max_gram": 2}), "max_gram"),
        (analyzer(token_filters=["lowercase"]), "must be an object such as"),
        (analyzer(filters=[]), "unknown option `filters`"),
        (analyzer(char_filters=[{"type": "unicode_normalization", "form": "x"}]), "form"),
    ],
)
def test_refused(data, message):
    with pytest.raises(SchemaError, match=message):
        validate_schema(Schema(data))
        default_dialect().check_schema(Schema(data))
