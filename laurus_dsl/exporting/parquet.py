"""Write hits as Parquet, with a typed column for each field."""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from laurus_dsl.display.hits import hit_table
from laurus_dsl.index.results import Hit
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType

_BATCH_ROWS = 2000
_GROUP_ROWS = 10_000
_MOMENT = pl.Datetime("us", "UTC")
_TYPES: dict[FieldType, Any] = {
    FieldType.INTEGER: pl.Int64,
    FieldType.FLOAT: pl.Float64,
    FieldType.BOOLEAN: pl.Boolean,
    FieldType.GEO: pl.Struct(dict.fromkeys(("lat", "lon"), pl.Float64)),
    FieldType.GEO3D: pl.Struct(dict.fromkeys("xyz", pl.Float64)),
    FieldType.BYTES: pl.Binary,
    FieldType.MULTI_VECTOR: pl.List(pl.List(pl.Float32)),
}


def write_parquet(
    hits: Iterable[Hit], schema: Schema, names: Sequence[str], file: BinaryIO
) -> None:
    """Batches wait in temporary files, from which Polars streams them into one."""
    header, rows = hit_table(hits, names)
    fields = [schema.queryable[name] for name in ("_id", *names)]
    with tempfile.TemporaryDirectory() as folder:
        parts: list[Path] = []
        # The empty batch gives an export without hits its columns.
        for batch in chain(batched(rows, _BATCH_ROWS, strict=False), [()]):
            columns = zip(*batch, strict=True) if batch else [()] * len(fields)
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            series = map(_column, header, fields, columns, strict=True)
            pl.DataFrame(list(series)).write_parquet(parts[-1], compression="uncompressed")
        pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=_GROUP_ROWS)


def _column(name: str, field: Field, values: Sequence[Any]) -> pl.Series:
    dtype = pl.List(pl.Float32) if field.is_vector else _TYPES.get(field.kind, pl.String)
    is_date = field.kind == FieldType.DATETIME
    if not field.multi_valued:
        series = pl.Series(name, list(values), dtype)
        return series.str.to_datetime("%+", time_unit="us").cast(_MOMENT) if is_date else series
    lists = [value if value is None or type(value) is list else [value] for value in values]
    series = pl.Series(name, lists, pl.List(dtype))
    if is_date:
        return series.list.eval(pl.element().str.to_datetime("%+", time_unit="us").cast(_MOMENT))
    return series
