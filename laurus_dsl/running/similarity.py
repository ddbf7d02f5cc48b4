"""The engine's similarity measures, worked out on stored vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from laurus_dsl.backends.base import Row
from laurus_dsl.lowering.search import QueryVector
from laurus_dsl.schema.model import Schema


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
    schema: Schema, vectors: Sequence[QueryVector], rows: Sequence[Row]
) -> list[tuple[float, float] | None]:
    """Each row's weighted sums of similarity and of closeness; None if it has no such vector."""
    totals = np.zeros((2, len(rows)))
    present = np.zeros(len(rows), dtype=bool)
    for vector in vectors:
        name = vector.field
        places = [place for place, row in enumerate(rows) if name in row.document]
        if places:
            stored = np.array([rows[place].document[name] for place in places], dtype=np.float64)
            metric = schema.fields[name].options["distance"]
            measured = _measure(metric, stored, np.array(vector.value, dtype=np.float64))
            totals[:, places] += vector.weight * np.array(measured)
            present[places] = True
    pairs = zip(*totals.tolist(), strict=True)
    return [pair if found else None for pair, found in zip(pairs, present.tolist(), strict=True)]
