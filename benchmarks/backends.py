"""What our backends add: writes beside the wheel's own, and searches beside a bare gRPC stub."""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import laurus

from benchmarks.harness import Figure, Vocabulary, timed
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.tree import Token
from laurus_dsl.engines.laurus.server.proto.search_pb2 import SearchRequest, SearchResponse
from laurus_dsl.index.index import Index
from laurus_dsl.index.opening import connect
from laurus_dsl.schema.model import Schema
from tests.support.servers import LaurusServer, laurus_binary

Documents = list[tuple[str, dict[str, Any]]]

SCHEMA = Schema(
    {
        "fields": {
            "title": {"Text": {}},
            "body": {"Text": {}},
            "year": {"Integer": {}},
            "created": {"DateTime": {}},
            "place": {"Geo": {}},
            "vec": {"Flat": {"dimension": 384}},
        }
    }
)


def corpus(words: Vocabulary, count: int, *, vectors: bool = False) -> Documents:
    random = words.random
    return [
        (
            str(n),
            {
                "title": words.text(2, 6),
                "body": words.text(10, 30),
                "year": random.randint(1900, 2030),
                "created": f"2024-03-{random.randint(10, 28)}T12:00:00+00:00",
                "place": (random.uniform(-90, 90), random.uniform(-180, 180)),
                **({"vec": [random.random() for _ in range(384)]} if vectors else {}),
            },
        )
        for n in range(count)
    ]


def open_ours(directory: str) -> Index:
    index = connect(directory)
    index.create_index(SCHEMA)
    return index


def open_wheel(directory: str) -> Any:
    return laurus.Index(directory, schema=laurus.Schema.from_toml(SCHEMA.to_toml()))


def load_time(open_index: Callable[[str], Any], documents: Documents) -> float:
    with tempfile.TemporaryDirectory() as directory:
        index = open_index(directory)
        seconds = timed(lambda: (index.put_documents(documents), index.commit()))
        index.close()
    return seconds


def loading(name: str, documents: Documents) -> Figure:
    rounds = [[load_time(side, documents) for side in (open_ours, open_wheel)] for _ in range(3)]
    ours, wheel = map(min, zip(*rounds, strict=True))
    note = "put_documents and commit; peer: the wheel"
    return Figure(name, ours, wheel, note)


def searching(index: Index, queries: list[str]) -> list[Figure]:
    """Each query takes both ways in turn, and the figure is the median of the differences."""
    with grpc.insecure_channel(index.location.removeprefix("http://")) as channel:
        stub = channel.unary_unary(
            "/laurus.v1.SearchService/Search",
            SearchRequest.SerializeToString,
            SearchResponse.FromString,
        )
        figures = []
        for name, search in (
            ("Backend search, ten documents decoded", partial(backend_search, index)),
            ("`index.search`, from text to ten hits", partial(library_search, index)),
        ):
            pairs = []
            for turn, query in enumerate(queries):
                request = index.compile(query).request
                request.lexical_params.SetInParent()
                sides = [search(query), partial(stub, request)]
                order = -1 if turn % 2 else 1
                pairs.append([timed(side) for side in sides[::order]][::order])
            added = statistics.median(ours - bare for ours, bare in pairs)
            ours, bare = map(statistics.median, zip(*pairs, strict=True))
            note = f"adds {added * 1e3:.2f} ms; peer: a bare stub"
            figures.append(Figure(name, ours, bare, note))
    return figures


def backend_search(index: Index, query: str) -> Callable[[], object]:
    search = Search(Token(*query.split(":")), 10)
    return lambda: [row.document for row in index.engine.backend.search(search, index.schema)]


def library_search(index: Index, query: str) -> Callable[[], object]:
    return lambda: [hit.fields for hit in index.search(query).hits]


def run() -> list[Figure]:
    words = Vocabulary(5000)
    documents = corpus(words, 10_000)
    figures = [
        loading("Load 10,000 documents", documents),
        loading("Load 2,000 with 384 dimensions", corpus(words, 2000, vectors=True)),
    ]
    if laurus_binary() is None:
        return [*figures, Figure("Search over gRPC", None, note="not run: set LAURUS_BIN")]
    with (
        tempfile.TemporaryDirectory() as directory,
        LaurusServer(Path(directory)) as server,
        connect(server.endpoint) as index,
    ):
        index.create_index(SCHEMA)
        index.put_documents(documents)
        index.commit()
        return figures + searching(index, [f"body:{word}" for word in words.words[500:900]])
