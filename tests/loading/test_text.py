"""A loaded file is simply searchable: any script, real lists and real column names."""

import json

import laurus
import pytest

from laurus_dsl import QueryError, UsageError, connect
from laurus_dsl.editor.completion import complete
from laurus_dsl.loading import LoadOptions, load_file
from support.servers import ENGINES, fresh_index

TABLE = """\
id,Title,名前,価格,First Name,k8s.app.io/name,@timestamp,Price (USD),dc:title
a,Templates in C++ 🌮,田中,120,Alma,web,2024-03-01,5,x
b,Pointers in C,佐藤,900,Bo,db,2020-01-01,7,y
c,Async in C#,鈴木,50,Cy,web,2021-01-01,9,z
d,Mon re\u0301sume\u0301 du café,,,,,,,
e,Internet cafe: İzmir ｶﾒﾗ,,,,,,,
f,カメラ ฉันชอบกินข้าวผัด,,,,,,,
g,Cheap running shoes at 12:30,,,,,,,
h,One lost shoe,,,,,,,
"""
RECORDS = [
    {
        "id": "a",
        "user-agent": "curl client",
        "tags": ["machine learning", "go"],
        "facets": ["lang::c++", "role::app"],
        "sizes": [38, 40],
        "authors": [{"name": "Ada Byron", "age": 36}, {"name": "Alan Turing", "age": None}],
        "odd": [1, "two", [3]],
    },
    {
        "id": "b",
        "user-agent": "web browser",
        "tags": ["sewing machine", "learning", None],
        "facets": ["lang::c", "role::app"],
        "sizes": [42, 44.5],
        "authors": [{"name": "Grace Hopper", "age": 85}],
        "odd": [],
    },
    {"id": "c", "tags": [], "facets": "role::app", "sizes": [], "authors": []},
]
IN_TABLE = {
    "C++": "a",
    "c": "b",
    "🌮": "a",
    "résumé": "d",
    "cafe": "de",
    "izmir": "e",
    "カメラ": "ef",
    "ข้าว": "f",
    "shoe": "gh",
    '"shoe"': "h",
    "12:30": "g",
    "名前:田中": "a",
    "名前：(田中 OR 佐藤)": "ab",
    "価格:* AND NOT 価格:>200": "ac",
    "-価格:[100 TO 999] +価格:*": "c",
    r"First\ Name:Alma": "a",
    "k8s.app.io/name:web": "ac",
    "k8s.app.io/name IN (db, x)": "b",
    "@timestamp:>2023": "a",
    r"Price\ (USD):>6": "bc",
    "dc:title:y": "b",
    r"* | where First\ Name:Bo": "b",
    r"価格:* | sort -Price\ \(USD\) | limit 1": "c",
}
IN_RECORDS = {
    "* AND NOT user-agent:curl": "bc",
    'tags:"machine learning"': "a",
    "tags:*": "ab",
    'facets:"lang::c++"': "a",
    'facets:"role::app"': "abc",
    "sizes:>41": "b",
    "sizes:40": "a",
    "authors.name:turing": "a",
    'authors.name:"byron alan"': "",
    "authors.age:>50": "b",
    "odd:two": "a",
    "odd:*": "a",
}


def ids(index, query):
    return "".join(sorted(hit.id for hit in index.search(query).hits))


def load(index, path, text, **options):
    path.write_text(text, encoding="utf-8")
    return load_file(index, path, LoadOptions(**options))


@pytest.fixture(params=ENGINES)
def index(request, tmp_path):
    with fresh_index(request.param, tmp_path / "index") as index:
        yield index


def test_a_table_in_any_script(index, tmp_path):
    load(index, tmp_path / "t.csv", TABLE, language="en")
    assert {query: ids(index, query) for query in IN_TABLE} == IN_TABLE
    (hit,) = index.search("名前:佐藤").hits
    assert (hit.fields["First Name"], hit.fields["価格"]) == ("Bo", 900)
    (warning,) = index.search("k8s.app.io/nme:web").diagnostics
    assert "`k8s.app.io/name`" in warning.hints[0]
    for query in (r"first\ name:Alma", "first_name:Alma", "First Name:Alma"):
        with pytest.raises(QueryError, match=r"First\\ Name"):
            index.search(query)
    assert [each.text for each in complete("Fir", 3, index.schema)] == [r"First\ Name:"]
    assert "geo_distance(" not in [each.text for each in complete("価格:", 3, index.schema)]


def test_lists_are_real(index, tmp_path):
    text = "\n".join(map(json.dumps, RECORDS))
    for _ in range(2):
        load(index, tmp_path / "r.jsonl", text)
        assert {query: ids(index, query) for query in IN_RECORDS} == IN_RECORDS
    assert index.get_documents("b")[0] == {
        "user-agent": "web browser",
        "tags": ["sewing machine", "learning"],
        "facets": ["lang::c", "role::app"],
        "sizes": [42, 44.5],
        "authors.name": ["Grace Hopper"],
        "authors.age": [85],
    }
    assert index.count_by("facets").values[0] == ("role::app", 3)


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
def test_lists_load_back_from_an_export(tmp_path, extension):
    from laurus_dsl.cli.main import main

    with connect(tmp_path / "one") as index:
        load(index, tmp_path / "r.jsonl", "\n".join(map(json.dumps, RECORDS)), skip=["odd"])
        before = [index.get_documents(id) for id in "abc"]
    path = tmp_path / f"out.{extension}"
    assert main(["export", "--index-dir", str(tmp_path / "one"), "-o", str(path)]) == 0
    with connect(tmp_path / "two") as index:
        load_file(index, path)
        assert [index.get_documents(id) for id in "abc"] == before


def test_an_index_of_the_first_format_keeps_its_ways(tmp_path):
    schema = laurus.Schema()
    for name in ("user_agent", "tags", "u540du524d"):
        schema.add_text_field(name)
    laurus.Index(str(tmp_path / "old"), schema=schema).close()
    row = {"id": "a", "user-agent": "curl", "tags": [], "名前": "x", "new col": ["a b"]}
    with connect(tmp_path / "old") as index:
        load(index, tmp_path / "r.jsonl", json.dumps(row))
        stored = {"user_agent": "curl", "tags": "[]", "u540du524d": "x", "new_col": '["a b"]'}
        assert index.get_documents("a") == [stored]
        for query, name in {"NOT user-agent:curl": "user_agent", "名前:x": "u540du524d"}.items():
            with pytest.raises(QueryError, match=f"Did you mean `{name}`"):
                index.search(query)
        assert [each.rule for each in index.search("c++").diagnostics] == ["dropped-symbol"]
        with pytest.raises(UsageError, match="no word forms"):
            load(index, tmp_path / "r.jsonl", json.dumps(row), language="en")
