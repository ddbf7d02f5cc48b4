"""What people really type. Each case of typing.json stands for a kind of reported bug."""

import json
from pathlib import Path

import pytest

from laurus_dsl import QueryError
from laurus_dsl.diagnostics import apply_edits
from support.servers import KINDS, fresh_index

REPORTED = json.loads(Path(__file__).with_name("typing.json").read_text(encoding="utf-8"))
SCHEMA = {
    "default_fields": ["title", "body"],
    "fields": {
        "title": {"Text": {}},
        "body": {"Text": {}},
        "state": {"Text": {"analyzer": "keyword"}},
        "n": {"Integer": {}},
        "at": {"DateTime": {}},
    },
}
DOCUMENTS = {
    "a": {"title": "Reset your password", "body": "red green", "state": "open", "n": 1},
    "b": {"title": "Password rules", "body": "red and green", "state": "on hold", "n": 2},
    "c": {"title": "Tokyo tower", "body": "ΟΔΟΣ café", "state": "done", "at": "2024-03-05"},
    "d": {"title": "Tokyo theatre", "body": "ΟΔΟΣΤΡΩΜΑ", "at": "2025-03-05T12:00:00.123456Z"},
    "e": {"title": "The tower of Paris", "body": "call connect() once", "state": "/var/log/"},
}
#: A query and its hits; `$q` is what follows the arrow.
MORE = {
    "+reset +password?": "a",
    "how do I reset my password?!": "ab",
    "state:ope?": "a",
    "one long question, which names several big cities: paris, rome": "e",
    "pass?ord": "ab",
    "tokyo and tower": "c",
    "tokyo and not tower": "d",
    "paris tower and tokyo theatre": "cde",
    "paris tower and state:done": "c",
    "all($q) → password red reset": "a",
    "all($q) → the tower of tokyo": "c",
    "title:all($q) → password red": "",
    "typeahead($q) → tokyo tow": "c",
    "typeahead($q) → tokyo t": "cd",
    "typeahead($q) → ": "",
    "state:typeahead($q) → on h": "b",
    "$q* → PASS": "ab",
    "$q* → *": "",
    "$q~1 → towre": "ce",
    "ΟΔΟΣ*": "cd",
    "*Σ": "c",
    r"caf\u00e9": "c",
    "state:/var/log/": "e",
    'state IN (open, "on hold")': "ab",
    "NOT state IN (open, done)": "bde",
    "n: IN [2 -1]": "b",
    "-_exists_:state": "d",
    "_exists_:(n at)": "abcd",
    "at:2024-03-05||+1y": "d",
    "at:2024-04-20||-1M/M": "c",
    "at:<now/d": "cd",
    "at:1709596800000": "c",
    "at:2025-03-05T12:00:00.123456789Z": "d",
    "（tokyo ＯＲ paris） ＡＮＤ －tower": "d",
    "n:［2 ＴＯ 5］": "b",
    "(tokyo tower)~2": "c",
    "(tokyo tower paris)~2": "ce",
    '"red green"': "a",
    '"red and green"': "b",
    "typeahead($q) → paris th": "e",
    "title:/t(ow|heat)(er|re)/": "cde",
    "state:/o.*/": "ab",
    "state:{done TO open}": "b",
    "state:>=open": "a",
}
#: A likely mistake, and the hits of its fix.
MISTAKES = {
    "password title:-rules": "a",
    "state:(open, done)": "ac",
    "state:open,done": "ac",
    "'tokyo tower'": "c",
    'state:"on h*"': "b",
    'title:"tokyo th*"': "d",
    "state!=open": "bcde",
    "state != open": "bcde",
    "state NOT IN (open, done)": "bde",
    "tokyo not tower": "d",
    "connect() failed: once": "e",
}


def found(index, query, params=None):
    return [hit.id for hit in index.search(query, params=params).hits]


def fixed(index, query):
    """The query as its error or its warnings would have it."""
    try:
        warnings = index.compile(query).diagnostics
    except QueryError as error:
        return error.corrected
    assert warnings, query
    return apply_edits(query, (edit for each in warnings if each.fix for edit in each.fix.edits))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["kind"])
def test_reported(kind, case, tmp_path):
    with fresh_index(kind, tmp_path / "index") as index:
        index.create_index(case["schema"])
        index.put_documents(case["documents"])
        index.commit()
        is_mistake = case.get("or_told") or case.get("or_corrected")
        query = fixed(index, case["query"]) if is_mistake else case["query"]
        hits = found(index, query, case.get("params"))
    assert sorted(hits) == case["hits"]
    assert hits[-1] == case.get("last", hits[-1])


@pytest.fixture(scope="module", params=KINDS)
def index(request, tmp_path_factory):
    with fresh_index(request.param, tmp_path_factory.mktemp("typing") / "index") as index:
        index.create_index(SCHEMA)
        index.put_documents(DOCUMENTS)
        index.commit()
        yield index


@pytest.mark.parametrize(("typed", "hits"), MORE.items(), ids=MORE)
def test_more_of_each_kind(index, typed, hits):
    query, _, bound = typed.partition(" → ")
    assert "".join(sorted(found(index, query, {"q": bound}))) == hits


@pytest.mark.parametrize(("query", "hits"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_is_told_with_a_fix_that_finds_what_was_meant(index, query, hits):
    assert "".join(sorted(found(index, fixed(index, query)))) == hits


def test_a_template_is_a_query(index):
    words, least = "password OR *", 1
    assert found(index, t"title:{words} AND n:>{least}") == ["b"]
