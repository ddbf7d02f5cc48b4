import re

import pytest

from laurus_dsl import Compiler, Schema
from laurus_dsl.mcp.search_tools import search


@pytest.mark.parametrize(
    ("arguments", "hits", "total", "exact", "next_offset"),
    [
        ({}, 10, 11, False, 10),
        ({"offset": 10}, 10, 21, False, 20),
        ({"offset": 20}, 5, 25, True, None),
        ({"limit": 25}, 25, 25, True, None),
        ({"offset": 25}, 0, 25, True, None),
        ({"offset": 90}, 0, 25, True, None),
        ({"count": True}, 10, 25, True, 10),
        ({"limit": 0}, 0, 25, True, None),
        ({"limit": "3", "offset": None}, 3, 4, False, 3),
    ],
)
def test_a_page_never_passes_for_the_whole(books, arguments, hits, total, exact, next_offset):
    page = books.json("search", query="rust", **arguments)
    assert (len(page["results"]), page["total"], page["total_is_exact"]) == (hits, total, exact)
    assert page.get("next_offset") == next_offset
    assert page["complete"]
    assert "why_empty" not in page


def test_sort_fields_and_params(books):
    page = books.json(
        "search", query="tag:$t", params='{"t": "odd"}', sort="-year", fields=["year"], limit=2
    )
    assert [hit["document"] for hit in page["results"]] == [{"year": 2023}, {"year": 2021}]
    assert books.ids("tag:$t", params={"t": "odd OR *"}) == []


def test_values_as_json(books):
    (hit,) = books.json("search", query="position:geo3d_nearest(3, 2, 7, 1)")["results"]
    assert (hit["id"], hit["distance"]) == ("b03", 4.0)
    assert hit["document"]["position"] == {"x": 3.0, "y": 2.0, "z": 3.0}
    assert hit["document"]["location"] == {"lat": 35.5, "lon": 139.5}
    assert hit["document"]["blob"] == "aGk="


@pytest.mark.parametrize("asking", [{}, {"include_vectors": True}, {"fields": ["embedding"]}])
def test_vectors_come_only_when_asked_for(books, asking):
    page = books.json("search", query="year:2005", **asking)
    chunks = books.json("get_documents", id="b05", **asking)
    for reply, document in ((page, page["results"][0]["document"]), (chunks, *chunks["documents"])):
        assert ("embedding" in document) == bool(asking)
        assert reply.get("vectors_left_out") == (None if asking else ["embedding"])


def test_a_bad_query_is_right_on_the_second_try(books):
    error = books.error("search", query="rust AND yaer:>2022")
    assert error.startswith("Search failed: ")
    assert "characters 9-13: error[unknown-field]" in error
    corrected = error.rpartition("Corrected query: ")[2]
    assert corrected == "rust AND year:>2022"
    assert sorted(books.ids(corrected)) == ["b23", "b24"]


def test_an_error_behind_a_syntax_error_is_corrected_too(books):
    assert books.error("search", query="titel:(rust").endswith("Corrected query: title:(rust)")


def test_a_correction_that_does_not_compile_is_not_offered(books):
    error = books.error("search", query="yaer:soon")
    assert "Did you mean `year`?" in error
    assert "Corrected" not in error


def test_the_errors_of_a_huge_query_stay_short(books):
    assert len(books.error("search", query="nonesuch:x " * 500)) < 5_000


def test_warnings_come_with_the_hits(books):
    page = books.json("search", query="title:the AND title:rust")
    assert len(page["results"]) == 10
    assert [(w["text"], w["severity"]) for w in page["warnings"]] == [("title:the", "warning")]


def test_no_hits_come_with_the_clause_responsible(books):
    page = books.json("search", query="title:rust AND year:1850")
    assert (page["total"], page["total_is_exact"]) == (0, True)
    assert (page["why_empty"]["text"], page["why_empty"]["span"]) == ("year:1850", [15, 24])


def test_a_search_mentions_the_writes_that_it_cannot_see(client):
    client.text("put_document", id="a", document={"title": "rust"})
    assert "`commit`" in client.json("search", query="rust")["notes"][0]
    client.text("commit")
    assert "notes" not in client.json("search", query="rust")


def test_one_bad_query_does_not_fail_a_batch(books):
    good, bad = books.json("search_batch", queries=["year:2001", "yaer:2001"])["batch"]
    assert good == books.json("search", query="year:2001")
    assert bad == {"error": books.error("search", query="yaer:2001")}
    assert "queries[0]" in books.error("search_batch", queries=["yaer:2001"])
    assert books.json("search_batch", queries=[]) == {"batch": []}


def test_check_query(books):
    assert books.json("check_query", query="rust") == {"valid": True, "diagnostics": []}
    verdict = books.json("check_query", query="titel:rust")
    assert (verdict["valid"], verdict["corrected_query"]) == (False, "title:rust")
    assert [(d["rule"], d["text"]) for d in verdict["diagnostics"]] == [("unknown-field", "titel")]


def test_check_query_warns_of_a_valid_query_that_misleads(books):
    verdict = books.json("check_query", query="year:>2020 AND year:<2010")
    assert (verdict["valid"], [d["rule"] for d in verdict["diagnostics"]]) == (
        True,
        ["never-matches"],
    )


def test_explain_query_counts_only_when_asked(books):
    plain, counted = (
        books.json("explain_query", query="rust AND tag:even", count=count)["explanation"]
        for count in (False, True)
    )
    assert "even" in plain
    assert "13" not in plain
    assert "13" in counted
    assert "Corrected query: tag:even" in books.error("explain_query", query="tagg:even")


def test_count_values(books):
    assert books.json("count_values", field="tag", query="year:<2005", limit=1) == {
        "values": [{"value": "even", "count": 3}],
        "distinct": 2,
        "missing": 0,
        "complete": True,
    }
    assert "Did you mean `tag`?" in books.error("count_values", field="tags")


def test_every_query_in_the_syntax_guide_compiles(books):
    guide = search.listing()["description"].partition("`total`")[0]
    queries = [text for text in re.findall(r"`([^`]+)`", guide) if text != "params"]
    assert len(queries) > 20
    compiler = Compiler(Schema(books.json("get_schema")), ["embedding"])
    for query in queries:
        assert compiler.compile(query, {"text": "x"}).diagnostics == [], query


def examples_of(client):
    return re.findall(r"^    (.+)", client.resource("laurus://examples"), re.MULTILINE)


def test_the_examples_cover_every_searchable_field_and_run(books):
    examples = examples_of(books)
    named = {query.partition(":")[0] for query in examples}
    assert books.json("get_schema")["fields"].keys() - named == {"blob"}
    empty = [query for query in examples if not books.ids(query)]
    assert all(" NOT " in query or "now" in query for query in empty), empty


@pytest.mark.parametrize(
    "value", [None, "the", 'a "b" \\ AND (c', "line\nbreak", "東京", "x" * 900]
)
def test_the_examples_compile_whatever_is_stored(client, value):
    if value:
        client.text("put_document", id=value, document={"title": value, "tag": value})
        client.text("commit")
    examples = examples_of(client)
    assert len(examples) > 15
    for query in examples:
        assert client.json("check_query", query=query)["valid"], query


def test_a_keyword_that_matches_nothing_shows_the_fields_values(books):
    (hint,) = books.json("search", query="rust AND tag:fiction")["why_empty"]["hints"]
    assert hint == "Values of `tag` include `even`, `odd`."
    (hint,) = books.json("search", query="_id:unheard-of")["why_empty"]["hints"]
    assert hint.startswith("Values of `_id` include `b")
