"""Counts, facets, sorts and wildcards on a directory with its column cache, beside tantivy.

Documents have 5 to 30 words. Queries are distinct, and ours include compiling. Set
LAURUS_DSL_DOCUMENTS to try another size than 100,000.
"""

import os
import resource
import statistics
import tempfile
from collections.abc import Callable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import tantivy

from benchmarks.harness import Figure, Vocabulary, race, timed
from laurus_dsl import Index, connect

SCHEMA = {
    "default_fields": ["body"],
    "fields": {
        "body": {"Text": {}},
        "tag": {"Text": {"analyzer": "keyword"}},
        "n": {"Integer": {}},
    },
}
FACETS = {"tags": {"terms": {"field": "tag", "size": 10}}}


def documents(vocabulary: Vocabulary, size: int) -> Iterator[tuple[str, dict[str, Any]]]:
    rng = vocabulary.random
    for number in range(size):
        tag = f"tag{int(rng.random() ** 2 * 50)}"
        yield f"d{number}", {"body": vocabulary.text(5, 30), "tag": tag, "n": rng.randrange(10**6)}


def peer_index(size: int, directory: str) -> Any:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("body", stored=True)
    builder.add_text_field("tag", stored=True, fast=True, tokenizer_name="raw")
    builder.add_integer_field("n", stored=True, indexed=True, fast=True)
    index = tantivy.Index(builder.build(), directory)
    writer = index.writer(num_threads=1)
    for _, fields in documents(Vocabulary(20_000), size):
        writer.add_document(tantivy.Document(**fields))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


type Work = tuple[list[Any], Callable[[Any], object], Callable[[Any], object]]


def workloads(index: Index, peer: Any, vocabulary: Vocabulary) -> dict[str, Work]:
    searcher, rng = peer.searcher(), vocabulary.random
    common = rng.sample(vocabulary.words[:100], 70)

    def parsed(text: str) -> Any:
        return peer.parse_query(text, ["body"])

    def prefix(start: str) -> Any:
        return tantivy.Query.regex_query(peer.schema, "body", f"{start}.*")

    def page(query: Any, **options: Any) -> list[Any]:
        hits = searcher.search(query, 10, count=False, **options).hits
        return [searcher.doc(address) for _, address in hits]

    def facets(inputs: list[str]) -> Work:
        return (
            inputs,
            lambda text: [row["count"] for row in index.query(f"{text} | top tag").rows],
            lambda text: [
                bucket["doc_count"]
                for bucket in searcher.aggregate(parsed(text), FACETS)["tags"]["buckets"]
            ],
        )

    return {
        "Count a word": (common, index.count, lambda word: searcher.search(parsed(word), 1).count),
        "Facets behind a range": facets(
            [f"n:[{n} TO {n + 300_000}]" for n in rng.sample(range(700_000), 70)]
        ),
        "Facets behind a word": facets(common),
        "A sorted page": (
            common,
            lambda word: [hit.fields["n"] for hit in index.search(f"{word} | sort -n").hits],
            lambda word: [found["n"][0] for found in page(parsed(word), order_by_field="n")],
        ),
        "Count a wide prefix": (
            sorted({word[0] for word in vocabulary.words}),
            lambda start: index.count(f"{start}*"),
            lambda start: searcher.search(prefix(start), 1).count,
        ),
        "A page of a narrow prefix": (
            list(dict.fromkeys(word[:3] for word in rng.sample(vocabulary.words, 70))),
            lambda start: len(index.search(f"{start}*").hits),
            lambda start: len(page(prefix(start))),
        ),
    }


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at most so far"


def run() -> list[Figure]:
    size, vocabulary = int(os.getenv("LAURUS_DSL_DOCUMENTS", "100000")), Vocabulary(20_000)
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        with connect(ours) as index:
            index.create_index(SCHEMA)
            for batch in batched(documents(vocabulary, size), 50_000, strict=False):
                index.put_documents(batch)
                index.commit()
            first = [Figure("Loaded", None, None, peak())]
            first.append(Figure("Build the cache", timed(lambda: index.query("* | top tag"))))
            listing = timed(lambda: index.count("zz*"))
            on_disk = sum(file.stat().st_size for file in Path(ours).glob("*-cache/*/*")) / 2**20
            note = f"{peak()}; the cache takes {on_disk:.0f} MB"
            first.append(Figure("List a field's words", listing, None, note))
            figures = []
            for name, (inputs, *sides) in workloads(
                index, peer_index(size, theirs), vocabulary
            ).items():
                assert sides[0](inputs[0]) == sides[1](inputs[0]), name
                figures.append(Figure(f"{name}, {size:,} documents", *race(sides, inputs[1:])))
            table = index.query("* | stats count, median(n) by tag")
            assert table.complete and sum(row["count"] for row in table.rows) == size
            index.put_documents(documents(vocabulary, 100))
            index.commit()
            after = timed(lambda: index.query(f"{vocabulary.words[0]} | top tag"))
            first.append(Figure("The first query after a commit of 100", after))
        with connect(ours) as index:
            first.append(
                Figure("The first wildcard after reopening", timed(lambda: index.count("b*")))
            )
    ratio = statistics.geometric_mean(figure.ours / figure.peer for figure in figures)
    note = f"{ratio:.1f}x tantivy's time"
    return [
        *figures,
        Figure("Geometric mean", None, None, note),
        *first,
    ]
