"""`--target raw`, held to the real engine in both directions."""

import random

import pytest

from laurus_dsl import Schema
from laurus_dsl.diagnostics import apply_edits
from laurus_dsl.lint.linter import Linter
from support.lint_queries import FIELDS, random_query


def verdict(query, schema):
    """Whether the query is reported as misread, and its safe spelling."""
    for found in Linter(schema, raw=True).check_query(query):
        assert found.severity != "error" or found.rule == "raw-misread", found
        if found.rule == "raw-misread":
            return True, found.fix and apply_edits(query, found.fix.edits)
    return False, None


MISREAD = [
    ("rust android", "rust (android)"),
    ("rust orange", "rust (orange)"),
    ("rust NOT java", "rust -java"),
    ("rust and not java", "rust and -java"),
    ("rust && !java", "rust AND -java"),
    ("rust OR java AND node", "rust OR (java AND node)"),
    ("rust OR NOT java", "rust OR (-java)"),
    ("rust - java", "rust java"),
    ("the AND rust", "rust"),
    ("u:(rust OR (java node))", "(u:rust OR (u:java u:node))"),
    ("rust\u3000java", "rust java"),
    ("t：rust", "t:rust"),
    ("“rust java”", '"rust java"'),
    ("node.js", '"node js"'),
    ("node-js", '"node js"'),
    ("node-js~1", "(+node~1 +js~1)"),
    ("Rus*", "rus*"),
    ("東京", "*東京*"),
    ("rust~ 2024", "rust~2 2024"),
    ("k:c++", 'k:"c++"'),
    (r"k:a\/b", 'k:"a/b"'),
    ("k:x-*", None),
    (r'k:"say \"hi\""', None),
    ("n:-5", "n:[-5 TO -5]"),
    ("f:0.5", "f:[0.5 TO 0.5]"),
    ("n:>5", "n:{5 TO *}"),
    ("n:[1 TO 5}", "n:[1 TO 4]"),
    ("n:[* TO *]", "n:[-1.7976931348623157e+308 TO *]"),
    ("n:[1 TO 5]^2", "(n:[1 TO 5])^2"),
    ("rust^.5", "rust^0.5"),
    ("d:>=2024-03", "d:[1709251200 TO *]"),
    ("d:<=2024-03", "d:{* TO 1711929600}"),
    ("d:2024-03", "(+d:[1709251200 TO *] -d:[1711929600 TO *])"),
    ("d:<now", None),
    ("*:* -rust", '(-_id:"")^0 -rust'),
    ("* js", '(-_id:"")^0 js'),
    ("g:geo_distance(35.5, 139.7, 5km)", "g:geo_distance(35.5, 139.7, 5000)"),
    (
        "g:geo_bbox(-20, 179, -10, -179)",
        "(g:geo_bbox(-20, 179, -10, 180) g:geo_bbox(-20, -180, -10, -179))",
    ),
    ("ok:true AND p:geo3d_nearest(-3964000, 3362000, 3683000, 20)", None),
]


@pytest.mark.parametrize(
    ("name", "query", "safe"),
    [
        *(("plain", *case) for case in MISREAD),
        ("vector", "subvec:rust", "subvec :rust"),
        ("vector", 'k:"a  b"', None),
        ("vector", 'k:"vec:x"', None),
        ("no defaults", "t:java rust", "t:java (t:rust u:rust subvec:rust k:rust)"),
    ],
)
def test_what_is_reported_is_misread_and_its_fix_is_not(engines, name, query, safe):
    engine = engines[name]
    assert verdict(query, engine.schema) == (True, safe)
    assert not engine.agree(query)
    if safe:
        assert engine.raw_scores(safe).keys() == engine.scores(query).keys()
        assert engine.scores(safe) == engine.scores(query)


@pytest.mark.parametrize(
    ("query", "safe"),
    [
        ("java rus*^3", "java (rus*)^3"),
        ("java (rust^2)^3", "java (rust)^6"),
        ("c js^1e1", "c js^10"),
    ],
)
def test_a_misread_boost_changes_only_scores(engines, query, safe):
    engine = engines["plain"]
    assert verdict(query, engine.schema) == (True, safe)
    assert engine.raw_scores(query) != engine.raw_scores(safe)
    assert engine.scores(query) == engine.scores(safe)


@pytest.mark.parametrize(
    "query",
    [
        *("android rust", "rust OR android", "rust +android", "rust t:orange", "rust and java"),
        *("rust java AND node", "rust AND -java", "-rust", "the rust", "rust -the", r"c\+\+"),
        *("rus* rusk~1", '"rust java"~2^2', "k:x-ray", 'k:"c++"', "k:AND", "t : rust", "n:5"),
        *("f:3", "ok:True", "n:{1 to 5}", "f:[.5 TO *]", "d:[1709251200 TO *]", "subvec:rust"),
        *("(rust OR java) AND (node js)^2", "g:geo_distance(35.5, 139.7, 9e3)"),
    ],
)
def test_what_is_not_reported_is_read_alike(engines, query):
    engine = engines["plain"]
    assert verdict(query, engine.schema) == (False, None)
    assert engine.agree(query)
    assert engine.scores(query)


@pytest.mark.parametrize("name", ["plain", "vector", "no defaults"])
def test_random_queries_agree_unless_reported_and_always_once_fixed(engines, name):
    engine, choose = engines[name], random.Random(name)
    ours = Linter(engine.schema)
    passed = fixed = 0
    for query in (random_query(choose) for _ in range(110)):
        if any(found.severity == "error" for found in ours.check_query(query)):
            continue
        reported, safe = verdict(query, engine.schema)
        if not reported:
            assert engine.agree(query), query
            passed += 1
        elif safe:
            assert verdict(safe, engine.schema) == (False, None), (query, safe)
            assert engine.raw_scores(safe).keys() == engine.scores(query).keys(), (query, safe)
            fixed += 1
    assert passed >= 2
    assert fixed >= 30


EMBEDDED = Schema(
    {
        "default_fields": ["t"],
        "embedders": {"e": {"type": "candle_bert", "model": "any"}},
        "fields": {**FIELDS, "vec": {"Flat": {"dimension": 2, "embedder": "e"}}},
    }
)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('rust vec:"x y"^2', (False, None)),
        ('+rust +vec:"x"', (False, None)),
        ('rust AND vec:"x"', (True, '+rust +vec:"x"')),
        ('+n:5 vec:"x"', (True, '+n:5 +vec:"x"')),
        ('rust (vec:"x")^2', (True, 'rust vec:"x"^2')),
        ('vec: "x"', (True, 'vec:"x"')),
        ('rust -java vec:"x"', (True, None)),
        ("vec:[0.1, 0.2]", (True, None)),
    ],
)
def test_vector_clauses(query, expected):
    assert verdict(query, EMBEDDED) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rust NOT java", (True, "rust -java")),
        ("name:node.js", (True, 'name:"node.js"')),
        ("price:3.14", (True, None)),
        ("price:>3.14", (True, "price:{3.14 TO *}")),
        ("price:[1 TO 5}", (True, None)),
        ("tag IN (a, b)", (True, "(tag:a tag:b)")),
        ("（x ＯＲ y）", (True, "(x OR y)")),
        *((query, (True, None)) for query in ("t:/a.b/", "(x y z)~2", "_exists_:t", "t:[a TO b]")),
        *((query, (True, None)) for query in ("all(x)", "t:>a")),
        ("*", (True, '(-_id:"")')),
        ("title:rust^2 -year:[1 TO 5]", (False, None)),
    ],
)
def test_without_a_schema_no_fix_rests_on_a_guess(query, expected):
    assert verdict(query, None) == expected


def test_a_clipped_circle_is_reported_and_does_lose_hits(engines):
    engine, query = engines["plain"], "g:geo_distance(-17, 179.9, 50000)"
    assert [f.rule for f in Linter(engine.schema, raw=True).check_query(query)] == [
        "raw-unreliable"
    ]
    assert engine.raw_scores(query).keys() < engine.scores(query).keys()
