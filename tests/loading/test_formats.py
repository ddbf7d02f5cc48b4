"""Files as people save them give the same documents, or a message that names the cause."""

import io
import json
import random
import tracemalloc

import pytest

from laurus_dsl.errors import DocumentError, LaurusError
from laurus_dsl.loading import LoadOptions, check_stream, json_rows
from laurus_dsl.loading.batches import LONGEST_ROW
from laurus_dsl.nesting import MAX_DEPTH

CLEAN = 'id,name,price\na,"Café, large",1234.5\nb,Green tea,2\n'
ROWS = {"a": {"name": "Café, large", "price": 1234.5}, "b": {"name": "Green tea", "price": 2.0}}
FLAT = [{"id": id, **fields} for id, fields in ROWS.items()]
HITS = [{"id": id, "score": 1.0, "document": fields} for id, fields in ROWS.items()]
DEEP = 9_000


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": "id\tname\tprice\na\tCafé, large\t1234.5\nb\tGreen tea\t2",
    "semicolons": "id;name;price\na;Café, large;1.234,5\nb;Green tea;2\n",
    "separator line": "sep=;\nid;name;price\na;Café, large;1\u00a0234,5\nb;Green tea;2\n",
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "header case and spaces": CLEAN.replace("id,name,price", "ID , Name,PRICE "),
    "spaces around cells": CLEAN.replace("b,Green tea,2", " b , Green tea , 2 "),
    "title": "Menu,,\n,,\n" + CLEAN,
    "notes": "Exported,2024-01-05\nBy,the till\n\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\nb", "\n\n  \n,,\nb") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("\nb", "\nid,name,price\nb"),
    "flat lines": "\n" + json_lines(FLAT) + " \n",
    "upstream's lines": json_lines({"id": id, "fields": row} for id, row in ROWS.items()),
    "lines of hits": json_lines(HITS),
    "search output": json.dumps({"results": HITS}, indent=2),
    "array": json.dumps(FLAT),
    "indented array": json.dumps(FLAT, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in FLAT),
}


@pytest.mark.parametrize("case", SAME)
def test_spellings_of_one_table(load, case):
    report = load(SAME[case])
    assert {id: load[id] for id in ROWS} == ROWS
    assert (report.stored, load.count, load.types) == (2, 2, {"name": "Text", "price": "Float"})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "has no rows"),
        ("id,name\n", "has no rows"),
        ("[]", "has no rows"),
        ("id,name\na,x\nb,y,z\n", r"line 3: The row has 3 cells.*double quotes"),
        ('id,name,n\na,"two\nlines",1\nb,y\n', "line 4: The row has 2 cells"),
        ("id,name\na,x,1\nb,y,2\nc,z,3\n", "line 2: The row has 3 cells"),
        ('id,name\na,x\nb,"open\nc,y\n', "line 3: a cell opens a double quote"),
        ("id,name,name\na,x,y\n", "names `name` more than once"),
        ("id,Name,name\na,x,y\n", "Both `Name` and `name`"),
        ("id,name,n\na,x,1\nTotal,,1\n", "line 3: This looks like a row of totals"),
        ("id,weight\n,kg\na,1\n", "line 2: The row has no `id`"),
        ("code,name\nJP,Japan\nID,Indonesia\nIN,India\n", "no `id` column.*`code`, `name`"),
        ("id,name\na,Café\n".encode("cp1252"), "not UTF-8 text.*--encoding"),
        ("id,name\na,b\n".encode("utf-16"), "not UTF-8 text"),
        ("```csv\nid\na\n```\n", "code fence"),
        ('{"id": "a"}\n{"id": "b",}\n', "line 2: Not valid JSON"),
        ('[{"id": "a"},\n{"id": "b"}', "line 2: the array needs"),
        ('[{"id": "a"},\n\n{"id": b}]', "line 3: Not valid JSON at `b"),
        ('[{"id": "a"}, {"n": 1}]', "line 1: Row 2: The row has no `id`"),
        ('{"id": "a"}\n7\n', "line 2: A row must be a JSON object"),
        ('{"id": 1.5}', "text or a whole number"),
        ('{"id": "a", "n": 1.5}\n{"id": "b", "n": NaN}', "line 2: .*`n`.*not a finite number"),
        ('{"id": "a", "t": "\\ud800"}', "lone surrogate"),
        ('{"id": "a", "x.y": 1, "x": {"y": 2}}', "gives `x.y` twice"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param('{"id":1,"n":' + "[" * DEEP + "]" * DEEP + "}", "too deeply", id="deep value"),
        pytest.param('{"id": ' + "9" * 5000 + "}", "too many digits", id="long number"),
        pytest.param("id," + ",".join(f"c{n}" for n in range(1000)), "1,000 columns", id="wide"),
    ],
)
def test_refusals_store_nothing(load, data, message):
    with pytest.raises(DocumentError, match=message):
        load(data)
    assert not load.index.exists


def test_a_deep_list_is_stored_whole(load):
    nested = "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1)
    load(f'{{"id": "a", "n": {nested}}}')
    assert load["a"] == {"n": nested}


@pytest.mark.parametrize("start", ["id,t\na,", '{"id": "a"}\n{"t": "', '[{"t": "'])
def test_a_row_past_the_limit(load, start):
    with pytest.raises(DocumentError, match="at most 16,777,216 characters"):
        load(start + "x" * (LONGEST_ROW + 1))


def test_another_encoding(load):
    load(CLEAN.encode("cp1252"), encoding="cp1252")
    assert load["a"] == ROWS["a"]


def test_quoted_spaces_and_guarded_formulas(load):
    load("id,t\na,\" x \"\nb,'=1+1\nc,''=1\nd,'tis\n'-e,x\n")
    assert [load[id]["t"] for id in ("a", "b", "c", "d", "-e")] == [
        " x ",
        "=1+1",
        "'=1",
        "'tis",
        "x",
    ]


@pytest.mark.parametrize(
    ("data", "document"),
    [
        ('id,t,u,n\na,"",,""\n', {"t": ""}),
        ('id;t;u;n\r\na; ""; ;\r\n', {"t": ""}),
        ('"id","t","u","n"\n"a","","",""\n', {}),
        ('"id","t","u","n"\n"a","","x",1\n', {"u": "x", "n": 1}),
        ('id,t,u,n\n"a","","x",""\n', {"u": "x"}),
    ],
)
def test_two_quotes_are_empty_text_unless_everything_is_quoted(load, data, document):
    load(data, {"t": "Text", "u": "Text", "n": "Integer"})
    assert load["a"] == document


def test_nested_objects_and_lists(load):
    row = {
        "id": 7,
        "by": {"name": "Ann", "age": 3},
        "tags": ["x y", ["é"]],
        "at": {"lat": 1, "lng": 2},
    }
    report = load(json.dumps(row))
    assert load["7"] == {
        "by.name": "Ann",
        "by.age": 3,
        "tags": '["x y", ["é"]]',
        "at": {"lat": 1, "lon": 2},
    }
    assert "lists or objects in `tags` as JSON text" in report.summary()


def test_a_wrapped_row_may_have_a_field_named_id(load):
    load('{"id": "a", "fields": {"id": 5}}')
    assert load["a"] == {"id": 5}


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_an_array_may_be_cut_anywhere(load, monkeypatch, chunk):
    monkeypatch.setattr(json_rows, "_CHUNK", chunk)
    rows = {str(n): {"t": 'é😀"\\' * n, "n": -1.5e20 * n, "ok": n > 4} for n in range(1, 12)}
    load("[\n" + json.dumps([{"id": id, **row} for id, row in rows.items()])[1:])
    assert {id: load[id] for id in rows} == rows


def test_a_huge_array_on_one_line_is_streamed():
    data = json.dumps([{"id": n, "text": f"{n} " * 4000} for n in range(2000)]).encode()
    tracemalloc.start()
    try:
        assert check_stream(io.BytesIO(data), "data").checked == 2000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 2
    finally:
        tracemalloc.stop()


def test_damaged_files_raise_only_our_errors():
    rng = random.Random(3)
    refused = 0
    for _ in range(600):
        data = bytearray(rng.choice(list(SAME.values())).encode())
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(b'",;\t\n\r[]{}:\\\0.-e9\xff ')
        try:
            assert check_stream(io.BytesIO(data), "data", LoadOptions(new_ids=True)).checked
        except LaurusError:
            refused += 1
    assert 0 < refused < 600
