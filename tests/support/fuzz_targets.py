"""What tests/fuzz.py feeds. A target passes if it raises nothing but our own errors."""

import gzip
import io
import json
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl
import xlsxwriter

from laurus_dsl import connect
from laurus_dsl.compiler import Compiler
from laurus_dsl.editor.completion import complete
from laurus_dsl.editor.highlighting import highlight
from laurus_dsl.errors import LaurusError
from laurus_dsl.index.explain import explain
from laurus_dsl.lint.linter import Linter
from laurus_dsl.loading.load import check_stream, load_file
from laurus_dsl.loading.options import LoadOptions
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.validation import validate_schema
from laurus_dsl.syntax.printer import format_query

from .generated import SCHEMA as GENERATED
from .query_files import split_queries

_LISTS = {
    "tags": {"Text": {"analyzer": "keywords"}},
    "notes": {"Text": {"analyzer": "list:en"}},
    "sizes": {"Integer": {"multi_valued": True}},
}
FIELDS = {**GENERATED, "fields": GENERATED["fields"] | _LISTS}
SCHEMA = Schema(FIELDS)
COMPILER = Compiler(SCHEMA)
LINTERS = [Linter(SCHEMA, raw=True), Linter(SCHEMA), Linter(None)]
PARAMS = {"s": "x y", "n": 3, "l": [1.0, 2.0], "p": {"lat": 1, "lon": 2}, "b": True, "h": 10**5000}


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: list[bytes]

    def survive(self, data):
        with suppress(LaurusError):
            self.run(data)


TARGETS: dict[str, Target] = {}


def target(*seeds):
    def register(run):
        data = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        TARGETS[run.__name__] = Target(run, data)
        return run

    return register


_QUERIES = (
    'title:(ru* OR "a b"~2)^3 AND NOT tag IN (x, $s) +level:[1 TO *} body:/a[b-d]{2}/ x~1',
    "created:>now-1M/d (x y z)~2 all($s) typeahead(ab) tag:[a TO m] _exists_:price open:$b",
    "place:geo_distance(1, 2, 3km) position:geo3d_nearest(wgs84(1, 2), $n) ag:[1, 2]",
    "x | stats count as n, percentile(price, 95) by bucket(created, 1h, UTC) | where n:>5",
    "x | collapse tag 2 | sort -level, _score | highlight title | fields -ag | limit $n",
    "* | top tag, open 3",
)


@target(*_QUERIES)
def query(data):
    text = data.decode(errors="surrogateescape")
    highlight(text, SCHEMA)
    complete(text, len(text), SCHEMA)
    compiled = COMPILER.compile(text, PARAMS)
    explain(compiled)
    with suppress(LaurusError):
        compiled.request.SerializeToString()


@target(*_QUERIES, "# laurus-dsl: ignore[regex-like]\na.+\n  AND b\n\nc")
def query_file(data):
    for passage in split_queries(data.decode(errors="replace")):
        for linter in LINTERS:
            linter.check_query(passage.query)
        with suppress(LaurusError):
            tidy = format_query(passage.query)
            assert format_query(tidy) == tidy


_COLUMNS = [*FIELDS["fields"], "_id", "_score", "_distance", "count", "value", "field", "x", "$s"]
_NUMBERS = ["1", "2", "0", "100", "0.5", "1e-9", "1e18", "2147483647", "$n", "$l", "$h", "-1"]
#: Each choice is one byte, and a name in braces is a further choice.
_CHOICES = {
    "query": [
        *(
            "*",
            "rust",
            "ru*",
            "level:>1",
            "nothing",
            "ag:[1, 2] | limit {n}",
            "rust ag:[1, 2] | limit 3",
        ),
        *("place:geo_distance(1, 2, 9000km)", "position:geo3d_nearest(1, 2, 3, 2)"),
    ],
    "stage": [
        *("stats {aggregate}", "stats {aggregate}, {aggregate} by {key}", "where {test}"),
        *("stats {aggregate} as {c} by {key} as {c}", "stats count by {key}, {key}"),
        *("top {c}", "top {c}, {c} {n}", "sort {c}", "sort -{c}, {c}", "limit {n}"),
        *("fields {c}, {c}", "fields -{c}", "collapse {c}", "collapse {c} {n}"),
        *("highlight", "highlight {c}"),
    ],
    "aggregate": [
        *(f"{name}({{c}}) as x" for name in ("sum", "avg", "min")),
        *(f"{name}({{c}})" for name in ("count", "distinct", "sum", "max", "median")),
        *("count", "percentile({c}, {n})"),
    ],
    "key": ["{c}", "bucket({c}, {n})", "bucket(created, {span})", "bucket({c}, {span}, {zone})"],
    "test": [
        *("{c}:>{n}", "{c}:{n}", "{c}:*", "NOT {test}", "{test} AND {test}", "{c}:ru*", "rust"),
        *('{c}:"a b"', "{c}:[{n} TO {n}]", "{c}:true", "{c}:<now", "{c}:/r.*/", "{c}:rusk~1"),
        *("{c}:geo_bbox(0, 0, 9, 9)", "({c}:{n} {c}:* x)~2", "{c} IN ({n}, {n})"),
    ],
    "span": ["1s", "15m", "1d", "2w", "1M", "9999y", "9999M"],
    "zone": ["UTC", "Asia/Tokyo", "America/Sao_Paulo", "Asia", "$s"],
    "c": _COLUMNS,
    "n": _NUMBERS,
}


def pipeline_text(data):
    """Random bytes seldom get past the parser, so these choose among well-formed stages."""
    choices = list(data[:40])

    class Chooser(dict):
        def __missing__(self, name):
            options = _CHOICES[name]
            return options[(choices.pop(0) if choices else 0) % len(options)].format_map(self)

    parts = [Chooser()["query"]]
    while choices:
        parts.append(Chooser()["stage"])
    return " | ".join(parts)


@cache
def small_index():
    """With extreme and missing values. The folder lasts as long as the cache holds it."""
    folder = tempfile.TemporaryDirectory()
    index = connect(folder.name)
    index.create_index(FIELDS)
    extremes = [
        (2**63 - 1, 1e308, "9999-12-31T23:59:59Z"),
        (2**63 - 1, 1e308, "2018-11-04T03:00:00Z"),
        (-(2**63), -1e308, "0001-01-01"),
        (0, 0.1, "2024-03-05"),
    ]
    for n, (big, price, created) in enumerate(extremes):
        values = {"title": "rust a b", "tag": "ab"[n % 2], "level": n, "open": n > 1, "big": big}
        points = {"place": {"lat": n, "lon": 2}, "position": {"x": n, "y": 2, "z": 3}, "ag": [1, n]}
        values |= {"tags": ["a", "b"][:n], "notes": ["rusts", "a b"][n:], "sizes": [big, n][:n]}
        index.put_document(f"d{n}", {**values, **points, "price": price, "created": created})
    index.put_document("sparse", {"body": "rust"})
    index.commit()
    return index, folder


@target(bytes([0, 4, 0, 3, 2, 1]), bytes([1, 8, 4, 3, 14]), bytes([7, 5, 3]))
def pipeline(data):
    text = pipeline_text(data)
    query_file(text.encode())
    query(text.encode())
    table = small_index()[0].query(text, params=PARAMS)
    assert all(list(row) == list(table.columns) for row in table.rows), text
    table.to_polars()


@target(SCHEMA.to_toml(), json.dumps(FIELDS), '[fields.a.Text]\nanalyzer = "list:en"')
def schema(data):
    text = data.decode(errors="replace")
    read = Schema.from_json(text) if text.startswith("{") else Schema.from_toml(text)
    with suppress(LaurusError):
        Compiler(read).compile('x "y z" w* 1')
    validate_schema(read)
    assert Schema.from_toml(read.to_toml()).fields.keys() == read.fields.keys()


def _check(data, name):
    """The last of these options is the likeliest to pass, and its error is the one raised."""
    for options in (LoadOptions(schema=SCHEMA), LoadOptions(new_ids=True, skip_bad_rows=True)):
        with suppress(LaurusError):
            check_stream(io.BytesIO(data), name, options).summary()
    check_stream(io.BytesIO(data), name, LoadOptions()).summary()


_CSV = 'id,Title,price,created,lat,lon\na,"x, y",1.5,2024-03-05,1,2\nb,z,NA,2024-03-06 10:00,3,4\n'
_SHAPES = [("Point", [1, 2, 3]), ("Polygon", [[[0, 0], [1, 0], [1, 1], [0, 0]]])]
_FEATURES = [
    {"type": "Feature", "id": kind, "properties": {"a": 1}}
    | {"geometry": {"type": kind, "coordinates": coordinates}}
    for kind, coordinates in _SHAPES
]


@target(
    _CSV,
    "Stock\n\nid;price;day\n1;1.234,5;31/12/2024\n2;2,5;01/02/2024\n",
    'id\ttitle\n1\t"a" b\n',
    '{"id": 1, "a": {"b": [1, 2]}, "tag": "x", "ag": [1, 2], "place": {"lat": 1, "lon": 2}}\n',
    '[{"id": "a", "fields": {"tags": ["x", "y"], "created": "2024-03-05T10:00:00+09:00"}}]',
    json.dumps({"type": "FeatureCollection", "features": _FEATURES}),
)
def documents(data):
    _check(data, "data")


@target(gzip.compress(_CSV.encode()))
def compressed(data):
    _check(data, "data.csv.gz")


def _parquet_file():
    row = {"id": "a", "n": 1, "day": date(2024, 3, 5), "at": datetime(2024, 3, 5), "l": [1.5]}
    row |= {"s": {"x": "y"}, "d": Decimal("1.5"), "t": timedelta(1), "b": b"x"}
    pl.DataFrame([row]).write_parquet(file := io.BytesIO(), compression="uncompressed")
    return file.getvalue()


@target(_parquet_file())
def parquet(data):
    _check(data, "data.parquet")


def _workbook_file():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "price", "created", "open", "level"])
        sheet.write_row(1, 0, [1, 1.5, date(2024, 3, 5), True, "=1+1"])
    return file.getvalue()


_WORKBOOK, _SHEET = _workbook_file(), "xl/worksheets/sheet1.xml"


@target(_WORKBOOK)
def workbook(data):
    _check(data, "data.xlsx")


@target(zipfile.ZipFile(io.BytesIO(_WORKBOOK)).read(_SHEET))
def sheet(data):
    """Inside a sound archive, whose checksums would stop nearly any other change."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(_WORKBOOK)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, data if name == _SHEET else old.read(name))
    workbook(file.getvalue())


@target("---\ntitle: A\n---\n# One\n\nText.\n\n```py\nx\n```\n\nTwo\n---\n- a\n> b\n" + "w " * 900)
def note(data):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as empty:
        for name in ("a.md", "b.txt"):
            Path(folder, name).write_bytes(data)
        with connect(empty) as index:
            load_file(index, folder, LoadOptions(dry_run=True)).summary()
