"""An index made by either tool opens in the other, with the same hits."""

import json
import subprocess

import pytest

from laurus_dsl.index.opening import connect
from laurus_dsl.schema.model import Schema
from support.servers import require_laurus
from support.stored import SCHEMA

DOCUMENTS = {
    "a": {"title": "rust search", "year": 2020, "place": {"lat": 35.0, "lon": 139.0}},
    "b": {"title": "rust", "year": 2024, "vec": [1.0, 2.0], "tag": "x"},
    "c": {"title": "python search", "year": 1999, "created": "2024-03-05T00:00:00+00:00"},
}
QUERIES = {
    "title:rust": {"a", "b"},
    "year:[2000 TO 2021]": {"a"},
    'title:"python search"': {"c"},
    "place:geo_distance(35, 139, 1000)": {"a"},
}


@pytest.mark.parametrize("maker", ["upstream", "ours"])
def test_both_tools_find_the_same(tmp_path, maker):
    directory, binary = tmp_path / "index", require_laurus()

    def upstream(*arguments):
        command = [binary, "--index-dir", directory, "--format", "json", *arguments]
        return subprocess.run(command, check=True, capture_output=True).stdout

    if maker == "upstream":
        schema, lines = tmp_path / "schema.toml", tmp_path / "documents.jsonl"
        schema.write_text(Schema(SCHEMA).to_toml())
        entries = (json.dumps({"id": id, "fields": fields}) for id, fields in DOCUMENTS.items())
        lines.write_text("\n".join(entries))
        upstream("create", "index", "--schema", schema)
        upstream("put", "docs", "--file", lines)
    else:
        with connect(directory) as index:
            index.create_index(SCHEMA)
            index.put_documents(DOCUMENTS.items())
    with connect(directory) as index:
        assert index.schema == Schema(SCHEMA)
        assert {hit.id: hit.fields for hit in index.search("*").hits} == DOCUMENTS
        index.put_document("d", {"note": "later"})
        index.commit()
        ours = {query: {hit.id for hit in index.search(query).hits} for query in QUERIES}
    theirs = {query: {hit["id"] for hit in json.loads(upstream("search", query))} for query in ours}
    assert ours == theirs == QUERIES
    assert [hit["id"] for hit in json.loads(upstream("search", "note:later"))] == ["d"]
