"""Several files at once, compressed files, Parquet, Excel, GeoJSON, and quotes in TSV."""

import gzip
import io
import json
import math
import tracemalloc
from compression import bz2, lzma, zstd
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from laurus_dsl import connect
from laurus_dsl.cli.main import main
from laurus_dsl.errors import DocumentError, UsageError
from laurus_dsl.loading import LoadOptions, check_stream, load_files

REPORTED = json.loads(Path(__file__).with_name("reported.json").read_bytes())
TABLE = b"id,n\na,1\n"


@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["kind"])
def test_reported_files(case, tmp_path):
    file, schema = tmp_path / case["file"]["name"], tmp_path / "schema.json"
    file.write_text(case["file"]["text"])
    options = case.get("load", [])
    if "schema" in case:
        schema.write_text(json.dumps(case["schema"]))
        options = [*options, "--schema", str(schema)]
    assert main(["load", str(file), "--index-dir", str(tmp_path / "index"), *options]) == 0
    with connect(tmp_path / "index") as index:
        ids = [hit.id for hit in index.search(case["query"]).hits]
    assert len(ids) == case["count"] if "count" in case else ids == case["hits"]


@pytest.fixture
def files(tmp_path):
    def write(**texts):
        paths = [tmp_path / name.replace("_", ".") for name in texts]
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_text(text)
        return paths

    return write


def test_files_share_a_schema_and_keep_their_own_conventions(load, files):
    paths = files(
        a_csv="ID,Price,Day,Code\na,2,25/03/2024,7\nb,3,05/03/2024,8\n",
        b_csv="id;price;day;junk\nc;1,5;03/25/2024;x\nd;2;03/05/2024;y\n",
        c_jsonl='{"id": "e", "Price": 4, "code": "X1"}',
        d_csv="id,price\n",
    )
    report = load_files(load.index, paths, LoadOptions(skip=["junk"]))
    assert load.types == {"price": "Float", "day": "DateTime", "code": "keyword"}
    assert [load[id]["price"] for id in "abcde"] == [2, 3, 1.5, 2, 4]
    assert load["b"]["day"] == load["d"]["day"] == "2024-03-05T00:00:00+00:00"
    assert "d.csv: It has no rows.\nStored 5 documents from 4 files" in report.summary()


def test_one_bad_file_stops_them_all(load, files):
    paths = files(a_csv="id,n\na,1\n", b_csv="id,n\nb,1\na,2\n")
    with pytest.raises(
        DocumentError, match=r"b.csv, line 3: The id `a` is also on line 2 of .*a.c"
    ):
        load_files(load.index, paths)
    assert not load.index.exists


@pytest.mark.parametrize(
    ("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)]
)
def test_compressed_files(load, extension, module):
    packed, name = module.compress(TABLE), f"t.csv.{extension}"
    with pytest.raises(DocumentError, match=f"is compressed with .*--format csv.{extension}"):
        load(packed, name="t.csv")
    for damaged in (packed[:-6], TABLE):
        with pytest.raises(DocumentError, match="damaged, cut short or not a"):
            load(damaged, name=name)
    with pytest.raises(DocumentError, match="unpacks to more than 1 MB"):
        load(module.compress(b"\n" * 1_000_001), name=name, max_unpacked=1)
    assert load(packed, format=f"csv.{extension}", dry_run=True).checked == 1
    load(packed, name=name)
    assert load["a"] == {"n": 1}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_the_advice_for_a_wide_encoding_works(load, encoding):
    data = TABLE.decode().encode(encoding)
    with pytest.raises(DocumentError, match=rf"Pass --encoding {encoding}\."):
        load(data)
    assert load(data, encoding=encoding, dry_run=True).checked == 1


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return file.getvalue()


def test_excel(load):
    rows = [
        ["Stock list"],
        [],
        ["ID", "Name", "Zip", "Price", "Left", "Added", "Sold"],
        [1, " Café ", "007", 1.234, 0, date(2024, 3, 5), False],
        [2, "'=x", "010", 2, "NA", datetime(2024, 3, 5, 12, 30), True],
    ]
    data = workbook(Totals=[*rows, ["Total", None, None, 3.234]], Stock=rows)
    with pytest.raises(DocumentError, match="row 7: This looks like a row of totals"):
        load(data, name="t.xlsx")
    with pytest.raises(UsageError, match=r"no sheet `x`. It has `Totals`.*`Stock`"):
        load(data, name="t.xlsx", sheet="x")
    with pytest.raises(DocumentError, match="is an Excel workbook"):
        load(data, name="t.csv")
    with pytest.raises(DocumentError, match="not a workbook"):
        load(TABLE, name="t.xlsx")
    with pytest.raises(DocumentError, match="unpacks to more than 0 MB"):
        load(data, name="t.xlsx", max_unpacked=0)
    assert "No field" not in load(data, name="t.xlsx", sheet="stock").summary()
    day = "2024-03-05T00:00:00+00:00"
    first = {"name": "Café", "zip": "007", "price": 1.234, "left": 0, "added": day, "sold": False}
    assert load["1"] == first
    assert (load["2"]["name"], load["2"]["added"]) == ("'=x", "2024-03-05T12:30:00+00:00")


def test_a_sheet_without_a_header_and_with_an_error(load):
    data = workbook(Sheet=[["a", 1], ["b", 2]])
    load(data, name="t.xlsx", columns=["id", "n"])
    assert (load["a"], load["b"]) == ({"n": 1}, {"n": 2})
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "n"])
        sheet.write(1, 0, "c")
        sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!")
    with pytest.raises(DocumentError, match="row 2: `#DIV/0!` in `n` is not a number"):
        load(file.getvalue(), name="t.xlsx")


def test_parquet(load):
    frame = pl.DataFrame(
        {
            "id": [1, 2],
            "ratio": pl.Series([0.1, math.nan], dtype=pl.Float32),
            "price": [Decimal("1.25"), None],
            "day": [date(2024, 3, 5), None],
            "by": [{"name": "Ann", "age": 3}, None],
            "at": [{"lat": 1.5, "lon": 2.5}, None],
            "raw": [b"\xff", None],
            "vector": [[0.5, 0.25], None],
        }
    )
    frame.write_parquet(file := io.BytesIO())
    with pytest.raises(DocumentError, match="damaged or not a Parquet file"):
        load(file.getvalue()[:-20], name="t.parquet")
    with pytest.raises(DocumentError, match="is a Parquet file"):
        load(file.getvalue())
    load(gzip.compress(file.getvalue()), name="t.parquet.gz")
    assert load["2"] == {}
    assert load["1"] == {
        "ratio": 0.1,
        "price": 1.25,
        "day": "2024-03-05T00:00:00+00:00",
        "raw": b"\xff",
        "by.name": "Ann",
        "by.age": 3,
        "at": {"lat": 1.5, "lon": 2.5},
        "vector": [0.5, 0.25],
    }


def feature(id, geometry, **properties):
    return {"type": "Feature", "id": id, "geometry": geometry, "properties": properties}


def point(*coordinates):
    return {"type": "Point", "coordinates": coordinates}


@pytest.mark.parametrize("style", [{}, {"indent": 1}, {"indent": 1, "sort_keys": True}])
def test_a_feature_collection(load, style):
    line = {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}
    features = [feature(1, point(2.5, 48.5, 35), n=1), feature(2, line), feature(3, None, n=3)]
    collection = {"type": "FeatureCollection", "name": "x", "features": features}
    with pytest.raises(DocumentError, match="Save it in WGS 84"):
        load(json.dumps(collection | {"crs": {"properties": {"name": "EPSG:3857"}}}, **style))
    load(json.dumps(collection, **style), name="places.json")
    assert load["1"] == {"n": 1, "location": {"lat": 48.5, "lon": 2.5}, "altitude": 35}
    assert (json.loads(load["2"]["geometry"]), load["3"], load.count) == (line, {"n": 3}, 3)


def test_a_feature_fills_the_only_point_field(load):
    report = load(json.dumps(feature("a", point(2.5, 48.5, 35))), {"at": "Geo"})
    assert load["a"] == {"at": {"lat": 48.5, "lon": 2.5}}
    assert "Left out the altitude in `at`" in report.summary()


def test_a_row_with_a_list_named_features_stays_a_row(load):
    load(json.dumps({"id": "a", "features": [{"size": 1}]}, indent=1))
    assert load["a"] == {"features.size": [1]}


def test_a_collection_on_one_line_is_streamed():
    features = [feature(n, point(1, 2), text=f"{n} " * 4000) for n in range(1200)]
    data = json.dumps({"features": features, "type": "FeatureCollection"}).encode()
    tracemalloc.start()
    try:
        assert check_stream(io.BytesIO(data), "data").checked == 1200
        assert tracemalloc.get_traced_memory()[1] < len(data) * 0.7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("rows", "texts", "options"),
    [
        ('1\t"Heroes"\n2\t"Weird Al" Yankovic', ['"Heroes"', '"Weird Al" Yankovic'], {}),
        ('1\t"open\n2\tplain\n3\tsize 12"', ['"open', "plain", 'size 12"'], {}),
        ('1\t"say ""hi"""\n2\t"two\nlines"\n3\t"a\tb"', ['say "hi"', "two\nlines", "a\tb"], {}),
        ('1\t"Heroes"', ["Heroes"], {"quotes": "csv"}),
        ('1\t"say ""hi"""', ['"say ""hi"""'], {"quotes": "text"}),
    ],
)
def test_quotes_in_tsv(load, rows, texts, options):
    load(f"id\tt\n{rows}\n", {"t": "Text"}, **options)
    assert [load[str(n + 1)]["t"] for n in range(load.count)] == texts


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_without_a_header(load, separator):
    data = 'a,x y,1\nb,12" disc,2\n'.replace(",", separator)
    with pytest.raises(DocumentError, match="line 1: The row has 3 cells, but --columns has 2"):
        load(data, columns=["id", "t"])
    load(data, columns=["id", "t", "n"])
    assert (load["a"], load["b"]) == ({"t": "x y", "n": 1}, {"t": '12" disc', "n": 2})


def test_totals_are_told_by_their_sum(load):
    rows = "id;n\n" + "".join(f"d{n};1,5\n" for n in range(1200))
    with pytest.raises(DocumentError, match="line 1202: This looks like a row of totals"):
        load(rows + "Total;1.800,00 €\n")
    assert load(rows + "Total;1924\n", dry_run=True).checked == 1201


def test_a_column_renamed_to_id_is_the_id(load):
    load("code,name\n007,Bond\n", rename={"code": "id"})
    assert load["007"] == {"name": "Bond"}


def test_serial_dates_are_pointed_out(load):
    summary = load("id,added,salary\na,45376,45376\n").summary()
    assert "`added` is stored as numbers. If `45376` is a spreadsheet's serial date" in summary
    assert "`salary` is stored" not in summary


@pytest.mark.parametrize("indent", [None, 1])
def test_a_collection_holds_only_features(load, indent):
    features = [feature("a", None), {**feature("b", point(1, 2)), "type": "feature"}]
    with pytest.raises(DocumentError, match='A feature needs "type": "Feature"'):
        load(json.dumps({"type": "FeatureCollection", "features": features}, indent=indent))
