"""Similarity measures, worked out on stored vectors."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.semantics import query as q

_BATCH = 1_000


def rescore(rows: Iterable[Row], vectors: Sequence[q.Similar], wanted: int) -> list[Row]:
    """The `wanted` rows whose stored vectors are the most similar."""
    best: list[tuple[tuple[float, float, str], Row]] = []
    for batch in batched(rows, _BATCH, strict=False):
        pairs = zip(similarities(vectors, batch), batch, strict=True)
        best += (((-pair[0], -pair[1], row.id), row) for pair, row in pairs if pair)
        best = nsmallest(wanted, best, key=lambda entry: entry[0])
    return [Scored(row.id, -order[0], row.document) for order, row in best]


def _measure(metric: str, stored: NDArray[Any], query: NDArray[Any]) -> tuple[Any, Any]:
    """Each stored vector's similarity, and its closeness, which never rounds or clamps to a tie."""
    if metric in ("Euclidean", "Manhattan"):
        distance = np.linalg.norm(stored - query, ord=2 if metric == "Euclidean" else 1, axis=1)
        return np.exp(-distance), -distance
    # Not `@`, whose rounding depends on the batch: equal vectors must get equal scores.
    closeness = (stored * query).sum(axis=1)
    if metric != "DotProduct":
        norms = np.linalg.norm(stored, axis=1) * np.linalg.norm(query)
        closeness = np.clip(closeness / np.where(norms == 0, np.inf, norms), -1, 1)
    if metric == "Angular":
        return 1 - np.arccos(closeness) / np.pi, closeness
    return np.maximum(closeness, 0), closeness


def similarities(
    vectors: Sequence[q.Similar], rows: Sequence[Row]
) -> list[tuple[float, float] | None]:
    """Each row's weighted sums of similarity and of closeness; None if it has no such vector."""
    totals = np.zeros((2, len(rows)))
    present = np.zeros(len(rows), dtype=bool)
    for vector in vectors:
        name = vector.field.name
        places = [place for place, row in enumerate(rows) if name in row.document]
        if places:
            stored = np.array([rows[place].document[name] for place in places], dtype=np.float64)
            metric = vector.field.options["distance"]
            measured = _measure(metric, stored, np.array(vector.source, dtype=np.float64))
            totals[:, places] += vector.weight * np.array(measured)
            present[places] = True
    pairs = zip(*totals.tolist(), strict=True)
    return [pair if found else None for pair, found in zip(pairs, present.tolist(), strict=True)]
