"""What clauses mean under a schema, and what is wrong with those that mean nothing."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import numpy as np
import pytest

from laurus_dsl import Compiler, QueryError, Schema, parse
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import check
from laurus_dsl.semantics.describe import describe
from laurus_dsl.semantics.reader import read_query
from laurus_dsl.syntax.printer import format_query

SCHEMA = Schema(
    {
        "default_fields": ["title"],
        "analyzers": {
            "folded": {"tokenizer": {"type": "whole"}, "token_filters": [{"type": "lowercase"}]},
            "grams": {"tokenizer": {"type": "ngram", "min_gram": 2, "max_gram": 3}},
        },
        "fields": {
            "title": {"Text": {}},
            "tag": {"Text": {"analyzer": "keyword"}},
            "code": {"Text": {"analyzer": "folded"}},
            "gram": {"Text": {"analyzer": "grams"}},
            "note": {"Text": {"indexed": False}},
            "my-field": {"Text": {}},
            "year": {"Integer": {}},
            "price": {"Float": {}},
            "open": {"Boolean": {}},
            "created": {"DateTime": {}},
            "place": {"Geo": {}},
            "position": {"Geo3d": {}},
            "blob": {"Bytes": {}},
            "vec": {"Flat": {"dimension": 2}},
            "future": {"MultiVector": {"dimension": 2}},
        },
    }
)
COMPILER = Compiler(SCHEMA)


def shape(node):
    if isinstance(node, q.AtLeast):
        return f"({' '.join(map(shape, node.should))})~{node.count}"
    if not isinstance(node, q.Bool):
        return node.token
    clauses = [("+", node.must), ("", node.should), ("-", node.must_not)]
    signed = sorted((child.span, sign + shape(child)) for sign, nodes in clauses for child in nodes)
    return f"({' '.join(text for _, text in signed)})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x y", "(x y)"),
        ("x || y", "(x y)"),
        ("x && y", "(+x +y)"),
        ("x y AND z", "(x +y +z)"),
        ("!x", "(-x)"),
        ("x NOT y", "(x -y)"),
        ("x AND NOT y", "(+x -y)"),
        ("x OR y -z", "(x y -z)"),
        ("x OR y AND z", "(x (+y +z))"),
        ("x AND y OR z", "((+x +y) z)"),
        ("x OR -y", "(x (-y))"),
        ("NOT x OR y", "((-x) y)"),
        ("+x OR y", "(+x y)"),
        ("((x))", "x"),
        ("+the +x", "x"),
        ("x OR (the -y)", "x"),
        ("x and y", "(+x +y)"),
        ("x and not y", "(+x -y)"),
        ("x and y -z", "(+x +y -z)"),
        ("b c e f g h j b b", "(b c e f g h j b b)"),
        ("b c b", "(b c b)"),
        ("w x and y z", "(w x y z)"),
        ("w x and not y", "(w x y)"),
        ("w x and title:y", "(w +x +y)"),
        ("w (x y) and z", "(w +(x y) +z)"),
        ("w z (x and y)", "(w z (+x +y))"),
        ("title:(w x and y)", "(w x y)"),
        ("（x ＯＲ y）ＡＮＤ －z", "(+(x y) -z)"),
        ("tag IN (x, y)", "(x y)"),
        ('tag: IN [x "y z" -5]', "(x y z -5)"),
        ("(x y z)~2", "(+(x y z)~2)"),
        ("(+w x y -z)~1", "(+(x y) +w -z)"),
        ("(x the y)~3", "(+(+x +y))"),
        ('all("x the y x")', "(+x +y)"),
    ],
)
def test_combining(text, expected):
    assert shape(read_query(text, SCHEMA)[1].lexical) == expected


@pytest.mark.parametrize(
    ("text", "params", "meaning"),
    [
        ("Node.JS", {}, "title has the words `node js` in a row"),
        ("code:A-b", {}, "code is `a-b`"),
        ("gram:The", {}, "gram has the phrase `The`, as the engine analyses it"),
        ("X-R*", {}, "title has words like `x r*`"),
        ("c++*", {}, "title has the word `c`"),
        (r"tag:a\*", {}, "tag is `a*`"),
        ("ドローン", {}, "title has words like `*ドローン*`"),
        ("roam~", {}, "title has a word within 2 edits of `roam`"),
        ("year:{1.5 TO 5}", {}, "year is at least 2 and at most 4"),
        ("price:>1.5", {}, "price is above 1.5"),
        ("price:[* TO *]", {}, "price has a value"),
        ("open:TRUE", {}, "open is true"),
        ("created:>2024-02", {}, "created is at or after 2024-03-01T00:00:00Z"),
        ("created:<=2024", {}, "created is before 2025-01-01T00:00:00Z"),
        ('created:"2024-03-05 12:00+09:00"', {}, "created is 2024-03-05T03:00:00Z"),
        ("created:>=0", {}, "created is at or after 1970-01-01T00:00:00Z"),
        ("created:<$d", {"d": date(2024, 3, 5)}, "created is before 2024-03-05T00:00:00Z"),
        ("created:$d", {"d": datetime(2024, 3, 5, 1)}, "created is 2024-03-05T01:00:00Z"),
        ("year:$y", {"y": np.int64(7)}, "year is 7"),
        ("tag:$t", {"t": "a* OR b"}, "tag is `a* OR b`"),
        ('"vitamin A"', {}, "title has the words `vitamin a` in a row"),
        ("sourdough?", {}, "title has the word `sourdough`"),
        ("tag:HN?", {}, "tag is like `HN?`"),
        (r"caf\u00e9", {}, "title has the word `café`"),
        (r'tag:"\ud83d\ude00\u002a"', {}, "tag is `😀*`"),
        ("$p*", {"p": "Tok"}, "title has words like `tok*`"),
        ("tag:$p*", {"p": ""}, "no document"),
        ("$p~1", {"p": "Tok"}, "title has a word within 1 edit of `tok`"),
        ("_exists_:tag", {}, "tag has a value"),
        ("tag:/a.b/", {}, "tag matches the regular expression `a.b`"),
        ("/gr(a|e)y/", {}, "title has a word that matches the regular expression `gr(?:a|e)y`"),
        ("tag:/var/log/", {}, "tag is `/var/log/`"),
        ("tag:/var/*", {}, "tag is like `/var/*`"),
        ("code:[B TO m}", {}, "code sorts at or after `b` and before `m`"),
        ("tag:>=$t", {"t": "*"}, "tag sorts at or after `*`"),
        ("created:>=1709596800123", {}, "created is at or after 2024-03-05T00:00:00.123000Z"),
        ("created:$d", {"d": np.datetime64("2024-03-05", "ns")}, "created is 2024-03-05T00:00:00Z"),
        ("created:>=2024-01-31||+1M", {}, "created is at or after 2024-02-29T00:00:00Z"),
        ("created:<=2024-01-30||+1M", {}, "created is before 2024-03-01T00:00:00Z"),
        ("created:<=2024-02||+1M", {}, "created is before 2024-04-01T00:00:00Z"),
        ("created:>=2024-02-29||+1y-1d", {}, "created is at or after 2025-02-27T00:00:00Z"),
        ("created:>=2024-03-07T12:30||/w", {}, "created is at or after 2024-03-04T00:00:00Z"),
        ("created:>2024-03-07T12:30||/M", {}, "created is at or after 2024-04-01T00:00:00Z"),
        ("created:<2024-03-07||-1y/y", {}, "created is before 2023-01-01T00:00:00Z"),
        ("x^$b", {"b": 2}, "title has the word `x`, counting 2 times"),
        (
            "place:geo_distance($p, $r)",
            {"p": {"lat": 1, "lon": 2}, "r": "2nmi"},
            "place is within 3.704 km of latitude 1, longitude 2",
        ),
        (
            "position:GEO3D_NEAREST(wgs84(35, 139, 1000ft), 5)",
            {},
            "position is among the 5 nearest to latitude 35, longitude 139, altitude 305 m",
        ),
    ],
)
def test_meaning(text, params, meaning):
    _, typed, found = read_query(text, SCHEMA, params)
    assert (describe(typed.lexical), [d for d in found if d.severity == "error"]) == (meaning, [])


def test_a_query_gets_one_note_on_its_stop_words():
    (note,) = COMPILER.compile("what is the speed of the wind and rain ?").diagnostics
    assert note.span == (0, 4)
    assert note.message.startswith("`what`, `is`, `the`, `of`, `and`, `?` cannot")
    assert "in capitals" in note.hints[0]


def test_an_operator_in_a_sentence_in_capitals_is_pointed_out():
    rules = [found.rule for found in COMPILER.compile("VALVE IS NOT OPEN").diagnostics]
    assert rules == ["dropped-clause", "not-in-sentence"]


@pytest.mark.parametrize(
    "text", ["東京（本社）", "10～20", "（株）東芝", "［重要］", "すごい！", "Ａ＆Ｂ"]
)
def test_full_width_text_stays_text(text):
    assert COMPILER.compile(f"tag:{text}").query.lexical.token == text


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("year：［1 ＴＯ 5｝ price:＞＝2", "year:[1 TO 5} price:>=2"),
        ("＂big cat＂～2 roam～1＾2 tok＊ ＋x", '"big cat"~2 roam~1^2 tok* +x'),
        ("place:geo_distance（wgs84（1，2），3km）", "place:geo_distance(wgs84(1, 2), 3km)"),
        ('"（a ＯＲ b）" ＯＲ', '"（a ＯＲ b）" ＯＲ'),
    ],
)
def test_full_width_syntax_is_formatted_as_ascii(wide, narrow):
    assert format_query(wide) == narrow


def test_a_regex_is_spelled_for_any_matcher():
    tokens = ["gray", "grey", "gr.y", "a-1", "é]", "aab"]
    for typed, expected in {
        "/GR[a-e]y/": ["gray", "grey"],
        r"/gr\.y|a\-\d/": ["gr.y", "a-1"],
        r"/\u00e9[\]x]/": ["é]"],
        "/(a{1,2}b)+/": ["aab"],
        "/a{2}b/": ["aab"],
        "/[^g].*/": ["a-1", "é]", "aab"],
    }.items():
        pattern = read_query(typed, SCHEMA)[1].lexical.pattern
        assert [token for token in tokens if re.fullmatch(pattern, token)] == expected


def test_now_is_the_current_second():
    before = time.time()
    low = COMPILER.compile("created:>=now-1d").query.lexical.low / 1e9 + 86_400
    assert before - 1 <= low <= time.time()


@pytest.mark.parametrize(
    ("text", "rule", "fault", "corrected"),
    [
        ("titel:(a b)", "unknown-field", "titel", "title:(a b)"),
        ("year>2020", "missing-colon", "year>2020", "year:>2020"),
        ("tag!=a", "missing-colon", "tag!=a", "-tag:a"),
        ('tag<>"a b"', "missing-colon", "tag<>", '-tag:"a b"'),
        (r"t\ag:a", "missing-colon", r"t\ag:a", "tag:a"),
        ("_exists_:titel", "unknown-field", "titel", "_exists_:title"),
        ("_exists_:[a TO b]", "wrong-form", "_exists_:[a TO b]", None),
        ("tag:[m TO b]", "inverted-range", "[m TO b]", "tag:[b TO m]"),
        ("tag:log[0-4]*", "wrong-form", "log[0-4]*", "tag:/log[0-4].*/"),
        ("tag:[!a]?", "wrong-form", "[!a]?", "tag:/[^a]./"),
        ("year:/1./", "wrong-form", "year:/1./", None),
        ("title:/^a./", "bad-regex", "^", "title:/a./"),
        ("title:/a.@b/", "bad-regex", "@", r"title:/a.\@b/"),
        (r"title:/(a)\1/", "bad-regex", r"\1", None),
        ("title:/(?=a)b/", "bad-regex", "?", None),
        ("title:/a++/", "bad-regex", "+", None),
        ("title:/(a/", "bad-regex", "/(a/", None),
        ("title:/[z-a]/", "bad-regex", "[z-a]", None),
        ("title:/a{3,1}/", "bad-regex", "{3,1}", None),
        ("title:/(a{50}){50}/", "bad-regex", "/(a{50}){50}/", None),
        ("title:(x y)~3", "bad-number", "~3", None),
        ("title:(x AND y)~1", "wrong-form", "~1", None),
        ("title:all(x, y)", "bad-arguments", "all(x, y)", None),
        ("year:$y*", "bad-parameter", "$y*", None),
        ("created:now-1x", "bad-date", "now-1x", None),
        ("created:now+9000y", "bad-date", "now+9000y", None),
        ("My_Field:x", "unknown-field", "My_Field", "my-field:x"),
        ("future:x", "unsupported-field", "future:x", None),
        ("note:x", "field-not-indexed", "note:x", None),
        ("blob:x", "field-not-indexed", "blob:x", None),
        ("title:[a TO z]", "wrong-form", "title:[a TO z]", None),
        ("year:5~1", "wrong-form", "year:5~1", None),
        ("place:geo3d_nearest(1, 2, 3, 4)", "wrong-form", "place:geo3d_nearest(1, 2, 3, 4)", None),
        (
            "geo_bbox(1, 2, 3, 4)",
            "missing-field",
            "geo_bbox(1, 2, 3, 4)",
            "place:geo_bbox(1, 2, 3, 4)",
        ),
        (
            "place:geo_distnce(1, 2, 3)",
            "unknown-function",
            "geo_distnce",
            "place:geo_distance(1, 2, 3)",
        ),
        ("year:1.5", "bad-number", "1.5", None),
        ("price:nan", "bad-number", "nan", None),
        ("price:1e999", "bad-number", "1e999", None),
        ("x~0.8", "bad-number", "~0.8", "x~1"),
        ("year:(3 OR -5)", "ambiguous-minus", "-5", None),
        ("open:1", "bad-boolean", "1", None),
        ("created:05/03/2024", "bad-date", "05/03/2024", None),
        ("created:20240305", "bad-date", "20240305", None),
        ("created:2024-02-30", "bad-date", "2024-02-30", None),
        ("year:[9 TO 0]", "inverted-range", "[9 TO 0]", "year:[0 TO 9]"),
        ("place:geo_bbox(5, 0, 1, 9)", "inverted-range", "geo_bbox(5, 0, 1, 9)", None),
        ("place:geo_distance(1, 2)", "bad-arguments", "geo_distance(1, 2)", None),
        (
            "place:geo_distance(139, 35, 1km)",
            "bad-coordinate",
            "139",
            "place:geo_distance(35, 139, 1km)",
        ),
        ("place:geo_distance(1, 2, 5miles)", "bad-unit", "5miles", "place:geo_distance(1, 2, 5mi)"),
        ("place:geo_distance(1, 2, -5)", "bad-number", "-5", None),
        ("position:geo3d_nearest(1, 2, 3, 0)", "bad-number", "0", None),
        ("x^-1", "bad-boost", "^-1", None),
        ("(x^1e6)^1e6", "bad-boost", "^1e6", None),
        ("vec:[1, 2, 3]", "bad-vector", "[1, 2, 3]", None),
        ("vec:[0, 0]", "bad-vector", "[0, 0]", None),
        ("vec:kitten", "no-embedder", "vec:kitten", None),
        ("x -vec:[1, 2]", "misplaced-vector", "-vec:[1, 2]", None),
        ("x OR (y AND vec:[1, 2])", "misplaced-vector", "vec:[1, 2]", None),
        ("tag:$missing", "unbound-parameter", "$missing", None),
        ("the -x", "nothing-to-search", "the", None),
    ],
)
def test_error(text, rule, fault, corrected):
    with pytest.raises(QueryError) as raised:
        COMPILER.compile(text)
    (found,) = raised.value.diagnostics
    assert (found.rule, found.severity, text[slice(*found.span)]) == (rule, "error", fault)
    assert raised.value.corrected == corrected
    assert found.hints


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("p:wgs84(1, 2)", "bad-arguments"),
        ("n:[5 TO 1]", "inverted-range"),
        ("v:[1, x]", "bad-number"),
    ],
)
def test_what_is_wrong_under_any_schema(text, rule):
    assert [found.rule for found in check(parse(text), None)[1]] == [rule]


def test_two_required_nearest_clauses_are_refused():
    near = "position:geo3d_nearest(1, 2, 3, 4)"
    with pytest.raises(QueryError, match="Only one"):
        COMPILER.compile(f"{near} AND (x AND {near})")
    assert not COMPILER.compile(f"{near} AND (x OR {near})").diagnostics


def test_all_problems_are_reported_together_up_to_a_bound():
    with pytest.raises(QueryError) as raised:
        COMPILER.compile("titel:x the year:[a TO b] place:geo_distance(95, 200, 3parsecs)")
    rules = [found.rule for found in raised.value.diagnostics]
    assert rules == [
        *("unknown-field", "dropped-clause", "bad-number", "bad-number"),
        *("bad-coordinate", "bad-unit"),
    ]
    with pytest.raises(QueryError) as raised:
        COMPILER.compile("nope:x " * 5_000)
    assert len(raised.value.diagnostics) == 100


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("x the", "dropped-clause"),
        ("+x OR y", "required-in-or"),
        ("tag:JP vec:[1, 2]", "optional-filter"),
        ("year:{1 TO 2}", "empty-range"),
        ("created:>1709596800000000", "far-date"),
    ],
)
def test_warning(text, rule):
    assert [(d.rule, d.severity) for d in COMPILER.compile(text).diagnostics] == [(rule, "warning")]


def test_a_hybrid_request_keeps_its_vectors_on_the_release():
    request = COMPILER.compile("x vec:[1, 2]^3", limit=5, fusion="weighted_sum").request
    (vector,) = request.query_vectors
    assert (request.query, request.limit, request.HasField("lexical_params")) == (
        "(title:x)",
        5,
        True,
    )
    assert (vector.vector, vector.weight, vector.fields) == ([1, 2], 3, ["vec"])
    assert request.fusion.weighted_sum.vector_weight == 0.5


def test_a_query_that_needs_a_lookup_has_no_request():
    compiled = COMPILER.compile('position:geo3d_nearest(doc("a"), 5)')
    with pytest.raises(QueryError, match="no request until it runs"):
        compiled.request_json()


def test_threads_share_a_compiler():
    texts = [f"w{n} AND (year:>{n} OR tag:t{n})" for n in range(2_000)]

    def request(text):
        return COMPILER.compile(text).request.query

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(request, texts)) == list(map(request, texts))
