"""Rescoring and synonyms, on every engine."""

import math
import random

import pytest

from laurus_dsl import Synonyms, UsageError, connect
from laurus_dsl.engines.laurus.retrieval import frequencies, reader
from support.servers import ENGINES, fresh_index, serving

TEXT = {"Text": {"analyzer": "universal"}}
SCHEMA = {
    "default_fields": ["title", "body"],
    "fields": {"title": TEXT, "body": TEXT, "tag": {"Text": {"analyzer": "keyword"}}},
}
PADDING = " ".join(f"pad{n}" for n in range(60))
BODIES = {
    "long": f"heron heron marsh {PADDING}",
    "short": "heron marsh",
    "forms": "egret wading cranes",
    "plain": "egret standing there",
    "stops": "the the the of",
    "near": "red kite over a field",
    "apart": "kite over a red field",
    "sofa": "a green sofa",
    "couch": "a green couch",
    "nyc": "hotels in nyc",
    "york": "hotels in New York",
    "minster": "old york is not new",
    "tv": "a tv",
    "television": "a television",
}


@pytest.fixture(scope="module", params=ENGINES)
def index(request, tmp_path_factory):
    rng = random.Random(1)
    with fresh_index(request.param, tmp_path_factory.mktemp("ranking")) as index:
        index.create_index(SCHEMA)
        index.put_documents((id, {"body": body, "tag": id}) for id, body in BODIES.items())
        for batch in range(4):
            index.put_documents(
                (f"n{batch}.{n}", {"body": " ".join(rng.choices("uvwxyz", k=rng.randint(1, 9)))})
                for n in range(100)
            )
            index.commit()
        yield index


def order(index, query, **options):
    return [hit.id for hit in index.search(query, **options).hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("heron marsh", ["short", "long"]),
        ("heron marsh tag:long^5", ["long", "short"]),
        ("egret crane", ["forms", "plain"]),
        ("the egret of", ["forms", "plain", "stops"]),
        ("red kite", ["near", "apart"]),
        ('field "red kite"', ["near", "apart"]),
        ("sofa^3 couch", ["sofa", "couch"]),
        ("sofa couch^3", ["couch", "sofa"]),
    ],
)
def test_order(index, query, expected):
    assert order(index, query) == expected


def test_the_engines_own_order_is_an_option(index):
    assert order(index, "heron marsh", ranking="engine") == ["long", "short"]
    with pytest.raises(UsageError, match="bm25 or engine"):
        index.search("heron", ranking="best")


@pytest.mark.parametrize("query", ["u", "u v the", "+u -v w x", '"u v" w', "u AND v* OR z"])
def test_pages_hold_each_match_once(index, query):
    whole = index.search(query, limit=500).hits
    assert sorted(hit.id for hit in whole) == sorted(hit.id for hit in index.scan(query))
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
    for offset in (0, 15, 115):
        assert order(index, query, offset=offset) == [h.id for h in whole[offset : offset + 10]]


def test_explain_gives_each_words_share(index):
    (score,) = index.explain("+sofa green").scores
    assert list(score.shares) == ["sofa", "green"]
    assert sum(score.shares.values()) == pytest.approx(score.score)
    # One hit is of average length, so each word scores its idf.
    for word, holders in (("sofa", 1), ("green", 2)):
        idf = math.log(1 + (414 - holders + 0.5) / (holders + 0.5))
        assert score.shares[word] == pytest.approx(idf, rel=0.01)


def test_synonyms(index, tmp_path):
    path = tmp_path / "synonyms.txt"
    path.write_text("# Furniture\r\nSofa, couch\r\n\r\nnew york,nyc\r\ntv => television\r\n")
    expected = {
        "sofa": "couch sofa",
        '"sofa"': "sofa",
        "green -sofa": "",
        "body:couch^2": "couch sofa",
        "nyc": "nyc york",
        "new york": "minster nyc york",
        "all($q)": "nyc york",
        "tv": "television",
        "television": "television",
        "tag:sofa": "sofa",
    }
    params = {"q": "new york hotels"}
    try:
        index.use_synonyms(path)
        found = {each: " ".join(sorted(order(index, each, params=params))) for each in expected}
        assert found == expected
        assert (
            index.explain("sofa").steps[0].action == "For `sofa`, search for the synonyms `couch`"
        )
    finally:
        index.use_synonyms(None)


@pytest.mark.parametrize("rule", ["a => b => c", "a =>", "a; b"])
def test_a_bad_synonym_rule_is_named(rule):
    with pytest.raises(UsageError, match="line 2"):
        Synonyms(f"x, y\n{rule}")


def test_a_server_with_many_vectors_is_not_recounted_yet_its_writes_show(tmp_path, monkeypatch):
    monkeypatch.setattr(frequencies, "_MOST_VECTORS_TO_COUNT", 0)
    with serving("server", tmp_path) as address, connect(address) as index:
        index.create_index({"fields": {"body": TEXT, "v": {"Flat": {"dimension": 2}}}})
        index.put_documents((f"d{n}", {"body": f"w{n % 50}", "v": [1, n]}) for n in range(300))
        index.commit()
        before = index.search("body:w1 body:w2").hits[0].score
        monkeypatch.setattr(index.engine.backend, "stats", lambda: pytest.fail("recounted"))
        assert index.search("body:w1 body:w2").hits[0].score == before
        with connect(address) as other:
            other.put_documents((f"new{n}", {"body": "w1" if n % 2 else "w2"}) for n in range(30))
            other.commit()
            assert index.search("body:w1 body:w2").hits == other.search("body:w1 body:w2").hits
            assert other.search("body:w1 body:w2").hits[0].score < before


def test_a_server_gives_the_same_shares_together_as_one_by_one(tmp_path, monkeypatch):
    rng, words = random.Random(2), [f"w{n}" for n in range(120)]
    with serving("server", tmp_path) as address, connect(address) as index:
        index.create_index({"fields": {"body": TEXT}})
        for _ in range(12):
            for write in (index.put_documents, index.add_documents):
                texts = (" ".join(rng.choices(words, k=rng.randint(1, 12))) for _ in range(25))
                write((f"d{rng.randrange(200)}", {"body": text}) for text in texts)
            index.commit()
        queries = [" ".join(words[start : start + 6]) for start in range(0, 120, 6)]
        alone, find_share = [], reader.find_share
        monkeypatch.setattr(reader, "find_share", lambda *a: alone.append(a) or find_share(*a))
        together = [index.search(query).hits for query in queries]
        assert len(alone) < 12
        monkeypatch.setattr(reader, "find_shares_together", lambda *_: {})
        with connect(address) as other:
            for query, hits in zip(queries, together, strict=True):
                expected = [pytest.approx(hit.score, abs=1e-3) for hit in other.search(query).hits]
                assert [hit.score for hit in hits] == expected
