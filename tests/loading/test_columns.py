"""Types, conventions, names, points and ids."""

import json
from itertools import product

import pytest

from laurus_dsl.errors import DocumentError, SchemaError, UsageError
from laurus_dsl.geodesy import ecef_to_wgs84
from laurus_dsl.loading.validating import valid_documents
from laurus_dsl.schema.documents import validate_document
from laurus_dsl.schema.model import Schema

KEYWORD = {"Text": {"analyzer": "keyword"}}
MARCH_5, MARCH_25 = "2024-03-05T00:00:00+00:00", "2024-03-25T00:00:00+00:00"


def column(*cells, name="v", separator=","):
    rows = (f'{n}{separator}"{cell.replace(chr(34), chr(34) * 2)}"' for n, cell in enumerate(cells))
    return "\n".join([f"id{separator}{name}", *rows])


@pytest.mark.parametrize(
    ("cells", "label", "values"),
    [
        (["1", "-20", ""], "Integer", [1, -20, None]),
        (["1", "2.5", "1e3"], "Float", [1, 2.5, 1000]),
        (["1", "NA", "n/a"], "Integer", [1, None, None]),
        (["JP", "NA", "NO"], "keyword", None),
        (["NA"], "keyword", None),
        (["02134", "10115"], "keyword", None),
        (["+4930123456", "+8131234567"], "keyword", None),
        (["192.168.100.200"], "keyword", None),
        (["9007199254740993", "1"], "Integer", [9007199254740993, 1]),
        (["9007199254740993", "1.5"], "keyword", None),
        (["9223372036854775808"], "keyword", None),
        (["1,234,567", "1,200"], "Integer", [1234567, 1200]),
        (["12,5", "1.200"], "Float", [12.5, 1200]),
        (["1.234", "2.345"], "Float", [1.234, 2.345]),
        (["−１２", "3"], "Integer", [-12, 3]),
        (["5²", "3"], "keyword", None),
        (["1,5", "2.5"], "keyword", None),
        (["TRUE", "false"], "Boolean", [True, False]),
        (["2024-03-05", "2024/3/25"], "DateTime", [MARCH_5, MARCH_25]),
        (["05/03/2024", "25.03.2024"], "DateTime", [MARCH_5, MARCH_25]),
        (["3/5/2024", "3/25/2024 12:00 AM"], "DateTime", [MARCH_5, MARCH_25]),
        (["5 Mar 2024", "March 25, 2024"], "DateTime", [MARCH_5, MARCH_25]),
        (["2024-03-05T09:00:00+09:00"], "DateTime", [MARCH_5]),
        (["2024-03-05", "2024-02-30"], "keyword", None),
        (["A quiet place", "Loud music"], "Text", None),
        (["Alice", "Bob"], "Text", None),
        (["in stock", "sold out"] * 5, "keyword", None),
        (["[citation needed]", "[sic] again"], "Text", None),
        (['{"lat": 1, "lon": 2}'], "Geo", [{"lat": 1, "lon": 2}]),
        (['{"x": 1, "y": 2, "z": 3}'], "Geo3d", [{"x": 1, "y": 2, "z": 3}]),
        (["[0.5, 1, 0, 0, 0]"], "Flat(5)", [[0.5, 1, 0, 0, 0]]),
    ],
)
def test_inferred_type_keeps_every_value(load, cells, label, values):
    load(column(*cells))
    assert load.types == {"v": label}
    assert [load[str(n)].get("v") for n in range(len(cells))] == (values or cells)


def test_a_late_row_decides_the_type_and_is_named(load):
    report = load(column(*map(str, range(2500)), "about 12"), dry_run=True)
    assert report.schema.fields["v"].label == "keyword"
    assert "`about 12` on line 2502 cannot be read as a number" in report.summary()
    report = load(column(*map(str, range(2500)), "0.5"), dry_run=True)
    assert report.schema.fields["v"].label == "Float"
    assert not load.index.exists


def test_json_strings_stay_text(load):
    report = load('{"id": 1, "n": "12", "mixed": 1, "big": 1e2}\n{"id": 2, "mixed": "x1"}')
    assert load["1"] == {"n": "12", "mixed": "1", "big": 100.0}
    assert "`n` is stored as text, because its numbers are in quotes" in report.summary()


@pytest.mark.parametrize(
    ("data", "message", "option", "value"),
    [
        (column("1,234"), r"1234 \(--decimal point\) or 1.234", {"decimal": "comma"}, 1.234),
        (column("1.234", separator=";"), "line 2: `1.234`", {"decimal": "comma"}, 1234),
        ("id\tv\n0\t1.234", "line 2: `1.234`", {"decimal": "point"}, 1.234),
        (column("05/03/2024"), r"2024-03-05 \(--dates dmy\)", {"dates": "dmy"}, MARCH_5),
        (column("03/05/2024"), "2024-03-05 .--dates mdy", {"dates": "mdy"}, MARCH_5),
    ],
)
def test_ambiguity_is_never_guessed(load, data, message, option, value):
    with pytest.raises(DocumentError, match=message):
        load(data)
    load(data, **option)
    assert load["0"] == {"v": value}


def test_other_columns_settle_a_convention(load):
    load("id;a;b;c;d\n1;1.234;2,5;05/03/2024;25/03/2024\n")
    assert load["1"] == {"a": 1234, "b": 2.5, "c": MARCH_5, "d": MARCH_25}


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("Integer", "12.0", 12),
        ("Integer", "9.007199254740993e15", 9007199254740993),
        ("Integer", "007", 7),
        ("Boolean", "Yes", True),
        ("DateTime", "1709596800", MARCH_5),
        ("Geo", "35.5, 139.8", {"lat": 35.5, "lon": 139.8}),
        ("Bytes", "aGk=", b"hi"),
        (KEYWORD, "1.10", "1.10"),
    ],
)
def test_declared_types(load, kind, cell, value):
    load(column(cell), {"v": kind})
    assert load["0"] == {"v": value}


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("Integer", "3.14"),
        ("Integer", "1_000"),
        ("Float", "#DIV/0!"),
        ("Float", "1e999"),
        ("Float", "(12)"),
        ("Boolean", "maybe"),
        ("DateTime", "45356"),
        ("DateTime", "5/3/24"),
        ("Geo", "35,5"),
        ("Geo", "139.8, 35.5"),
        ({"Flat": {"dimension": 3}}, "[1, 2]"),
        ({"Flat": {"dimension": 3}}, "text with no embedder"),
    ],
)
def test_values_that_do_not_fit(load, kind, cell):
    with pytest.raises(DocumentError, match=r"(?s)line 2: .*`v`.*Nothing was stored"):
        load(column(cell), {"v": kind})
    assert not load.index.exists


def test_every_field_can_be_queried(load):
    load("id,Prix (été),2024,題,_x,\n1,1,2,3,4,\n")
    assert load["1"] == {"Prix (été)": 1, "2024": 2, "題": 3, "_x": 4}
    assert load.index.count(r"Prix\ (été):1 AND 2024:2 AND 題:3 AND _x:4") == 1


def test_columns_find_declared_fields(load):
    fields = {"createdAt": "Integer", "title": "Text"}
    load("ID,Created At,題,Junk\n1,5,x,y\n", fields, rename={"題": "title"}, skip=["junk"])
    assert load["1"] == {"createdAt": 5, "title": "x"}


def test_undeclared_columns_follow_the_policy(load):
    data = "id,title,titel\n1,x,5\n"
    with pytest.raises(DocumentError, match="strict and has no field for `titel`"):
        load(data, {"title": "Text"}, "Strict")
    assert "Left out `titel`" in load(data, {"title": "Text"}, "Ignore", dry_run=True).summary()
    load("id,title\n0,x\n", {"title": "Text"})
    load(data)
    assert (load["0"], load["1"]) == ({"title": "x"}, {"title": "x", "titel": 5})


def test_a_schema_must_agree_with_an_existing_index(load):
    load(column("1"), {"v": "Integer"})
    load(column("2"), {"v": "Integer"})
    with pytest.raises(SchemaError, match="differs from the given schema in `v`"):
        load(column("3"), {"v": "Float"})
    assert load["0"] == {"v": 2}


def test_points(load):
    data = "id,Lat,Lng,up\n1,35.5,139.8,10\n2,,,\n"
    assert load(data, dry_run=True).schema.fields["location"].kind == "Geo"
    assert "location" not in load(data, dry_run=True, skip=["location"]).schema.fields
    with pytest.raises(DocumentError, match="line 4: Half a point: `Lng`"):
        load(data + "3,1,,\n")
    with pytest.raises(UsageError, match=r"no column `upp`. Did you mean `up`"):
        load(data, points={"p": ["lat", "lng", "upp"]})
    load(data, {"p": "Geo3d"}, points={"p": ["lat", "lng", "up"]})
    assert load["1"].keys() == {"p"}
    assert ecef_to_wgs84(**load["1"]["p"]) == pytest.approx((35.5, 139.8, 10))
    assert load["2"] == {}


def test_choosing_ids(load):
    data = "Code,name\n007,Bond\n7,Seven\n"
    load(data, id="code")
    assert load["007"] == {"code": "007", "name": "Bond"}
    load(data, new_ids=True)
    load(data, new_ids=True)
    assert load.count == 6


def test_repeated_ids(load):
    ids = ["a", *range(1500), "a", "b", "a"]
    data = "\n".join(json.dumps({"id": id, "n": n}) for n, id in enumerate(ids))

    def chunks():
        return sorted(chunk["n"] for chunk in load.index.get_documents("a"))

    with pytest.raises(DocumentError, match="line 1502: The id `a` is also on line 1"):
        load(data)
    assert (load(data, duplicates="chunks").stored, chunks()) == (1504, [0, 1501, 1503])
    assert (load(data, duplicates="last").stored, chunks()) == (1502, [1503])
    assert (load(data, skip_bad_rows=True).stored, chunks()) == (1502, [0])


def test_skipped_rows_are_all_listed(load):
    cells = ["x" if 10 <= n < 30 or n == 35 else "1" for n in range(40)]
    report = load(column(*cells), {"v": "Integer"}, skip_bad_rows=True)
    assert (report.stored, load.count) == (19, 19)
    assert "line 12: `x` in `v` is not a number" in report.summary()
    assert "11 more bad rows, on lines 22-31, 37." in report.summary()


def test_a_column_is_validated_as_each_of_its_rows_would_be():
    kinds = ("Text", "Integer", "Float", "Boolean", "DateTime", "Geo", "Bytes")
    schema = Schema({"fields": {kind: {kind: {}} for kind in kinds}})
    dates = ["2024-03-05", "2024-02-30", "2024-03-05 23:01:02.5", "2024-03-05T01:02:03.1234567Z"]
    others = [None, "", "\ud800", 1, 2**63, 1.5, True, (1, 2), b"x", "2024-03-05T01:02:03+09:00"]
    for kind, value in product(kinds, dates + others):
        try:
            expected = [validate_document(schema, "a", {kind: value})]
        except DocumentError:
            expected = None
        assert valid_documents(schema, ["a"], {kind: [value]}) == expected
