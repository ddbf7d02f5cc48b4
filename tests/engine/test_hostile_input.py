"""Text full of syntax, bound or typed, on the real engine."""

import random
import re

import laurus
import pytest

from laurus_dsl import QueryError, connect
from laurus_dsl.semantics import query as q
from laurus_dsl.syntax.quoting import quote
from support.generated import SCHEMA, Queries, fill
from support.servers import ENGINES, fresh_index

PIECES = [
    *("rust", "java", "x", "AND", "or", "and", "NOT", "TO", "v:", "k:", "_id:", "owner:b", "$p"),
    *"\"\\()[]{}^~*?:+-!<>,/'“「",
    *(
        " ",
        " ",
        " ",
        "  ",
        "\n",
        "\t",
        "\0",
        "\u3000",
        "é",
        "İ",
        "½",
        "😀",
        "हिन्दी",
        "ꙮ",
        "~2",
        "^9",
    ),
]


def hostile(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 7)))


@pytest.mark.parametrize("kind", ENGINES)
def test_a_bound_string_is_never_syntax(kind, tmp_path):
    rng = random.Random(1)
    values = list(dict.fromkeys(hostile(rng) for _ in range(150)))
    keyword = {"Text": {"analyzer": "keyword"}}
    fields = {"t": {"Text": {}}, "k": keyword, "owner": keyword, "v": {"Flat": {"dimension": 2}}}
    with fresh_index(kind, tmp_path / "index") as index:
        index.create_index({"fields": fields})
        for owner in "ab":
            index.put_documents(
                (f"{owner}{n}", {"t": value, "k": value, "owner": owner})
                for n, value in enumerate(values)
            )
            index.commit()

        def found(text, value):
            results = index.search(text, params={"p": value}, limit=1000)
            owner, bound = results.query.lexical.must
            assert owner.token == "a" and not results.query.lexical.must_not
            assert {leaf.span for leaf in q.leaves(bound)} == {bound.span}
            assert results.complete
            return {hit.id for hit in results.hits}

        for n, value in enumerate(values):
            assert found("+owner:a +k:$p", value) == {f"a{n}"}, value
            assert found(f"+owner:a +k:{quote(value)}", value) == {f"a{n}"}, value
            by_words = found("+owner:a +t:$p", value)
            assert all(hit.startswith("a") for hit in by_words), value
            assert f"a{n}" in by_words or not re.search(r"\b(rust|java)\b", value), value


def test_whatever_compiles_is_run_without_complaint(tmp_path):
    rng, compiled = random.Random(1), []
    with connect(tmp_path / "index") as index:
        queries = Queries(fill(index, commits=2, size=60), seed=1)
        for _ in range(1200):
            text = queries.list(depth=0).text
            for _ in range(rng.randint(1, 2)):
                cut = rng.randrange(len(text) + 1)
                text = text[:cut] + rng.choice(PIECES) + text[cut + rng.randrange(3) :]
            try:
                index.search(text)
                compiled.append(index.compile(text).request.query)
            except QueryError as error:
                assert all(0 <= a <= b <= len(text) for a, b in (d.span for d in error.diagnostics))
            if len(compiled) == 200:
                break
    engine = laurus.Index(str(tmp_path / "index"))
    for text in compiled:
        engine.search(text)
    engine.close()
    assert len(compiled) == 200


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize(
    "text",
    [
        "(java OR x AND -" * 100 + "android" + ")" * 100,
        "(ka* OR x AND " * 100 + "tag:*" + ")^1.1" * 100,
        " ".join(f"w{n}" for n in range(5_000)) + " android",
        "android " + "x" * 900_000,
        "android " + "?" * 20_000 + " " + "*a" * 5_000 + " " + "語" * 5_000,
        "android a~255 price:<1e308 level:>-1e300 created:<99999999999999999999",
    ],
    ids=["nested", "nested-checked", "wide", "long-word", "long-patterns", "extremes"],
)
def test_queries_near_the_limits_run(index, text):
    index.create_index(SCHEMA)
    index.put_document("a", {"title": "android x kaka"})
    index.commit()
    assert len(index.search(text).hits) == index.count(text) == 1
