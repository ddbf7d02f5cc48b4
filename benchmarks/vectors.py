"""Top 10 of 20,000 Flat vectors of 384 dimensions, beside the engine's own request.

The engine's filtered hybrid search exists only in process; over gRPC the peer is unfiltered.
"""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import Figure, Vocabulary, race
from laurus_dsl import RRF, Index
from laurus_dsl.engines.laurus.lowering.search import QueryVector, Search
from laurus_dsl.engines.laurus.lowering.tree import Between, Token
from tests.support.servers import fresh_index, laurus_binary

SIZE, DIMENSION = 20_000, 384
SCHEMA = {
    "default_fields": ["body"],
    "fields": {"body": {"Text": {}}, "bucket": {"Integer": {}}, "v": {"Flat": {"dimension": 384}}},
}


def measure(index: Index, kind: str) -> list[Figure]:
    vocabulary, rng = Vocabulary(5_000), np.random.default_rng(1)
    index.create_index(SCHEMA)
    index.put_documents(
        (f"d{n}", {"body": vocabulary.text(5, 25), "bucket": n % 1000, "v": vector})
        for n, vector in enumerate(rng.normal(size=(SIZE, DIMENSION)))
    )
    index.commit()

    def engine(lexical: bool, near: bool, buckets: int | None) -> Callable[[Any], object]:
        """One request of limit 10, with nothing compiled, checked or finished."""
        restriction = Between("bucket", 0, buckets - 1) if buckets and kind == "embedded" else None

        def search(query: dict[str, Any]) -> object:
            vectors = [QueryVector("v", query["q"])] if near else []
            node = Token("body", query["w"]) if lexical else None
            request = Search(
                node, 10, 0, True, vectors, restriction, RRF() if node and near else None
            )
            return index.engine.backend.search(request, index.schema)

        return search

    cases = {
        "Lexical": ("$w", engine(True, False, None)),
        "Vector": ("v:$q", engine(False, True, None)),
        "Hybrid": ("$w v:$q", engine(True, True, None)),
        **{
            f"Hybrid, filter of {n / 10:g}%": (f"+bucket:<{n} $w v:$q", engine(True, True, n))
            for n in (1, 30, 500)
        },
    }
    figures = []
    for name, (text, peer) in cases.items():
        words = vocabulary.draw(420)
        queries = [{"w": word, "q": rng.normal(size=DIMENSION).tolist()} for word in words]
        # The engine caches what it has read, so each contender gets queries of its own.
        pairs = list(zip(queries[::2], queries[1::2], strict=True))
        ours, theirs = race(
            [
                lambda pair, text=text: index.search(text, params=pair[0]),
                lambda pair, peer=peer: peer(pair[1]),
            ],
            pairs,
            rounds=len(pairs) // 2,  # Short turns, as a vector scan's speed drifts.
        )
        figures.append(Figure(f"{name}, {kind}", ours, theirs))
    return figures


def run() -> list[Figure]:
    figures = []
    for kind in ["embedded", *(["server"] if laurus_binary() else [])]:
        with (
            tempfile.TemporaryDirectory() as directory,
            fresh_index(kind, f"{directory}/i") as index,
        ):
            figures += measure(index, kind)
    return figures
