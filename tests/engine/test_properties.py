"""Random queries on the real engine, against answers worked out in plain Python."""

import math
import os
import random
from itertools import pairwise

import laurus
import pytest

from laurus_dsl import Compiler, Schema, connect
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import query_string
from support.generated import SCHEMA, Queries, fill, ground_distance
from support.servers import KINDS, fresh_index

# Set LAURUS_DSL_SEED to search further than the suite's own seed does.
pytestmark = pytest.mark.slow
SEED = int(os.getenv("LAURUS_DSL_SEED", "1"))


@pytest.fixture(scope="module")
def one_commit(tmp_path_factory):
    directory = tmp_path_factory.mktemp("one-commit") / "index"
    with connect(directory) as index:
        documents = fill(index, commits=1, size=400)
    engine = laurus.Index(str(directory))
    yield engine, documents
    engine.close()


@pytest.fixture(scope="module", params=KINDS)
def worn(request, tmp_path_factory):
    """An index of many commits, with updates, deletes and chunks."""
    with fresh_index(request.param, tmp_path_factory.mktemp("worn") / "index") as index:
        documents = fill(index, commits=14, size=420, seed=SEED)
        trials = {"embedded": 150, "server": 80, "loopback": 15, "cluster": 80}
        yield index, documents, trials[request.param]


def serials(hits):
    return [hit.fields["serial"] for hit in hits]


def test_the_compiled_request_alone_finds_the_right_documents(one_commit):
    engine, documents = one_commit
    compiler, queries = Compiler(Schema(SCHEMA)), Queries(documents, SEED, one_request=True)
    sizes = set()
    for _ in range(600):
        text, expected = queries.query()
        hits = engine.search(compiler.compile(text).request.query, limit=1000)
        assert sorted(hit.document["serial"] for hit in hits) == sorted(expected), text
        sizes.add(len(expected))
    assert len(sizes) > 100


def test_a_lone_nearest_clause_is_one_request_on_one_commit(one_commit):
    engine, documents = one_commit
    queries = Queries(documents, SEED, one_request=True)
    for clause in (queries.nearest() for _ in range(10)):
        hits = engine.search(Compiler(Schema(SCHEMA)).compile(clause.text).request.query, limit=99)
        assert {hit.document["serial"] for hit in hits} == clause.select(queries.everything)


def test_query_objects_and_strings_give_the_same_hits_order_and_scores(tmp_path):
    with connect(tmp_path / "index") as index:
        queries = Queries(fill(index, commits=4, size=800), SEED, one_request=True)
        schema, as_objects = index.schema, []
        for _ in range(500):
            clause = queries.list(depth=1)
            node = index.compile(clause.text).plan.main.query
            if index.engine.backend.runs_beside_vectors(node, as_filter=False):
                search = Search(node, 11)
                rows = index.engine.backend.search(search, schema)
                as_objects.append((search, [(row.id, row.score) for row in rows]))
    engine = laurus.Index(str(tmp_path / "index"))
    for search, expected in as_objects:
        text = query_string(search, schema.vector_fields)
        assert [(row.id, row.score) for row in engine.search(text, limit=11)] == expected, text
    engine.close()
    assert len(as_objects) > 100


def test_hits_counts_and_pages_are_exact(worn):
    index, documents, trials = worn
    queries = Queries(documents, SEED)
    for trial in range(trials):
        text, expected = queries.query()
        whole = index.search(text, limit=1000)
        assert sorted(serials(whole.hits)) == sorted(expected), text
        assert whole.complete and not whole.more, text
        assert all(a.score >= b.score for a, b in pairwise(whole.hits)), text
        assert index.search(text).hits == whole.hits[:10], text
        if trial % 5 == 0:
            assert index.count(text) == len(expected), text
            assert sorted(serials(index.scan(text))) == sorted(expected), text
            pages = [index.search(text, offset=start, limit=23) for start in (0, 23, 46)]
            assert [hit for page in pages for hit in page.hits] == whole.hits[:69], text
            assert pages[1].more == (len(expected) > 46), text


def test_sorting_by_fields(worn):
    index, documents, trials = worn
    queries, rng = Queries(documents, SEED + 1), random.Random(SEED)
    for _ in range(trials // 3):
        text, expected = queries.query() if rng.random() < 0.6 else ("*", documents)
        names = rng.sample(["serial", "level", "big", "price", "created", "tag", "open"], 2)
        keys = [(name, rng.random() < 0.5) for name in names]
        ordered = sorted((documents[serial] for serial in expected), key=lambda d: d["_id"])
        for name, descending in reversed(keys):
            valued = [document for document in ordered if name in document]
            valued.sort(key=lambda document: document[name], reverse=descending)
            ordered = valued + [document for document in ordered if name not in document]
        sort, offset = [("-" if down else "") + name for name, down in keys], rng.choice([0, 7])
        hits = index.search(text, sort=sort, offset=offset).hits
        assert [hit.id for hit in hits] == [d["_id"] for d in ordered[offset:][:10]], (text, sort)


@pytest.mark.parametrize(
    ("text", "field", "centre", "measure"),
    [
        ("place:geo_distance(-17, 179.9, 9000km)", "place", (-17, 179.9), ground_distance),
        ("place:geo_distance(36, 140, 900km)", "place", (36, 140), ground_distance),
        ("position:geo3d_distance(0, 0, 7e6, 2e7)", "position", (0, 0, 7e6), math.dist),
        ("position:geo3d_nearest(4e6, 1e6, 0, 150)", "position", (4e6, 1e6, 0), math.dist),
    ],
)
def test_geo_hits_come_nearest_first_with_their_distances(worn, text, field, centre, measure):
    index, documents, _ = worn
    passing = [d[field] for d in documents.values() if field in d and d.get("open") is True]
    expected = sorted(measure(point, centre) for point in passing)[:10]
    hits = index.search(f"open:true AND {text}").hits
    assert [hit.distance for hit in hits] == pytest.approx(expected)
