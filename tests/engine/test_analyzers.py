"""The client's model of each analyzer, against the tokens that the engine indexes."""

import os
import random
import subprocess
import sys
from pathlib import Path

import laurus
import pytest
import tomli_w

from laurus_dsl import Compiler, Schema
from laurus_dsl.semantics import query as q
from support.servers import ENGINES, KINDS, fresh_index


def analyzer(tokenizer, *filters, chars=()):
    def part(each):
        return {"type": each} if isinstance(each, str) else each

    return {
        "tokenizer": part(tokenizer),
        "token_filters": [*map(part, filters)],
        "char_filters": [*map(part, chars)],
    }


ANALYZERS = {
    "porter": analyzer("regex", "lowercase", "stop", "stem"),
    "suffixes": analyzer("whitespace", {"type": "stem", "stem_type": "simple"}, "flatten_graph"),
    "stop_first": analyzer("regex", "stop", "lowercase", {"type": "limit", "limit": 4}),
    "segments": analyzer("unicode_word", "lowercase"),
    "bigrams": analyzer({"type": "ngram", "min_gram": 2, "max_gram": 2}),
    "grams": analyzer({"type": "ngram", "min_gram": 1, "max_gram": 3}, "lowercase"),
    "gaps": analyzer({"type": "regex", "pattern": "(,|;)", "gaps": True}, "strip", "remove_empty"),
    "folded": analyzer(
        {"type": "regex", "pattern": r"\p{Han}|[\w&&[^\p{Han}]]+(?:\+\+|#)?"},
        "lowercase",
        chars=[
            {"type": "unicode_normalization", "form": "nfkd"},
            {"type": "pattern_replace", "pattern": r"[\x{300}-\u036f]", "replacement": ""},
            {"type": "mapping", "mapping": {"ß": "ss", "o": "0", "oo": "u"}},
        ],
    ),
    "marks": analyzer("whitespace", chars=["japanese_iteration_mark"]),
}
STEMS = ["run", "hop", "cit", "relat", "agr", "siz", "control", "fall", "sky", "caf", "organ", "é"]
ENDINGS = ["", "s", "ning", "ing", "ies", "y", "ed", "eed", "ional", "ization", "fulness", "ement"]
ODD = """The for don't 3.14 U.S.A. a_b C++ c# Straße café ΟΔΟΣ 東京都 カタカナ ひらがな 時々 いすゞ
    馬鹿々々しい 々 x-ray 1,000 a:b 😀 हिन्दी l'eau 'quoted' ½ good""".split()  # noqa: SIM905


def schema_for(name):
    fields = {"t": {"Text": {"analyzer": "own"}}}
    return {"default_fields": ["t"], "analyzers": {"own": ANALYZERS[name]}, "fields": fields}


@pytest.mark.parametrize("name", ANALYZERS)
def test_the_model_gives_the_tokens_that_the_engine_indexes(name):
    choose = random.Random(1)
    words = [stem + ending for stem in STEMS for ending in ENDINGS] + ODD * 3
    texts = [
        *ODD,
        *(choose.choice([" ", ", ", ";"]).join(choose.sample(words, 5)) for _ in range(120)),
    ]
    engine = laurus.Index(schema=laurus.Schema.from_toml(tomli_w.dumps(schema_for(name))))
    engine.put_documents([(str(number), {"t": text}) for number, text in enumerate(texts)])
    engine.commit()
    model = Schema(schema_for(name)).fields["t"].analyzer
    assert model.has_tokens
    tokens = [model.tokens(text) for text in texts]
    for token in {token for each in tokens for token in each} | {*words}:
        hits = engine.search(laurus.TermQuery("t", token), limit=len(texts))
        holders = [text for text, each in zip(texts, tokens, strict=True) if token in each]
        assert sorted(texts[int(hit.id)] for hit in hits) == sorted(holders), token


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("porter", {"editors AND for AND vim": "a", "edit*": "a", 'typeahead("vim editors")': "a"}),
        ("segments", {"東京都": "b", "京都": "bc", "vim AND ...": "ad"}),
        ("grams", {"東京都": "b", "DITO": "a", "vim": "ad", "miv": ""}),
        ("folded", {"東京都": "b", "CAFÉ": "d", "Café*": "d", "c++": "d", "c": ""}),
    ],
)
def test_words_under_any_analyzer(kind, name, cases, tmp_path):
    texts = {"a": "editor for vim", "b": "東京都庁", "c": "京都府 東", "d": "vim cafe C++"}
    with fresh_index(kind, tmp_path / "index") as index:
        index.create_index(schema_for(name))
        index.put_documents({key: {"t": text} for key, text in texts.items()})
        index.commit()
        found = {query: "".join(sorted(h.id for h in index.search(query).hits)) for query in cases}
    assert found == cases


def test_a_word_for_a_dictionary_is_a_phrase_and_its_stop_words_are_dropped():
    japanese = {"Text": {"analyzer": {"language": "japanese", "dict": "ipadic"}}}
    compiled = Compiler(Schema({"fields": {"t": japanese}})).compile("東京都 AND の")
    node = compiled.query.lexical
    assert (type(node), node.text, node.slop) == (q.Unanalysed, "東京都", 0)
    assert [found.rule for found in compiled.diagnostics] == ["dropped-clause"]


@pytest.fixture(scope="module")
def dictionary(tmp_path_factory):
    if not os.path.isdir("/usr/share/mecab/dic/ipadic"):
        pytest.skip("install mecab-ipadic to run this")
    script = Path(__file__).parents[2] / "examples/japanese_dictionary.py"
    folder = tmp_path_factory.mktemp("lindera") / "ipadic"
    subprocess.run([sys.executable, script, folder], check=True)
    return str(folder)


@pytest.mark.parametrize("kind", ENGINES)
def test_lindera_with_a_real_dictionary(kind, dictionary, tmp_path):
    japanese = {"Text": {"analyzer": {"language": "japanese", "dict": dictionary}}}
    texts = {"a": "東京都の天気", "b": "京都府と東京の天気", "c": "時々ﾗｰﾒﾝを食べる"}
    cases = {"東京都": "a", "東京": "ab", "京都 AND の AND 天気": "b", "ラーメン AND 時々": "c"}
    with fresh_index(kind, tmp_path / "index") as index:
        index.create_index({"fields": {"t": japanese}})
        index.put_documents({key: {"t": text} for key, text in texts.items()})
        index.commit()
        found = {query: "".join(sorted(h.id for h in index.search(query).hits)) for query in cases}
    assert found == cases
