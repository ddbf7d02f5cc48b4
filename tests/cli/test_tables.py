"""Pipelines through the commands and the MCP server."""

import json

import polars
import pytest

from laurus_dsl import UsageError, connect
from laurus_dsl.cli.main import main
from laurus_dsl.display import tables
from support.mcp_clients import in_process

FIELDS = {
    "t": {"Text": {"analyzer": "universal"}},
    "tags": {"Text": {"analyzer": "keywords"}},
    "sizes": {"Integer": {"multi_valued": True}},
    "at": {"DateTime": {}},
    "g": {"Geo": {}},
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    with connect(path := tmp_path_factory.mktemp("tables")) as index:
        index.create_index({"fields": FIELDS})
        index.put_documents((f"d{n:02}", {"t": "x", "at": "2024-03-01"}) for n in range(12))
        text = "filler " * 900 + "Café in 東京都 for C++ " + "filler " * 900
        index.put_document("a", {"t": text, "tags": ["b", "a", "a"], "sizes": [1, 2, 30]})
        index.put_document("b", {"tags": ["a"], "sizes": [5], "g": (0, 1), "at": "2024-03-04"})
    return str(path)


@pytest.fixture
def run(directory, capsys):
    def run(*arguments):
        assert main([*arguments, "--index-dir", directory]) == 0
        return capsys.readouterr().out

    return run


def test_lists_count_under_each_item(run):
    text = "* | stats count, sum(sizes) as s, median(sizes) as m, distinct(sizes) as d by tags"
    rows = "tags,count,s,m,d\na,2,38,3.5,4\nb,1,33,2.0,3\n,12,,,0\n"
    assert run("search", text, "--format", "csv") == rows
    text = "* | stats count by bucket(sizes, 10) | where sizes:*"
    assert run("search", text, "--format", "csv") == "sizes,count\n0,2\n30,1\n"


def test_a_table_is_whole_unless_it_is_paged(run):
    text = "* | stats count by _id"
    assert len(json.loads(run("search", text, "--format", "json"))["rows"]) == 14
    assert json.loads(run("search", text, "--format", "json", "--limit", "3"))["more"]
    assert len(run("search", "* | limit 13", "--format", "jsonl").splitlines()) == 13


def test_a_histogram_shows_its_empty_buckets(run, monkeypatch):
    monkeypatch.setattr(tables, "terminal_width", lambda: 80)
    lines = run("search", "at:* | stats count by bucket(at, 1d)").splitlines()
    days = [(line[:10], line.count("▇")) for line in lines if line.startswith("2024")]
    assert days == [("2024-03-01", 20), ("2024-03-02", 0), ("2024-03-03", 0), ("2024-03-04", 2)]


def test_highlights_in_any_script(run):
    hit = json.loads(
        run("search", "t:(cafe 東京 c++) | highlight | fields at", "--format", "jsonl")
    )
    (snippet,) = hit["highlights"]["t"]
    assert "".join(snippet["text"][a:b] for a, b in snippet["matches"]) == "Café東京C++"


def test_export(run, tmp_path):
    run("export", "* | stats sum(sizes) as s by tags", "-o", str(file := tmp_path / "t.parquet"))
    assert polars.read_parquet(file).rows() == [("a", 38), ("b", 33), (None, None)]
    near = "g:geo_distance(0, 0, 200km) | fields _distance"
    assert run("export", near, "--format", "csv").startswith("id,_distance\nb,111194.9")
    run("export", near, "-o", str(file))
    assert polars.read_parquet(file).rows() == [("b", pytest.approx(111_195, abs=1))]


def test_a_pipeline_deletes_nothing(directory):
    with connect(directory) as index, pytest.raises(UsageError, match="without `\\|` stages"):
        index.delete_by_query("* | limit 1", confirm=True)


def test_explain_lists_the_stages(run):
    assert "Count the 10 commonest values of `tags`" in run("explain", "t:x | top tags")


def test_mcp_pages_rows_and_cuts_texts_round_their_matches(directory):
    with in_process(connect(directory)) as client:
        page = client.json("search", query="* | stats count by _id", limit=2, count=True)
        assert page["rows"] == [{"_id": "a", "count": 1}, {"_id": "b", "count": 1}]
        assert (page["total"], page["next_offset"]) == (14, 2)
        (hit,) = client.json("search", query="t:cafe", max_chars=1000)["results"]
        assert "Café in" in hit["document"]["t"] and len(hit["document"]["t"]) < 1000
