"""The columns of points, for the geo clauses that the engine lacks."""

from collections.abc import Iterator, Sequence

import polars as pl

from laurus_dsl.execute.masks import Mask
from laurus_dsl.execute.rows import Row
from laurus_dsl.geodesy import altitude_of
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q


def point_columns(rows: Sequence[Row], field: Field) -> Iterator[pl.Series]:
    if field.kind not in (FieldType.GEO, FieldType.GEO3D) or field.multi_valued:
        return
    points = [row.document.get(field.name) for row in rows]
    if field.kind == FieldType.GEO3D:
        yield pl.Series(_key(field, "alt"), [at and altitude_of(at) for at in points], pl.Float64)
        return
    for place, axis in enumerate(("lat", "lon")):
        yield pl.Series(_key(field, axis), [at and at[place] for at in points], pl.Float64)


def place_mask(frame: pl.DataFrame, leaf: q.Polygon | q.Altitude) -> Mask:
    if isinstance(leaf, q.Altitude):
        altitudes = frame[_key(leaf.field, "alt")]
        return altitudes.is_between(leaf.low, leaf.high).fill_null(False).to_numpy()
    lats, lons = (frame[_key(leaf.field, axis)].to_numpy() for axis in ("lat", "lon"))
    return leaf.area.covers_each(lats, lons)


def _key(field: Field, axis: str) -> str:
    return f"\0{axis} {field.name}"
