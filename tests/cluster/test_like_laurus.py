"""One worn set of documents in a directory and on four shards: every answer must agree."""

import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from laurus_dsl import DocumentError, NoIndexError, QueryError, connect
from laurus_dsl.cli.main import main
from laurus_dsl.engines.opensearch import aggregating, metrics
from support.servers import ask_cluster, fresh_index, index_name, require_cluster, serving

SEED = int(os.getenv("LAURUS_DSL_SEED", "1"))
WORDS = [
    "red",
    "fox",
    "dog",
    "the",
    "of",
    "big",
    "Café",
    "ΟΔΟΣ",
    "c++",
    "x-ray",
    "東京",
    "shoes",
    "a1",
]
TAGS = ["", "a", "A", "b c", "é", "\U0001f600", "\uffee", "a*", "back\\slash"]
SCHEMA = {
    "analyzers": {"grams": {"tokenizer": {"type": "ngram", "min_gram": 2, "max_gram": 3}}},
    "fields": {
        "t": {"Text": {}},
        "en": {"Text": {"analyzer": "universal:en"}},
        "grams": {"Text": {"analyzer": "grams"}},
        "notes": {"Text": {"analyzer": "list"}},
        "k": {"Text": {"analyzer": "keyword"}},
        "tags": {"Text": {"analyzer": "keywords"}},
        "n.b": {"Integer": {}},
        "n": {"Integer": {}},
        "big": {"Integer": {}},
        "sizes": {"Integer": {"multi_valued": True}},
        "f": {"Float": {}},
        "on": {"Boolean": {}},
        "at": {"DateTime": {}},
        "g": {"Geo": {}},
        "v": {"Flat": {"dimension": 3}},
    },
    "default_fields": ["t"],
}


def document(rng):
    def text():
        return " ".join(rng.choices(WORDS, k=rng.randrange(7)))

    moment = datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=rng.uniform(-2000, 2000))
    fields = {
        **{name: text() for name in ("t", "en", "grams")},
        "notes": [text() + " fox" for _ in range(rng.randrange(3))],
        "k": rng.choice(TAGS),
        "tags": rng.choices(TAGS[1:], k=rng.randrange(4)),
        "n.b": rng.randrange(3),
        "n": rng.randrange(-20, 20),
        "big": rng.choice([2**63 - 1, -(2**63), 2**53, 2**53 + 1, 5]),
        "sizes": rng.choices(range(12), k=rng.randrange(4)),
        "f": rng.choice([0.0, 0.1, 0.3, -2.5, round(rng.uniform(-50, 50), 3)]),
        "on": rng.random() < 0.5,
        "at": moment if rng.random() < 0.95 else datetime(1960, 5, 5, 1, 2, 3, 456789),
        "g": (rng.randrange(-90, 91), rng.randrange(-180, 181)),
        "v": [rng.uniform(-1, 1) for _ in range(3)],
    }
    return {name: value for name, value in fields.items() if rng.random() < 0.85}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    with fresh_index("cluster", folder) as cluster, connect(folder / "index") as directory:
        for index in (cluster, directory):
            rng = random.Random(SEED)
            index.create_index(SCHEMA)
            texts = ("fox big fox dog", "fox dog", "red fox fox big dog", "red big big fox dog")
            index.put_documents((text, {"t": text}) for text in texts)
            for _ in range(2):
                index.put_documents((f"d#{rng.randrange(200)}", document(rng)) for _ in range(150))
                index.add_documents((f"d#{rng.randrange(40)}", document(rng)) for _ in range(40))
                index.delete_documents(f"d#{rng.randrange(40)}")
                index.commit()
        yield cluster, directory


def is_pushed_down(index, text):
    return index.compile(text).plan.is_one_request


def values(table):
    return [
        {name: pytest.approx(v) if type(v) is float else v for name, v in row.items()}
        for row in table.rows
    ]


@pytest.mark.parametrize(
    ("text", "pushed"),
    [
        ('"red fox dog"~1 "the fox" "of the dog"~2', True),
        ('"fox fox dog"~1', False),
        ('en:"red fox"~3 -en:"big dog red"~2', True),
        ('notes:"fox red" notes:"fox dog"~900', True),
        ('notes:"fox red"~5000', False),
        ("en:shoe en:東", True),
        ('grams:"d f"', True),
        ("grams:/.\\s./", True),
        ("t:typeahead($start) t:o*", True),
        ("x-r*", False),
        ("fx~1 reed~2 k:b~1", True),
        ("fox~3", False),
        ("t:/CAF./ t:/οδοσ/ t:/[a-c]\\d|/", True),
        ("k:/\\W+/ k:/a?/ k:back\\\\*", True),
        ("k:/back[\\\\-a]slash/ k:/[^a-z]/ grams:/x[+-.]r/", True),
        ("k:[* TO b] tags:{a TO é]", True),
        ('k:"" tags:a\\*', True),
        ("k:* -t:* -notes:*", True),
        ("(red dog n:>0 on:true)~3", True),
        ("(red x-r* n:>0)~2", False),
        ("big:9007199254740993 big:>=9223372036854775807 f:0 sizes:[3 TO 4]", True),
        ('at:<2024-01 at:"1960-05-05T01:02:03.456789Z"', True),
        ("n.b:1 _id:d#1*", True),
        ("g:geo_bbox(-30, 150, 30, -150)", True),
        ("red g:geo_distance(80, 179, 3000km)", True),
    ],
)
def test_matches(both, text, pushed):
    params = {"start": "th"}
    ours, theirs = (sorted(hit.id for hit in each.scan(text, params=params)) for each in both)
    assert ours == theirs and ours
    assert both[0].count(text, params=params) == len(ours)
    assert both[0].compile(text, params).plan.is_one_request == pushed


@pytest.mark.parametrize(
    ("stages", "pushed"),
    [
        ("stats count, count(n), sum(n), avg(f), min(at), max(k), min(tags), max(f)", True),
        ("stats distinct(k), distinct(sizes), median(n), percentile(f, 95) by on", True),
        ("stats count, sum(sizes), avg(n) by k, tags", True),
        ("stats count by sizes, on", True),
        ("stats count by bucket(sizes, 5)", True),
        ("stats count by on, bucket(sizes, 5)", True),
        ("stats count by bucket(n, 7), bucket(f, 10), at", True),
        ("stats count by bucket(f, 0.1)", False),
        ("stats count, max(n) by bucket(at, 36h)", True),
        ('stats count by bucket(at, 1d, "America/New_York")', True),
        ('stats count by on, bucket(at, 1w, "Asia/Kolkata")', True),
        ("stats count by bucket(at, 1M)", True),
        ("stats count by bucket(at, 2M)", False),
        ("stats sum(big), max(big), count by bucket(big, 3)", True),
        ("stats count by sizes", True),
        ("stats count by big", True),
        ("stats count(tags), median(sizes)", False),
        ("where n:>99 | stats count, sum(n), min(k), median(f), distinct(k)", True),
        ("top k, tags, on, at, f 3 | sort -count, field", True),
        ("top t 3", False),
        ("where n:>0 AND k:* | stats count as c by k | where c:>2 | sort -c | limit 3", True),
        ("sort big, -k, f | fields big, k, f | limit 300", True),
        ("sort -big, at | fields big, at | limit 300", True),
        ("sort -sizes, tags, _id | fields _id | limit 40", True),
        ("sort t | fields t | limit 40", False),
        ("sort -at | collapse k | fields k, at", False),
    ],
)
def test_pipelines(both, stages, pushed):
    for query in ("*", "fox -on:false"):
        ours, theirs = (index.query(f"{query} | {stages}") for index in both)
        assert ours.rows == values(theirs) and ours.complete
    assert is_pushed_down(both[0], f"* | {stages}") == pushed


def test_more_groups_and_values_than_one_request_lists(both, monkeypatch):
    monkeypatch.setattr(aggregating, "_GROUPS_PER_REQUEST", 60)
    for module in (aggregating, metrics):
        monkeypatch.setattr(module, "MOST_VALUES", 4)
    for stages in ("stats count by _id", "stats distinct(n), median(f) by on", "top n 3"):
        ours, theirs = (index.query(f"* | {stages}") for index in both)
        assert ours.rows == values(theirs)


@pytest.mark.parametrize("text", ["v:[1, 0.5, 0]", "+k:/.*.{9}/ -on:true v:[1, 0.5, 0]"])
def test_vectors(both, text):
    found = [index.search(text, limit=5).hits for index in both]
    assert [hit.id for hit in found[0]] == [hit.id for hit in found[1]] != []
    assert found[0][0].score == pytest.approx(found[1][0].score, abs=0.02)


def test_a_scan_is_of_one_moment_and_leaves_nothing_open(both, monkeypatch):
    cluster, _ = both

    def open_points():
        stats = ask_cluster("GET", f"/{index_name(cluster.location)}/_stats/search")
        return stats["_all"]["total"]["search"]["point_in_time_current"]

    monkeypatch.setattr("laurus_dsl.engines.opensearch.fetching._FIRST_PAGE", 7)
    total, hits = cluster.count(), iter(cluster.scan(sort="k"))
    cluster.put_document("late", {"k": "zzz"})
    cluster.commit()
    assert open_points() == 4
    assert sum(1 for _ in hits) == total
    cluster.delete_documents("late")
    cluster.commit()
    next(iter(cluster.scan()))
    cluster.explain("x-r* v:[1, 0, 0]")
    assert open_points() == 0


def test_what_is_past_the_clusters_limits_is_refused(both):
    cluster, _ = both
    with pytest.raises(QueryError, match="limit of 128 levels"):
        cluster.search("(dog OR fox AND " * 100 + "red" + ")" * 100)
    with pytest.raises(QueryError, match="limit of 1,000"):
        cluster.count(" ".join(f"+w{n}" for n in range(1_100)))
    with pytest.raises(DocumentError, match=r"`long`, field `t`.*32,766 bytes"):
        cluster.put_documents([("fine", {}), ("long", {"t": "é" * 17_000})])
    assert cluster.get_documents("fine") == []
    assert cluster.count("n:$n", params={"n": [*range(-20, 5_000)]}) == cluster.count("n:*")


def test_copy_there_and_back_and_another_clients_changes(both, tmp_path, capsys):
    cluster, directory = both
    assert main(["copy", cluster.location, str(tmp_path / "back")]) == 0
    with serving("cluster", tmp_path) as target:
        assert main(["copy", str(tmp_path / "back"), target]) == 0
        assert f"Copied {directory.count():,} documents" in capsys.readouterr().out
        assert main(["copy", str(tmp_path / "back"), target]) == 2
        with connect(target) as copy, connect(target) as other:
            assert copy.schema == directory.schema
            assert copy.get_documents("d#3") == cluster.get_documents("d#3")
            assert copy.count("k:a") == directory.count("k:a")
            other.update_field("k", {"Text": {"analyzer": "universal"}}, reindex=True)
            assert copy.count("k:a") == directory.count("k:(a A a\\*)")


def test_compile_and_explain_show_the_request(both, capsys):
    for command in ("compile", "explain"):
        assert main([command, "--endpoint", both[0].location, "t:fox | top k"]) == 0
        shown = "".join(capsys.readouterr().out.split())
        assert '{"term":{"laurus.t":"fox"}}' in shown and '"terms":{"field":"k"' in shown


def test_a_write_to_a_misspelt_index_creates_nothing():
    with connect(f"{require_cluster()}/laurus-test-misspelt") as index:
        with pytest.raises(NoIndexError):
            index.put_document("a", {"n": 1})
        assert not index.exists
