"""Which rows of a frame a query matches."""

from collections.abc import Callable
from functools import reduce
from operator import and_, ge, le

import numpy as np
import polars as pl
from numpy.typing import NDArray

from laurus_dsl.execute.frames import comparable, key_for
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import value_test

type Mask = NDArray[np.bool_]

_LONG = 2**63 - 1


def has_column_test(leaf: q.Node) -> bool:
    """A column does not hold the coordinates of points."""
    return not isinstance(leaf, q.Within | q.Box | q.Nearest | q.Similar)


def query_mask(node: q.Node, size: int, leaf_mask: Callable[[q.Leaf], Mask]) -> Mask:
    if isinstance(node, q.Leaf):
        return leaf_mask(node)

    def mask(child: q.Node) -> Mask:
        return query_mask(child, size, leaf_mask)

    if isinstance(node, q.Boost):
        return mask(node.node)
    if isinstance(node, q.AtLeast):
        return sum(map(mask, node.should), np.zeros(size, np.int32)) >= node.count
    if not isinstance(node, q.Bool):
        return np.full(size, isinstance(node, q.Everything))
    if node.must:
        found = reduce(np.logical_and, map(mask, node.must))
    elif node.should:
        found = reduce(np.logical_or, map(mask, node.should))
    else:
        found = np.ones(size, np.bool_)
    for child in node.must_not:
        found = found & ~mask(child)
    return found


def column_mask(frame: pl.DataFrame, leaf: q.Leaf) -> Mask:
    series = frame.get_column(key_for(leaf.field))
    if not leaf.field.multi_valued:
        return _item_mask(series, leaf)
    items = series.explode(empty_as_null=False, keep_nulls=False)
    owners = np.repeat(np.arange(len(series)), series.list.len().fill_null(0).to_numpy())
    found = np.zeros(len(series), np.bool_)
    found[owners[_item_mask(items, leaf)]] = True
    return found


def _item_mask(series: pl.Series, leaf: q.Leaf) -> Mask:
    if isinstance(leaf, q.Range):
        found = _in_range(series, leaf)
    elif isinstance(leaf, q.Exists):
        found = series != "" if leaf.field.kind == FieldType.TEXT else series.is_not_null()
    else:
        found = series.is_in(list(filter(value_test(leaf), series.drop_nulls().unique().to_list())))
    return found.fill_null(False).to_numpy() if isinstance(found, pl.Series) else found


def _in_range(series: pl.Series, leaf: q.Range) -> pl.Series | Mask:
    low, high = leaf.low, leaf.high
    if leaf.field.kind == FieldType.DATETIME:  # From nanoseconds to the column's microseconds.
        series = series.to_physical()
        low = low and max(-_LONG, min(_LONG, -(-low // 1000)))
        high = high and max(-_LONG, min(_LONG, high // 1000))
    values = comparable(series)
    tests = [test(values, bound) for test, bound in ((ge, low), (le, high)) if bound is not None]
    return reduce(and_, tests) if tests else series.is_not_null()
