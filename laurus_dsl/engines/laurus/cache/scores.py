"""Ranking from the columns, for a query whose clauses each score 1."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from laurus_dsl.engines.laurus.cache.columns import Columns
from laurus_dsl.execute.frames import FrameRows
from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.execute.stages import run_stage
from laurus_dsl.plan.steps import Sort
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.stages import SortKey

_BY_ID = [SortKey(ID_FIELD, False)]
_FIRST = 32


def ranked(columns: Columns, query: q.Node, rows: FrameRows) -> Iterator[Row]:
    """`rows`, which match `query`, by score and then by id."""
    if isinstance(query, q.Leaf):
        yield from _by_id(rows, 1.0)
        return
    scores = _scores(columns, query).astype(np.float32)
    scores = scores if rows.places is None else scores[rows.places.to_numpy()]
    for score in np.unique(scores)[::-1]:
        yield from _by_id(rows.where(scores == score), float(score))


def _by_id(rows: FrameRows, score: float) -> Iterator[Row]:
    """Most readers stop after one page, so only that is sorted at first."""
    for row in run_stage(rows, Sort(_BY_ID, _FIRST)):
        yield Scored(row.id, score, row.document)
    if len(rows) > _FIRST:
        for place, row in enumerate(run_stage(rows, Sort(_BY_ID))):
            if place >= _FIRST:
                yield Scored(row.id, score, row.document)


def _scores(columns: Columns, node: q.Node) -> NDArray[np.float64]:
    """Zero where `node` does not match."""
    if isinstance(node, q.Boost):
        return _scores(columns, node.node) * node.factor
    total = np.zeros(len(columns))
    if not isinstance(node, q.Bool):
        return total + columns.matches(node)
    for child in q.positive_children(node):
        total += _scores(columns, child)
    return total * columns.matches(node) if node.must or node.must_not else total
