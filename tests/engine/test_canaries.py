"""Each defect that we work round, shown on the raw engine.

When one of these fails after an upgrade, the workaround of that name can be deleted.
"""

import random
from pathlib import Path

import laurus
import pytest

from laurus_dsl.engines.laurus.defects import Defect

SCHEMA = """
[fields.t.Text]
[fields.k.Text]
analyzer = "keyword"
[fields.n.Integer]
[fields.d.DateTime]
[fields.g.Geo]
[fields.p.Geo3d]
[fields.v.Flat]
dimension = 2
"""
CANARIES = {}


def canary(workaround):
    return lambda shows_defect: CANARIES.setdefault(workaround, shows_defect)


@pytest.fixture
def engine(tmp_path):
    index = laurus.Index(str(tmp_path / "index"), laurus.Schema.from_toml(SCHEMA))
    yield index
    index.close()


def commit(engine, documents, prefix="d"):
    engine.put_documents([(f"{prefix}{n}", fields) for n, fields in enumerate(documents)])
    engine.commit()


def ids(engine, query, **options):
    return [hit.id for hit in engine.search(query, **options)]


@canary(Defect.EARLY_STOP)
def the_best_hit_comes_too_late(engine):
    commit(engine, [{"t": "x y"}] * 99 + [{"t": "x x y y z"}] + [{"t": "z z"}] * 300)
    return all(
        ids(engine, query, limit=200)[0] == "d99" and "d99" not in ids(engine, query)
        for query in ("+t:x +t:y", "t:x t:absent")
    )


@canary(Defect.UNSTABLE_TIES)
def pages_of_one_term_overlap(engine):
    rng = random.Random(1)
    commit(engine, [{"t": "x " * rng.randint(1, 3)} for _ in range(300)])
    pages = [ids(engine, "t:x", offset=start) for start in range(0, 100, 10)]
    return len({hit for page in pages for hit in page}) < 100


@canary(Defect.SHUFFLED_PAGES)
def pages_of_a_range_overlap_after_a_merge(engine):
    rng = random.Random(1)
    for batch in range(125):
        commit(engine, [{"n": 1}] * rng.choice([1, 3, 10, 40]), prefix=f"{batch}.")
    pages = [ids(engine, "n:[1 TO 1]", offset=start, limit=200) for start in range(0, 3000, 200)]
    return len({hit for page in pages for hit in page}) < sum(map(len, pages))


@canary(Defect.GHOSTS)
def an_empty_segment_lists_deleted_documents(engine):
    for length in range(1, 105):
        commit(engine, [{"t": "word " * length}])
    return "unknown_0" in ids(engine, '(-_id:"")', limit=1000)


@canary(Defect.SKEWED_QUANTIZER)
def a_long_query_vector_misleads_product_quantization(_):
    quantizer = "quantizer = {ProductQuantization = {subvector_count = 8}}"
    engine = laurus.Index(
        schema=laurus.Schema.from_toml(f"[fields.v.Hnsw]\ndimension = 8\n{quantizer}")
    )
    rng = random.Random(1)
    commit(engine, [{"v": [rng.gauss() for _ in range(8)]} for _ in range(400)])
    short, long = ([length, *[0.0] * 7] for length in (1.0, 4.0))
    return ids(engine, laurus.VectorQuery("v", short)) != ids(engine, laurus.VectorQuery("v", long))


@canary(Defect.EXPANSION_CAP)
def a_wildcard_stops_at_fifty_tokens(engine):
    commit(engine, [{"t": f"pre{n}"} for n in range(60)])
    return len(ids(engine, "t:pre*", limit=99)) == 50


@canary(Defect.IGNORED_EXCLUSION)
def a_prohibited_fuzzy_word_comes_back(engine):
    commit(engine, [{"t": "x rust"}], prefix="a")
    commit(engine, [{"t": "x"}], prefix="b")
    return "a0" in ids(engine, "t:x -t:rusk~1") and "a0" in ids(engine, "t:x -t:ru*")


@canary(Defect.LOOSE_PHRASE)
def phrases_skip_stop_words_and_match_greedily(engine):
    commit(engine, [{"t": "red and green"}, {"t": "red fox fox big dog"}])
    return ids(engine, 't:"red green"') and not ids(engine, 't:"red fox dog"~1')


@canary(Defect.NO_ESCAPES)
def quotes_do_not_protect_a_value(engine):
    commit(engine, [{"k": " lead"}, {"k": "f() x"}, {"k": 'say "hi"'}])
    return not ids(engine, 'k:" lead" k:"f() x"') and not ids(engine, r'k:"say \" k:"hi\"')


@canary(Defect.ROUNDED_VALUES)
def neighbouring_values_merge(engine):
    commit(engine, [{"n": 2**53 + 1, "d": "1970-01-01T00:00:10.7Z"}])
    return ids(engine, f"n:[* TO {2**53}]") == ids(engine, "d:[* TO 10.5]") == ["d0"]


@canary(Defect.CLIPPED_CIRCLE)
def a_circle_ends_at_the_date_line(engine):
    commit(engine, [{"g": (0.0, 179.9)}, {"g": (0.0, -179.9)}])
    return ids(engine, "g:geo_distance(0, 179.9, 100000)") == ["d0"]


@canary(Defect.EMPTY_SHAPE)
def a_shape_without_area_finds_nothing(engine):
    commit(engine, [{"g": (1.0, 2.0)}])
    return not ids(engine, "g:geo_bbox(1, 0, 1, 5)") and ids(engine, "g:geo_bbox(1, 0, 2, 5)")


@canary(Defect.SCORED_NEGATION)
def lacking_a_word_outranks_having_one(engine):
    commit(engine, [{"t": "rust java"}] * 2 + [{"t": "other"}] * 9)
    return ids(engine, "t:rust (-t:java)", limit=20)[-1] in ("d0", "d1")


@canary(Defect.NEAREST_PER_SEGMENT)
def nearest_gives_k_for_each_segment(engine):
    for prefix in "ab":
        commit(engine, [{"p": (float(n), 0.0, 0.0)} for n in range(5)], prefix)
    return len(ids(engine, "p:geo3d_nearest(0, 0, 0, 2)")) == 4


def hybrid(engine, lexical, **options):
    near = laurus.VectorQuery("v", [1.0, 0.0])
    return engine.search(laurus.SearchRequest(lexical_query=lexical, vector_query=near, **options))


@canary(Defect.UNFILTERED_VECTORS)
def a_prohibited_document_returns_as_a_vector_hit(engine):
    commit(engine, [{"t": "spam", "v": [1.0, 0.0]}, {"t": "ham", "v": [0.0, 1.0]}])
    not_spam = laurus.BooleanQuery()
    not_spam.must_not(laurus.TermQuery("t", "spam"))
    return "d0" in [hit.id for hit in hybrid(engine, not_spam)]


@canary(Defect.CLAMPED_SIMILARITY)
def all_dissimilar_vectors_score_zero(engine):
    commit(engine, [{"v": [-1.0, 0.0]}, {"v": [-0.1, 1.0]}])
    return [hit.score for hit in engine.search(laurus.VectorQuery("v", [1.0, 0.0]))] == [0, 0]


@canary(Defect.SHIFTING_FUSION)
def a_fused_score_depends_on_the_limit(engine):
    commit(engine, [{"t": "x " * (n + 1), "v": [1.0, n / 10]} for n in range(12)])
    term = laurus.TermQuery("t", "x")
    return hybrid(engine, term, limit=1)[0].score < hybrid(engine, term, limit=10)[0].score


@pytest.mark.parametrize("workaround", Defect)
def test_the_engine_still_has_the_defect(engine, workaround):
    assert CANARIES[workaround](engine)


def test_every_workaround_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "workarounds.md").read_text(encoding="utf-8")
    assert [name for name in Defect if f"| `{name}` |" not in manual] == []
