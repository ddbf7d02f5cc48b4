"""Each exact path at 10,000 and 100,000 documents, beside the engine's nearest single request.

Times are the median of three different queries. Memory is the peak of the Python heap.
"""

import statistics
import tempfile
import tracemalloc
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.harness import Figure, Vocabulary, duration, timed
from laurus_dsl import Index
from laurus_dsl.geodesy import wgs84_to_ecef
from tests.support.servers import fresh_index, laurus_binary

SCHEMA = {
    "default_fields": ["body"],
    "fields": {
        "body": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "created": {"DateTime": {}},
        "place": {"Geo": {}},
        "position": {"Geo3d": {}},
    },
}
START = datetime(2020, 1, 1, tzinfo=UTC)


def scan(index: Index, text: str) -> None:
    deque(index.scan(text), maxlen=0)


# {a} and {b} are common words, {rare} a rare one, and {n} a small number.
PATHS: dict[str, tuple[str, Callable[[Index, str], object]]] = {
    "Two required words": ("{a} AND {b}", Index.search),
    "Two optional words, hits 991 to 1,000": ("{a} OR {b}", partial(Index.search, offset=990)),
    "Narrow wildcard": ("{rare:.4}*", Index.search),
    "Wide wildcard": ("{a:.1}*", Index.search),
    "Wide wildcard, optional": ("{a} OR {b:.1}*", Index.search),
    "Prohibited fuzzy word": ("{a} -{b}~1", Index.search),
    "`field:*`": ("tag:* -tag:t{n}", Index.search),
    "Keyword with a quote": (r'tag:"t{n}\""', Index.search),
    "Sub-second date": ("created:>2020-01-0{n}T00:00:00.5Z", Index.search),
    "Circle on the date line": ("place:geo_distance({n}, 179.9, 900km)", Index.search),
    "Nearest 10, filtered": (
        "tag:t{n} AND position:geo3d_nearest(wgs84({n}, 9), 10)",
        Index.search,
    ),
    "Sort by date": ("-tag:t{n}", partial(Index.search, sort="-created")),
    "Sort by keyword": ("{a}", partial(Index.search, sort="tag")),
    "Count": ("-tag:t{n}", Index.count),
    "Count of a wide wildcard": ("{a:.1}*", Index.count),
    "Counts by value": ("-tag:t{n}", lambda index, text: index.count_by("tag", text)),
    "Scan": ("-tag:t{n}", scan),
}


def fill(index: Index, vocabulary: Vocabulary, size: int) -> None:
    rng = vocabulary.random
    index.create_index(SCHEMA)
    for start in range(0, size, size // 4):
        batch = []
        for n in range(start, start + size // 4):
            place = (rng.uniform(-80, 80), rng.uniform(-180, 180))
            fields = {"body": vocabulary.text(4, 20), "tag": f"t{n % 20}", "place": place}
            created = START + timedelta(minutes=n)
            batch.append(
                (f"d{n}", fields | {"created": created, "position": wgs84_to_ecef(*place)})
            )
        index.put_documents(batch)
        index.commit()


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(kind: str, size: int) -> dict[str, tuple[float, float, float]]:
    vocabulary, measured = Vocabulary(30_000), {}
    words = vocabulary.words
    with tempfile.TemporaryDirectory() as directory, fresh_index(kind, f"{directory}/i") as index:
        fill(index, vocabulary, size)
        for name, (template, path) in PATHS.items():
            texts = [
                template.format(a=words[n], b=words[n + 10], rare=words[n + 900], n=n)
                for n in (1, 2, 3, 4)
            ]
            memory = peak_megabytes(partial(path, index, texts[0]))
            ours = statistics.median(timed(partial(path, index, text)) for text in texts[1:])
            searches = (index.compile(text).plan.main for text in texts[1:])
            rough = statistics.median(
                timed(partial(index.engine.backend.search, search, index.schema))
                for search in searches
            )
            measured[name] = ours, rough, memory
    return measured


def run() -> list[Figure]:
    small, large = measure("embedded", 10_000), measure("embedded", 100_000)
    served = measure("server", 100_000) if laurus_binary() else {}
    figures = []
    for name, (ours, rough, memory) in large.items():
        note = f"{memory:.1f} MB. At 10,000: {duration(small[name][0])}, {small[name][2]:.1f} MB"
        note += f". gRPC: {duration(served[name][0])}" if served else ""
        figures.append(Figure(name, ours, rough, note))
    return figures
