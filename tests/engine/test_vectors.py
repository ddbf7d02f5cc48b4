"""Vector and hybrid search on the real engine, against brute force."""

from itertools import pairwise

import numpy as np
import pytest

from laurus_dsl import RRF, QueryError, UsageError, WeightedSum
from support.servers import ENGINES, fresh_index

DIMENSION = 16
FILTERS = {
    "bucket:7": lambda n: n % 1000 == 7,
    "bucket:<30": lambda n: n % 1000 < 30,
    "bucket:<500": lambda n: n % 1000 < 500,
}


def load(index, size, vector_option):
    vectors = np.random.default_rng(1).normal(size=(2, size, DIMENSION)).astype(np.float32)
    fields = {"title": {"Text": {}}, "bucket": {"Integer": {}}, "v": vector_option}
    index.create_index({"fields": fields | {"w": {"Flat": {"dimension": DIMENSION}}}})
    index.put_documents(
        (str(n), {"title": title(n), "bucket": n % 1000, "v": vectors[0, n], "w": vectors[1, n]})
        for n in range(size)
    )
    index.commit()
    return vectors


def title(n):
    return f"{'rust ' * (n % 5)}{'spam' if n % 3 == 0 else 'ham'} word{n % 97}"


def cosines(vectors, query):
    return vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)


def queries(count):
    return np.random.default_rng(2).normal(size=(count, DIMENSION))


def ids(results):
    return [int(hit.id) for hit in results.hits]


def best(scores, passes=lambda n: True, count=10):
    return [int(n) for n in np.argsort(-scores, kind="stable") if passes(n)][:count]


@pytest.fixture(scope="module", params=ENGINES)
def large(request, tmp_path_factory):
    with fresh_index(request.param, tmp_path_factory.mktemp("vectors") / "index") as index:
        yield index, load(index, 20_000, {"Flat": {"dimension": DIMENSION}})


@pytest.fixture(scope="module", params=ENGINES)
def smaller(request, tmp_path_factory):
    with fresh_index(request.param, tmp_path_factory.mktemp("vectors") / "index") as index:
        load(index, 3_000, {"Flat": {"dimension": DIMENSION}})
        yield index


@pytest.mark.parametrize("restriction", FILTERS)
def test_a_filter_of_any_width_fills_the_page_with_the_nearest(large, restriction):
    index, (vectors, _) = large
    passes, found = FILTERS[restriction], 0
    for query in queries(10):
        results = index.search(f"+{restriction} v:$q", params={"q": query})
        assert len(results.hits) == 10 and all(map(passes, ids(results))) and results.complete
        found += len({*ids(results)} & {*best(cosines(vectors, query), passes)})
    assert found >= 95


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("bucket:7 AND v:$q", lambda n: n % 1000 == 7),
        ("-title:spam v:$q", lambda n: n % 3),
        ("rust -title:spam v:$q", lambda n: n % 3),
        ("title:word5 +v:$q", lambda n: n % 97 == 5),
        ("title:word5 AND v:$q", lambda n: n % 97 == 5),
        ("+bucket:<30 -title:sp* rust v:$q", lambda n: n % 1000 < 30 and n % 3),
        ("+title:wor*5 -title:hum~1 v:$q^2 w:$q", lambda n: n % 97 % 10 == 5 and n % 3 == 0),
        ("rust word5 v:$q", lambda n: True),
        ("v:$q", lambda n: True),
    ],
)
@pytest.mark.parametrize("fusion", [None, WeightedSum(0.7, 0.3)])
def test_restrictions_hold_and_five_pages_equal_one(smaller, text, passes, fusion):
    index = smaller
    options = {"params": {"q": queries(1)[0]}, "fusion": fusion}
    whole = index.search(text, limit=50, **options)
    pages = [index.search(text, offset=start, **options) for start in range(0, 50, 10)]
    assert [hit for page in pages for hit in page.hits] == whole.hits
    assert len(set(ids(whole))) == min(50, sum(map(bool, map(passes, range(3_000)))))
    assert all(map(passes, ids(whole)))
    assert all(a.score >= b.score for a, b in pairwise(whole.hits))


def test_dissimilar_documents_keep_their_order(large):
    index, (vectors, _) = large
    query = queries(1)[0]
    found = ids(index.search("+bucket:7 v:$q", params={"q": query}, limit=20))
    assert found[-5:] == best(cosines(vectors, query), FILTERS["bucket:7"], 20)[-5:]


def test_weighted_clauses_add_up(large):
    index, (first, second) = large
    a, b = queries(2)
    expected = 3 * np.maximum(cosines(first, a), 0) + np.maximum(cosines(second, b), 0)
    results = index.search("(v:$a^3 w:$b)", params={"a": a, "b": b})
    assert ids(results) == best(expected)
    assert results.hits[0].score == pytest.approx(expected.max(), rel=1e-5)


def test_a_literal_a_parameter_and_a_document_are_the_same_vector(large):
    index, (vectors, _) = large
    literal = ids(index.search(f"v:{vectors[42].tolist()}"))
    assert literal[0] == 42
    assert ids(index.search('v:doc("42")')) == literal
    assert ids(index.search("v:$q", params={"q": vectors[42]})) == literal
    with pytest.raises(QueryError, match="There is no document `nope`"):
        index.search('v:doc("nope")')


def test_fused_scores_follow_from_the_ranks_that_explain_shows(large):
    index, _ = large
    text, options = 'word5 v:doc("5")', {"fusion": RRF(k=10), "limit": 30}
    explained = index.explain(text, **options).hits
    assert [(hit.id, hit.score) for hit in index.search(text, **options).hits] == [
        (hit.id, hit.score) for hit in explained
    ]
    for hit in explained:
        ranks = [rank for rank in (hit.lexical_rank, hit.vector_rank) if rank]
        assert hit.score == pytest.approx(sum(1 / (10 + rank) for rank in ranks))
    assert {hit.lexical_rank is None for hit in explained} == {True, False}


def test_pages_go_on_past_the_fused_depth(large):
    index, _ = large
    whole = index.search('word5 v:doc("5")', limit=600)
    assert len(set(ids(whole))) == 600
    assert all(a.score >= b.score for a, b in pairwise(whole.hits))
    assert index.search('word5 v:doc("5")', offset=300).hits == whole.hits[300:310]


def test_count_and_the_options_that_do_not_apply(large):
    index, _ = large
    assert index.count('+bucket:<30 v:doc("5")') == 600
    with pytest.raises(UsageError, match="cannot be sorted"):
        index.search('v:doc("5")', sort="bucket")
    with pytest.raises(UsageError, match="use search"):
        index.scan('v:doc("5")')


@pytest.mark.parametrize("option", [{"Hnsw": {}}, {"Ivf": {"n_clusters": 8}}])
@pytest.mark.parametrize("kind", ENGINES)
def test_approximate_indexes_never_break_a_restriction(index, option):
    ((name, settings),) = option.items()
    load(index, 2_400, {name: settings | {"dimension": DIMENSION}})
    for restriction, passes in FILTERS.items():
        for query in queries(3):
            found = ids(index.search(f"+{restriction} -spam rust v:$q", params={"q": query}))
            assert found and all(passes(n) and n % 3 for n in found)
            found = ids(index.search(f"+{restriction} v:$q", params={"q": query}))
            assert len(found) == min(10, sum(map(passes, range(2_400)))) and all(map(passes, found))


@pytest.mark.parametrize(
    ("metric", "closeness"),
    [
        ("DotProduct", lambda stored, query: stored @ query),
        ("Euclidean", lambda stored, query: -np.linalg.norm(stored - query, axis=1)),
        ("Manhattan", lambda stored, query: -np.abs(stored - query).sum(axis=1)),
    ],
)
def test_similarities_that_the_engine_clamps_still_rank(index, metric, closeness):
    stored = np.random.default_rng(3).normal(size=(80, 4)) * 500
    index.create_index({"fields": {"v": {"Flat": {"dimension": 4, "distance": metric}}}})
    index.put_documents((str(n), {"v": vector}) for n, vector in enumerate(stored))
    index.commit()
    query = np.array([100.0, -300.0, 50.0, 20.0])
    assert ids(index.search("v:$q", params={"q": query})) == best(closeness(stored, query))


def test_text_is_embedded_by_a_callable_or_refused(kind, tmp_path):
    def embed(texts):
        return [[text.count("a") + 0.1, text.count("o") + 0.1] for text in texts]

    with fresh_index(kind, tmp_path / "index", embedders={"v": embed}) as index:
        flat = {"Flat": {"dimension": 2}}
        index.create_index({"fields": {"v": flat, "w": flat}})
        index.put_documents([("banana", {"v": "banana"}), ("voodoo", {"v": "voodoo"})])
        index.commit()
        assert [hit.id for hit in index.search('v:"hoodoo"').hits] == ["voodoo", "banana"]
        with pytest.raises(QueryError, match=r"no embedder.*--embedder w=MODEL"):
            index.search('w:"hoodoo"')


def test_the_engines_own_embedder(tmp_path):
    hub = pytest.importorskip("huggingface_hub", reason="needs the `embed` extra to fetch a model")
    model = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        hub.hf_hub_download(model, "config.json")
    except OSError:
        pytest.skip(f"cannot download {model}")
    texts = {"cat": "a small kitten sleeps", "dog": "a puppy barks", "tax": "annual tax return"}
    with fresh_index("embedded", tmp_path / "index") as index:
        index.create_index(
            {
                "embedders": {"bert": {"type": "candle_bert", "model": model}},
                "fields": {
                    "t": {"Text": {}},
                    "v": {"Flat": {"dimension": 384, "embedder": "bert"}},
                },
            }
        )
        index.put_documents((name, {"t": text, "v": text}) for name, text in texts.items())
        index.commit()

        def found(text):
            results = index.search(text)
            assert results.complete
            return [hit.id for hit in results.hits]

        assert found('v:"cute cat"')[0] == "cat"
        assert found('v:"cute cat" -t:kitten') == ["dog", "tax"]
        assert found('v:"cute cat" -t:kitten~1') == ["dog", "tax"]
        assert found('t:tax^2 v:"cute cat"')[0] == "tax"
        assert found('v:doc("dog") v:"money"^0.1')[0] == "dog"
        assert index.compile('v:"say \\"hi\\""^2').request.query == 'v:"say hi"^2'
