"""`laurus-dsl export`."""

import io
import json
import os
import random

import polars as pl
import pytest

from laurus_dsl import Schema, connect
from laurus_dsl.atomic import replacing
from laurus_dsl.cli.main import main
from laurus_dsl.exporting.export import export
from laurus_dsl.loading import load_file
from laurus_dsl.plan.request import Request
from support import books

AWKWARD = [
    *("=1+1", "'=1+1", "''@a", "'plain", " +1", "-5", "\tx", "a;=b", " padded ", "NA", "007"),
    *('say "hi", twice', "two\nlines", "cr\r\nlf", "\x1b[31m", "東京\u2028", "[1]", "a|b"),
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    documents = {**books.DOCUMENTS, **{text: {"title": text, "tag": text} for text in AWKWARD}}
    documents["numbers"] = {"year": -(2**63), "price": 1.234, "open": False}
    documents["tiny"] = {"price": -1e-300, "created": "2024-03-01T10:20:30.123456Z"}
    documents["bare"] = {}
    documents["empty"] = {"title": "", "tag": "", "cover": b""}
    documents["empty, too"] = {"title": ""}
    return books.create(tmp_path_factory.mktemp("export") / "index", documents)


def contents(path):
    with connect(path) as index:
        return sorted((hit.id, sorted(hit.fields.items())) for hit in index.scan())


@pytest.mark.parametrize(
    "name", ["all.jsonl", "all.CSV", "a.json", "a.tsv", "a.parquet", "a.geojson"]
)
def test_an_export_loads_back_whole(source, tmp_path, name):
    file, copy, schema = (str(tmp_path / each) for each in (name, "copy", "schema.json"))
    (tmp_path / "schema.json").write_text(books.SCHEMA.to_json())
    assert main(["export", "--index-dir", source, "--output", file]) == 0
    assert main(["load", file, "--index-dir", copy, "--schema", schema]) == 0
    assert contents(copy) == contents(source)
    assert b"#bytes" not in (tmp_path / name).read_bytes()
    assert len(contents(copy)) == len(books.DOCUMENTS) + len(AWKWARD) + 5


def round_trip(folder, fields, documents, name="all.csv"):
    file, schema = str(folder / name), folder / "schema.json"
    with connect(folder / "old") as index:
        index.create_index({"fields": {field: {kind: {}} for field, kind in fields.items()}})
        index.put_documents(documents)
        schema.write_text(index.get_schema().to_json())
    assert main(["export", "--index-dir", str(folder / "old"), "-o", file]) == 0
    assert main(["load", file, "--index-dir", str(folder / "new"), "--schema", str(schema)]) == 0
    return dict(contents(folder / "new"))


@pytest.mark.parametrize(
    ("id", "fields"),
    [
        ("id", {"a": "a", "b": "b"}),
        ("Total", {"b": "5"}),
        ("sum", {"a": "", "b": "1,5"}),
        ("a,b", {"a": "", "b": ""}),
    ],
)
def test_a_row_is_not_taken_for_the_header_totals_or_a_fully_quoted_one(tmp_path, id, fields):
    copy = round_trip(tmp_path, {"a": "Text", "b": "Text"}, {id: fields})
    assert copy == {id: sorted(fields.items())}


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all.tsv", "all.parquet"])
def test_random_documents_load_back(tmp_path, name):
    rng = random.Random(1)
    pieces = [*"\"',;|\t\r\n \0=-+[{\\\x1c\x85\xa0\ufeffa1", "id", "NA", "sum", "sep=;", "```"]

    def text(least=0):
        return "".join(rng.choices(pieces, k=rng.randint(least, 3)))

    makers = {
        "Text": text,
        "Bytes": lambda: rng.randbytes(rng.randint(0, 3)),
        "Integer": lambda: rng.randint(-9, 9) * 10 ** rng.randint(0, 18),
        "Float": lambda: rng.randint(-9999, 9999) / 8 * 10 ** rng.randint(0, 18),
        "DateTime": lambda: f"{rng.randint(1, 9999):04}-01-02T03:04:05.{rng.randint(0, 999):03}Z",
    }
    fields = {"other": "Text", **{kind.lower(): kind for kind in makers}}
    documents = {
        text(1): {field: makers[kind]() for field, kind in fields.items() if rng.random() < 0.5}
        for _ in range(1500)
    }
    assert round_trip(tmp_path, fields, documents, name) == dict(contents(tmp_path / "old"))


def test_geo_hits_load_back_without_their_distance(source, tmp_path):
    file, copy = str(tmp_path / "near.jsonl"), books.create(tmp_path / "copy", {})
    assert (
        main(["export", "place:geo_distance(35, 139, 500km)", "--index-dir", source, "-o", file])
        == 0
    )
    assert main(["load", file, "--index-dir", copy]) == 0
    assert contents(copy) == [each for each in contents(source) if each[0] == "rust"]


def test_a_spreadsheet_runs_no_cell(source, capsys):
    query = ['tag:("=1+1" " +1" "a;=b") year:-5', "--fields", "tag,year", "--sort", "tag"]
    assert main(["export", *query, "--index-dir", source, "--format", "csv"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "id,tag,year",
        "' +1,' +1,",
        "'=1+1,'=1+1,",
        "rust,New York,-5",
        '"a;=b","a;=b",',
    ]


def test_a_field_named_id_and_one_that_is_not_stored(tmp_path, capsys):
    schema = Schema({"fields": {"id": {"Integer": {}}, "secret": {"Text": {"stored": False}}}})
    with connect(tmp_path / "index") as index:
        index.create_index(schema)
        index.put_document("a", {"id": 7, "secret": "x"})
    assert main(["export", "--index-dir", str(tmp_path / "index"), "--format", "csv"]) == 0
    assert capsys.readouterr() == ("_id,id\na,7\n", "Not stored, and so not exported: `secret`.\n")


def test_every_match_is_written_past_the_paging_limit(tmp_path, capsys):
    path = books.create(tmp_path / "index", {str(n): {"year": n} for n in range(10_050)})
    assert main(["export", "-year:0", "--index-dir", path]) == 0
    ids = [json.loads(line)["id"] for line in capsys.readouterr().out.splitlines()]
    assert sorted(map(int, ids)) == list(range(1, 10_050))


def test_a_failure_leaves_the_old_file(source, tmp_path, capsys):
    file = tmp_path / "out.jsonl"
    file.write_text("old")
    assert main(["export", "titel:a", "--index-dir", source, "--output", str(file)]) == 1
    with pytest.raises(KeyboardInterrupt), replacing(file) as draft:
        draft.write(b"half")
        raise KeyboardInterrupt
    assert (file.read_text(), os.listdir(tmp_path)) == ("old", ["out.jsonl"])
    assert main(["export", "--index-dir", source, "--output", str(tmp_path / "no/such")]) == 2
    assert "Cannot write" in capsys.readouterr().err


def test_a_replaced_file_keeps_its_mode_and_a_link_stays_one(source, tmp_path):
    file, link = tmp_path / "private.jsonl", tmp_path / "link.jsonl"
    file.touch(0o600)
    link.symlink_to(file)
    assert main(["export", "handbook", "--index-dir", source, "--output", str(link)]) == 0
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    assert json.loads(file.read_text())["id"] == "rust"


def test_the_extension_chooses_the_format(source, tmp_path, capsys):
    def write(name, *options):
        return main(["export", "--index-dir", source, "-o", str(tmp_path / name), *options])

    assert (write("o.xml"), write("o.xlsx"), os.listdir(tmp_path)) == (2, 2, [])
    assert "`.xml` file. End its name with one of .jsonl" in capsys.readouterr().err
    assert write("o.geojson", "--fields", "title") == 2
    assert write("o.csv", "--format", "excel-csv") == write("o.geojson") == 0
    assert (tmp_path / "o.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    features = json.loads((tmp_path / "o.geojson").read_bytes())["features"]
    lat, lon = dict(dict(contents(source))["rust"])["place"].values()
    assert next(f for f in features if f["id"] == "rust")["geometry"]["coordinates"] == [lon, lat]
    copy = books.create(tmp_path / "copy", {})
    assert main(["load", str(tmp_path / "o.csv"), "--index-dir", copy]) == 0
    assert contents(copy) == contents(source)


def test_parquet_has_typed_columns_even_without_hits(source, tmp_path):
    file = str(tmp_path / "none.parquet")
    assert main(["export", "year:12345", "--index-dir", source, "-o", file]) == 0
    frame = pl.read_parquet(file)
    assert (frame.height, frame["year"].dtype) == (0, pl.Int64)
    assert frame["created"].dtype == pl.Datetime("us", "UTC")


def test_a_table_on_an_output_that_is_not_utf8(source, monkeypatch):
    monkeypatch.setattr("sys.stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["search", "東京", "--index-dir", source]) == 0
    assert rb"\u6771\u4eac" in output.buffer.getvalue()


@pytest.mark.parametrize("kind", ["embedded", "server"])
def test_several_values_load_back(index, tmp_path):
    fields = {"n": {"Integer": {"multi_valued": True}}, "t": {"Text": {"analyzer": "list"}}}
    index.create_index({"fields": fields})
    index.put_documents({"a": {"n": [1, 2], "t": ["x, y", "[1]"]}, "b": {"n": 3}, "c": {"t": "NA"}})
    index.commit()
    before = [index.get_documents(id) for id in "abc"]
    for name in ("all.parquet", "all.tsv", "all.json"):
        export(index, Request("*"), str(tmp_path / name), None)
        assert load_file(index, tmp_path / name).stored == 3
        assert [index.get_documents(id) for id in "abc"] == before
