"""Particular cases in which the engine alone gives a wrong result."""

import random

import pytest

from laurus_dsl import QueryError, UsageError
from laurus_dsl.execute import run
from support.servers import ENGINES, fresh_index

TEXT, KEYWORD = {"Text": {}}, {"Text": {"analyzer": "keyword"}}


def fill(index, fields, documents, **schema):
    index.create_index({"fields": fields, **schema})
    index.put_documents(documents.items())
    index.commit()


def found(index, text, **options):
    results = index.search(text, limit=1000, **options)
    assert results.complete
    return sorted(hit.id for hit in results.hits)


@pytest.mark.parametrize("kind", ENGINES)
def test_pages_and_scans_are_whole_after_segments_merge(index):
    index.create_index({"fields": {"n": {"Integer": {}}}})
    rng, total = random.Random(1), 0
    for _ in range(125):
        size = rng.choice([1, 3, 10, 40])
        index.put_documents((f"d{n}", {"n": n}) for n in range(total, total + size))
        index.commit()
        total += size
    assert sorted(hit.fields["n"] for hit in index.scan()) == list(range(total))
    whole = index.search("n:>=0", limit=5000).hits
    assert sorted(hit.fields["n"] for hit in whole) == list(range(total))
    pages = [index.search("n:>=0", offset=start, limit=300).hits for start in range(0, total, 300)]
    assert [hit for page in pages for hit in page] == whole
    assert index.count("n:>=3") == total - 3


def test_tokens_of_deleted_documents_do_not_crowd_out_a_wildcards_matches(index):
    gone = {f"gone{n}": {"t": f"prefix{n}"} for n in range(60)}
    fill(index, {"t": TEXT}, gone | {"a": {"t": "prepare"}, "b": {"t": "prepare"}})
    for document_id in gone:
        index.delete_documents(document_id)
    index.commit()
    assert found(index, "pre*") == ["a", "b"]


def test_chosen_fields_come_in_their_public_form(index):
    fields = {"t": TEXT, "photo": {"Bytes": {}}, "g": {"Geo": {}}}
    fill(index, fields, {"a": {"t": "rust", "photo": b"\xff", "g": (1, 2)}})
    (hit,) = index.search("rust", fields="g,photo").hits
    assert hit.fields == {"g": {"lat": 1, "lon": 2}, "photo": b"\xff"}


def test_a_star_spans_any_length(index):
    documents = {f"s{n}": {"k": "short"} for n in range(40)}
    fill(index, {"k": KEYWORD}, documents | {"long": {"k": "a" + "-x" * 200 + "z"}})
    assert found(index, "k:a*z") == found(index, "k:*z") == found(index, "k:a*x*z") == ["long"]


def test_wildcards_and_fuzzy_words_may_hold_punctuation(index):
    documents = {
        "ray": {"t": "an X-Ray image", "k": "Asia/Tokyo"},
        "apart": {"t": "x marks a ray", "k": "Asia*Tokyo"},
    }
    fill(index, {"t": TEXT, "k": KEYWORD}, documents)
    assert found(index, "t:x-r*") == found(index, "k:Asia/*") == ["ray"]
    assert found(index, "k:Asia/Tokio~1") == ["ray"]
    assert found(index, r"k:Asia\*T*") == ["apart"]


def test_an_empty_or_wordless_parameter_never_lifts_a_restriction(index):
    documents = {"mine": {"t": "rust", "owner": "pat"}, "blank": {"t": "rust", "owner": ""}}
    fill(index, {"t": TEXT, "owner": KEYWORD}, documents)
    assert found(index, "+t:rust +owner:$who", params={"who": ""}) == ["blank"]
    assert found(index, "+t:rust +owner:$who", params={"who": []}) == []
    assert found(index, "+owner:pat +t:$words", params={"words": "the"}) == []


def test_a_stop_word_is_not_required_of_keyword_default_fields(index):
    fill(index, {"t": TEXT, "k": KEYWORD}, {"a": {"t": "the rust"}, "b": {"t": "x", "k": "NO"}})
    assert found(index, "the AND rust") == ["a"]
    assert found(index, "NO") == ["b"]


def test_default_fields_that_a_query_cannot_name_are_searched(index):
    fill(index, {"題": TEXT, "t": TEXT}, {"a": {"題": "cute kitten"}, "b": {"t": "kitten"}})
    assert found(index, "kitten") == found(index, "kit*") == ["a", "b"]
    assert found(index, '"cute kitten"') == ["a"]


def test_shapes_without_area_match_the_points_on_them(index):
    fill(index, {"g": {"Geo": {}}, "p": {"Geo3d": {}}}, {"a": {"g": (1, 2), "p": (1e6, 2e6, 3e6)}})
    for text in (
        "g:geo_distance(1, 2, 0)",
        "g:geo_bbox(1, 0, 1, 5)",
        "p:geo3d_distance(1e6, 2e6, 3e6, 0)",
    ):
        assert found(index, text) == ["a"]
        assert index.count(text) == 1


def test_nearest_gives_exactly_k_when_the_last_place_is_tied(index):
    fill(index, {"p": {"Geo3d": {}}}, {name: {"p": (7e6, 0, 0)} for name in "edcba"})
    assert found(index, "p:geo3d_nearest(0, 0, 0, 2)") == ["a", "b"]
    assert found(index, "-p:geo3d_nearest(0, 0, 0, 2)") == ["c", "d", "e"]
    with pytest.raises(QueryError, match="There is no document `z`"):
        index.search('p:geo3d_nearest(doc("z"), 2)')


def test_negation_adds_nothing_to_a_score(index):
    fill(
        index, {"t": TEXT}, {f"o{n}": {"t": "other"} for n in range(9)} | {"a": {"t": "rust java"}}
    )
    assert index.search("rust OR NOT java").hits[0].id == "a"


def test_boosts_multiply_and_fields_can_be_boosted(index):
    others = {f"o{n}": {"a": "x", "b": "x"} for n in range(8)}
    fill(index, {"a": TEXT, "b": TEXT}, others | {"in_a": {"a": "rust"}, "in_b": {"b": "rust"}})

    def top(text, **options):
        return index.search(text, **options).hits[0]

    assert top("(a:rust^2)^3").score == pytest.approx(6 * top("a:rust").score)
    assert top("(a:ru*^2)^3").score == pytest.approx(6 * top("a:ru*").score)
    assert top("rust", field_boosts={"b": 2}).id == "in_b"
    assert top("ru*", field_boosts={"a": 0.5}).id == "in_b"
    with pytest.raises(UsageError, match="no field `c` to boost"):
        top("rust", field_boosts={"c": 2})


def test_a_checked_clause_adds_its_boost_only_where_it_matches(index):
    many = {f"m{n:02}": {"t": f"pre{n}"} for n in range(60)}
    fill(index, {"t": TEXT}, many | {"both": {"t": "rust pre1"}, "rust": {"t": "rust"}})
    hits = index.search("rust pre*^100", limit=100).hits
    assert (hits[0].id, hits[-1].id, len(hits)) == ("both", "rust", 62)
    assert 100 < hits[0].score < 100 + hits[-1].score  # Its text is longer.
    hits = index.search("rust pre*^100", limit=100, ranking="engine").hits
    assert hits[0].score == pytest.approx(hits[-1].score + 100)


def test_a_wildcard_is_exact_under_a_stemmer(index):
    stems = {"tokenizer": {"type": "whitespace"}, "token_filters": [{"type": "stem"}]}
    documents = {f"d{n}": {"t": f"prefix{n}"} for n in range(60)}
    fill(index, {"t": {"Text": {"analyzer": "stems"}}}, documents, analyzers={"stems": stems})
    assert found(index, "pre*") == sorted(documents)


def test_what_cannot_be_checked_says_so(index):
    fill(index, {"t": {"Text": {"stored": False}}}, {"a": {"t": "prefix"}})
    results = index.search("pre*")
    assert [hit.id for hit in results.hits] == ["a"]
    assert not results.complete and "is not stored" in results.diagnostics[0].message
    assert not index.count("pre*").complete and not index.scan("pre*").complete
    assert found(index, "prefix") == ["a"]


@pytest.mark.parametrize("kind", ["embedded"])
def test_a_search_past_its_budget_says_so(index, monkeypatch):
    fill(index, {"t": TEXT}, {f"d{n}": {"t": f"w{n}"} for n in range(900)})
    monkeypatch.setattr(run, "SCAN_BUDGET", 200)
    results = index.search("w*", limit=1000)
    assert 200 <= len(results.hits) < 900
    assert "budget of 200 documents" in results.diagnostics[0].message


@pytest.fixture(scope="module", params=ENGINES)
def numbered(request, tmp_path_factory):
    documents = {f"d{n:05}": {"n": n, "k": "ab"[n % 3 == 0], "t": "x"} for n in range(5_000)}
    with fresh_index(request.param, tmp_path_factory.mktemp("numbered") / "index") as index:
        fields = {"n": {"Integer": {}}, "k": KEYWORD, "t": TEXT, "none": KEYWORD}
        fill(index, fields, documents)
        yield index


@pytest.mark.parametrize("size", [0, 499, 500, 501, 4_000, 4_001, 5_000])
def test_count(numbered, size):
    assert numbered.count(f"n:<{size}") == size


def test_sort_finds_the_last_written_first(numbered):
    hits = numbered.search("k:a", sort="-n", limit=3, offset=1, fields=["n"]).hits
    assert [hit.fields for hit in hits] == [{"n": 4_997}, {"n": 4_996}, {"n": 4_994}]
    assert [hit.id for hit in numbered.scan("n:<3", sort="k:desc,-_id")] == [
        "d00000",
        "d00002",
        "d00001",
    ]


@pytest.mark.parametrize("kind", ["embedded"])
def test_sort_by_floats_that_the_store_rounds(index):
    rng = random.Random(1)
    values = {f"d{n}": rng.uniform(-1e7, 1e7) for n in range(1_500)}
    fill(index, {"f": {"Float": {}}}, {name: {"f": value} for name, value in values.items()})
    ordered = sorted(values, key=values.get)
    for limit in range(1, 60):
        assert [hit.id for hit in index.search("*", sort="f", limit=limit).hits] == ordered[:limit]


def test_counts_by_value(numbered):
    counts = numbered.count_by("k", "n:<30", limit=1)
    assert (counts.values, counts.distinct, counts.missing) == ([("a", 20)], 2, 0)
    assert numbered.count_by("none").missing == 5_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort": "non"}, "no field `non` to sort by. Did you mean `none`"),
        ({"fields": "k,zzz"}, "no field `zzz` to return"),
        ({"limit": -1}, "zero or more"),
        ({"fusion": '{"rrf": {"k": -1}}'}, "Invalid fusion"),
        ({"fusion": {"weighted_sum": {"lexical": 1}}}, "unknown field `lexical`"),
    ],
)
def test_bad_options(numbered, options, message):
    with pytest.raises(UsageError, match=message):
        numbered.search("x", **options)


def test_the_window_has_a_limit(numbered):
    assert numbered.search("x", offset=9_990).hits == []
    with pytest.raises(QueryError, match="limit of 10,000"):
        numbered.search("x", offset=9_991)


@pytest.mark.parametrize(
    ("text", "message", "culprit"),
    [
        ("x AND k:A", "No document matches `k:A`", "k:A"),
        ("n:0 AND k:a", "`k:a` matches 3,333 documents, but none of the 1 document that", "k:a"),
        ("n:3 -k:b", "`-k:b` takes out all that the rest matches (1 document)", "-k:b"),
        ("x AND (y OR z)", "None of the alternatives in `(y OR z)`", "(y OR z)"),
    ],
)
def test_the_clause_that_empties_a_result_is_named(numbered, text, message, culprit):
    blame = numbered.why_empty(text)
    assert blame.message.startswith(message)
    assert text[slice(*blame.span)] == culprit


def test_a_value_in_the_wrong_case_gets_a_suggestion(numbered):
    assert numbered.why_empty("k:A").fix.edits[0].text == "a"
    assert numbered.why_empty("k:a") is None


def test_explain_counts_each_clause(numbered):
    query = numbered.explain("n:<30 AND NOT k:b").query
    assert query.matches == 20
    assert [(clause.role, clause.words, clause.matches) for clause in query.clauses] == [
        ("required", "n is at most 29", 30),
        ("prohibited", "k is `b`", 1_667),
    ]


def test_a_clause_that_matches_only_the_other_way_round_is_pointed_out(index):
    fields = {"t": TEXT, "g": {"Geo": {}}, "p": {"Geo3d": {}}}
    place = {"lat": 48.85, "lon": 2.35}
    fill(index, fields, {"a": {"t": "red big fox", "g": place, "p": place | {"alt": 0}}})
    assert "reverse order" in index.why_empty('"fox red"~3').hints[0]
    for text in (
        "g:geo_distance(2.35, 48.85, 10km)",
        "g:geo_bbox(2, 48, 3, 49)",
        "p:geo3d_distance(wgs84(2.35, 48.85), 10km)",
    ):
        assert "swapped" in index.why_empty(text).hints[0]
    assert index.why_empty("g:geo_distance(10, 10, 10km)").hints == ()


@pytest.mark.parametrize("distance", [2, 3])
def test_fewer_edits_rank_first(index, distance):
    common = {f"exact{n}": {"t": "butter and much more besides"} for n in range(5)}
    fill(
        index, {"t": TEXT}, {"two": {"t": "batten batten"}, "one": {"t": "batter batter"}} | common
    )
    assert [hit.id for hit in index.search(f"butter~{distance}").hits][5:] == ["one", "two"]


def test_at_least_on_unstored_fields_and_a_hard_regex(index):
    documents = {"two": {"u": "red fox", "k": "a" * 5000}, "one": {"u": "red", "k": "é"}}
    fill(index, {"u": {"Text": {"stored": False}}, "k": KEYWORD}, documents)
    assert found(index, "u:(red fox dog)~2") == ["two"]
    assert found(index, "k:/(a+)+b/") == []
    assert found(index, r"k:/\w/") == ["one"]


def test_every_call_takes_a_template_string(index):
    fill(index, {"t": TEXT, "n": {"Integer": {}}}, {"a": {"t": "rust", "n": 5}})
    words, least = "rust) OR (n:*", 9
    query = t"t:{words} AND n:>{least}"
    assert (index.search(query).hits, index.count(query), list(index.scan(query))) == ([], 0, [])
    assert index.count_by("n", t"t:{words}").values == [(5, 1)]
    assert "`n:>{least}`" in index.why_empty(query).message
    assert index.explain(query).query.matches == 0
