"""Completion, colour, signatures and checking on half-typed queries."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from laurus_dsl import Schema
from laurus_dsl.editor.checking import findings
from laurus_dsl.editor.completion import complete
from laurus_dsl.editor.highlighting import highlight
from laurus_dsl.editor.reading import is_open
from laurus_dsl.editor.signatures import argument_at
from support import lint_queries
from support.books import SCHEMA

FIELDS = [f"{name}:" for name in SCHEMA.queryable if name != "cover"]
PARAMS = {"centre": {"lat": 1, "lon": 2}}


def values(field, prefix):
    return [("New York", 2), ("nice", 1), ('say "hi"', 1), ("AND", 1), ("bell\a", 1)]


def split(marked):
    """Text and cursor; the cursor is at `|`, or else at the end."""
    before, _, after = marked.partition("|")
    return before + after, len(before)


COMPLETIONS = {
    "": [*FIELDS, "NOT "],
    "a ": [*FIELDS, "AND ", "OR ", "NOT "],
    "a AND ": [*FIELDS, "NOT "],
    "T": ["title:", "tag:"],
    "-(t": ["title:", "tag:"],
    "a an": ["AND "],
    "itl": ["title:"],
    "ti|:rust": ["title"],
    "(a OR ye| AND b": ["year:"],
    "year:[1 TO ] ) ye": ["year:"],
    '"a"': [],
    "rust^": [],
    "tag:": ['"New York"', "nice", r'"say \"hi\""', '"AND"', "*", "/", "IN [", "[", "$centre"],
    "tag IN (nice, new": ['"New York"'],
    "tag:[ni": ["nice"],
    "title:ty": ["typeahead("],
    "a al": ["all("],
    "_ex": ["_exists_:"],
    "_exists_:t": ["title", "tag"],
    "（a OR b） AND ye": ["year:"],
    "tag:n": ['"New York"', "nice"],
    'tag:"New Y': ['"New York"'],
    'tag:"New|"': ['"New York'],
    "tag:(nice OR new": ['"New York"'],
    'title:"ye': [],
    "open:": ["true", "false", "*", "$centre"],
    "year:": [">", ">=", "<", "<=", "[", "{", "*", "$centre"],
    "year:[1 ": ["TO "],
    "year:[1 TO ": ["*", "$centre"],
    "created:>now-": ["now-1h", "now-1d", "now-7d", "now-30d", "now-1M", "now-1y"],
    "place:g": ["geo_distance(", "geo_bbox(", "geo_polygon(", "geo_nearest("],
    "position:g": ["geo3d_distance(", "geo3d_bbox(", "geo3d_nearest(", "geo3d_altitude("],
    "position:geo3d_nearest(": ["wgs84(", "doc(", "$centre"],
    "position:geo3d_nearest(wgs84(1, 2), 5": [],
    "place:geo_distance(1": [],
    "place:geo_distance(1, 2, 5": ["5m", "5km", "5ft", "5mi", "5nmi"],
    "place:geo_distance($centre, 5k": ["5km"],
    "vec:": ['"', "[", "doc(", "$centre"],
    "cover:": ["$centre"],
    "a $c": ["$centre"],
}


@pytest.mark.parametrize(("marked", "expected"), COMPLETIONS.items())
def test_completion(marked, expected):
    found = complete(*split(marked), SCHEMA, params=PARAMS, values=values)
    assert [candidate.text for candidate in found] == expected


def test_a_candidate_says_what_it_replaces_and_what_it_is():
    assert complete("a AND ve", 8, SCHEMA) == [("vec:", 6, "vec", "Flat(3)", "field")]
    assert [each.text for each in complete("p:geo_d", 7)] == ["geo_distance("]


@pytest.mark.parametrize("text", ["tag:", 'tag:"', "created:", "created:>", "open:"])
def test_every_offered_value_makes_a_clean_query(text):
    offered = [c for c in complete(text, len(text), SCHEMA, values=values) if c.kind == "value"]
    assert offered
    for candidate in offered:
        query = text[: candidate.start] + candidate.text
        assert not is_open(query) and findings(query, SCHEMA) == []


COLOURS = {
    '-title:ru* AND "a b"~2^3': "operator field wildcard operator string modifier modifier",
    "tag:AND titel:$x": "field word error parameter",
    "year:>5 open:true created:2024": "field operator number field boolean field date",
    "year:(1 OR 2)": "field punctuation number operator number punctuation",
    "place:geo_bbox(1, ": "field function punctuation number punctuation",
    "tag IN (a, b)": "field operator punctuation word punctuation word punctuation",
    "/gr(a|e)y/ bread? tag:HN? $p*": "wildcard word field wildcard parameter",
    "_exists_:tag _exists_:nope": "field field field error",
    "salt and pepper": "word operator word",
    "sea salt and pepper": "word word word word",
    "（a ＯＲ b）~2": "punctuation word operator word punctuation modifier",
    "nope(1)": "error punctuation number punctuation",
    'a ) AND "open': "word error operator string",
}


@pytest.mark.parametrize(("text", "kinds"), COLOURS.items())
def test_colours(text, kinds):
    assert [part.kind for part in highlight(text, SCHEMA)] == kinds.split()


ARGUMENTS = {
    "place:geo_distance(": ("geo_distance", "lat"),
    "place:geo_distance(1, |2, 3)": ("geo_distance", "lon"),
    "place:geo_distance(, , ": ("geo_distance", "radius"),
    "place:geo_distance($centre, ": ("geo_distance", "radius"),
    "position:geo3d_nearest(wgs84(1, 2, ": ("wgs84", "altitude"),
    "position:geo3d_nearest(wgs84(1, 2), ": ("geo3d_nearest", "k"),
    "place:geo_distance(1, 2, 3, ": ("geo_distance", None),
    "place:geo_distance(1, 2, 3)": None,
    "(a ": None,
}


@pytest.mark.parametrize(("marked", "expected"), ARGUMENTS.items())
def test_the_argument_at_the_cursor(marked, expected):
    found = argument_at(*split(marked), PARAMS)
    assert (found and (found.function.name, found.name)) == expected


FINDINGS = {
    "title:": [],
    "rust AND ": [],
    'the "open': [],
    "(titel:a AND year:[1": ["titel"],
    "year:abc (b OR ": ["abc"],
    "a ) b": [")"],
}


@pytest.mark.parametrize(("text", "faults"), FINDINGS.items())
def test_being_unfinished_is_no_finding_and_hides_none(text, faults):
    assert [text[slice(*found.span)] for found in findings(text, SCHEMA)] == faults


def test_findings_under_many_default_fields():
    wide = Schema({"fields": {f"text_{number}": {"Text": {}} for number in range(200)}})
    stop_word, unknown = findings("rust the txet_150:a", wide)
    assert (stop_word.rule, unknown.hints[0]) == ("dropped-clause", "Did you mean `text_150`?")
    assert len(wide.searched_by_default) == 200


def test_only_a_bracket_that_can_still_be_closed_is_open():
    assert all(map(is_open, ["(a", "(a AND", "year:[1 TO", "p:geo_bbox(1,", '(a "b']))
    assert not any(map(is_open, ["(a)", '"("', r"\(", "a AND", "a ) (", "(a ]"]))


def survives(text, cursor, schema):
    parts = highlight(text, schema)
    assert all(a.start < a.end <= b.start for a, b in pairwise(parts))
    coloured = "".join(text[start:end] for start, end, _ in parts)
    assert "".join(coloured.split()) == "".join(text.split())
    for candidate in complete(text, cursor, schema, params=PARAMS, values=values):
        assert 0 <= candidate.start <= cursor
    assert all(found.span.end <= len(text) for found in findings(text, schema))
    argument_at(text, cursor)


PAST_A_LIMIT = {
    "groups": "(" * 100_000 + "a",
    "closed groups": "(" * 100_000 + "a" + ")" * 100_000,
    "calls": "place:geo_distance(" + "wgs84(" * 100_000,
    "groups after a mistake": "a ] " + "-tag:(" * 100_000,
    "clauses": "a " * 20_001,
    "bytes": "a" * 2**20 + " b",
}


@pytest.mark.parametrize("text", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_reading_stops_at_the_query_limits(text):
    survives(text, len(text), SCHEMA)
    assert highlight(text, SCHEMA)[-1][1:] == (len(text), "error")
    assert complete(text, len(text), SCHEMA) == [] and not is_open(text)
    assert [found.severity for found in findings(text, SCHEMA)] == ["error"]


def test_the_deepest_query_allowed_is_still_completed():
    text = "(" * 100 + "ye"
    assert [each.text for each in complete(text, len(text), SCHEMA)] == ["year:"]


def test_every_prefix_of_every_test_query():
    everyday = json.loads((Path(__file__).parents[1] / "engine/everyday.json").read_text("utf-8"))
    choose = random.Random(1)
    corpora = [
        (Schema(everyday["schema"]), [case["query"] for case in everyday["cases"]]),
        (SCHEMA, [split(text)[0] for text in (*COMPLETIONS, *COLOURS, *ARGUMENTS, *FINDINGS)]),
        (
            Schema({"fields": lint_queries.FIELDS}),
            [lint_queries.random_query(choose) for _ in range(40)],
        ),
    ]
    for schema, queries in corpora:
        for query in queries:
            for end in range(len(query) + 1):
                survives(query[:end], end, schema)


def test_any_jumble_with_the_cursor_anywhere():
    pieces = [
        *'()[]{}"“”「」\\^~*$,:-+!<= \n\ud800a1',
        " AND ",
        " and not ",
        " TO ",
        "year:",
        "tag:",
    ]
    pieces += ["place:geo_distance(", "wgs84(", " IN (", " or ", "all(", *"/?（）［］～＂"]
    choose = random.Random(2)
    for number in range(2000):
        text = "".join(choose.choices(pieces, k=choose.randint(1, 12)))
        survives(text, choose.randint(0, len(text)), SCHEMA if number % 2 else None)
