"""That the fuzz targets run, and the inputs with which they once found a fault."""

import io
import tracemalloc

import polars as pl
import pytest

from laurus_dsl import DocumentError, QueryError
from support import fuzz_targets as fuzz
from support.fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_every_seed_is_valid(name):
    for seed in TARGETS[name].seeds:
        TARGETS[name].run(seed)  # A refused seed would leave the fuzzer at the first check.


def test_a_huge_limit_takes_no_memory():
    index, _ = fuzz.small_index()
    tracemalloc.start()
    try:
        rows = index.query("rust | sort -level, _score | limit 100000000").rows
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [row["level"] for row in rows] == [3, 2, 1, 0, None]
    assert peak < 100_000_000


@pytest.mark.parametrize(
    "text",
    [
        "* | stats percentile(price, $h)",
        "* | stats count by bucket(price, $h)",
        "* | stats count by bucket(created, 1d, $h)",
        "* | top $h",
        "_exists_:$h",
    ],
)
def test_a_number_too_long_to_print(text):
    with pytest.raises(QueryError):
        fuzz.COMPILER.compile(text, fuzz.PARAMS)


def test_a_workbook_whose_archive_is_of_an_unknown_version():
    data = bytearray(TARGETS["workbook"].seeds[0])
    data[data.index(b"PK\x01\x02") + 6] = 91
    with pytest.raises(DocumentError, match="damaged workbook"):
        fuzz.workbook(bytes(data))


def parquet_of(column):
    pl.DataFrame({"id": ["a"], "x": column}).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (2**31 - 1, pl.Date),
        (2**63 - 1, pl.Datetime("us")),
        (-(2**62), pl.Datetime("us", "UTC")),
        (253_402_300_799_000, pl.Datetime("ms", "Asia/Tokyo")),
        (2**62, pl.Duration("ms")),
        ([2**31 - 1], pl.List(pl.Date)),
        ({"day": 2**31 - 1}, pl.Struct({"day": pl.Date})),
    ],
)
def test_a_time_that_python_cannot_hold(value, dtype, capfd):
    with pytest.raises(DocumentError, match="`x` has a time outside years 1 to 9999"):
        fuzz.parquet(parquet_of(pl.Series([value]).cast(dtype)))
    assert capfd.readouterr().err == ""


def test_a_parquet_row_has_the_limit_of_any_other():
    with pytest.raises(DocumentError, match="row 1: a row may have at most"):
        fuzz.parquet(parquet_of(["x" * 17_000_000]))
