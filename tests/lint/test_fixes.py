"""Safe fixes and formatting keep the hits, on the real engine."""

import random

import pytest

from laurus_dsl import QueryError
from laurus_dsl.lint.linter import Linter
from laurus_dsl.lint.reference import EXAMPLE_SCHEMA
from laurus_dsl.lint.rewriting import formatted, result
from laurus_dsl.syntax.files import read_passages, split_lines
from support.lint_queries import random_query
from support.query_files import split_queries


def fixed(text, schema=EXAMPLE_SCHEMA, *, unsafe=False, **options):
    passages = read_passages(split_lines(text))
    return result(Linter(schema, **options).fix_passages(passages, unsafe=unsafe))


def tidied(text):
    return result(formatted(text)[0])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a1 OR b1 AND c1\n", "a1 OR (b1 AND c1)\n"),
        ("  the rust of java", "  rust java"),
        ("the AND rust go^2", "+rust go^2"),
        ("rust -java -java", "rust -java"),
        ("\ufeffa1 OR\r\n  # b\r\n  b1 AND c1\r\n", "\ufeffa1 OR\r\n  # b\r\n  (b1 AND c1)\r\n"),
        ("the\n  rust\n  java\ngo", "rust\n  java\ngo"),
    ],
)
def test_safe_fixes(before, after):
    assert fixed(before) == after


@pytest.mark.parametrize(
    "text",
    [
        *("rust rust", "titel:rust", "rust not java", "'rust'", "(rust", "the #tag"),
        "rust\n  # a comment that the fix would take with it\n  the",
        "# laurus-dsl: ignore[mixed-and-or]\na1 OR b1 AND c1",
    ],
)
def test_other_fixes_are_not_applied(text):
    assert fixed(text) == text


def test_unsafe_fixes_are_applied_on_request():
    assert fixed("titel:rust not tag:java go go", unsafe=True) == "title:rust NOT tag:java go"


@pytest.mark.parametrize("rewrite", ["fmt", "fix", "raw"])
def test_hits_and_scores_stay_and_a_second_run_changes_nothing(engines, rewrite):
    engine, choose = engines["vector"], random.Random(rewrite)
    changed = 0
    for _ in range(80):
        text = random_query(choose)
        if choose.random() < 0.3:
            text = text.replace(" AND ", "\r\n # note\r\n  AND ")
        run = (
            tidied if rewrite == "fmt" else lambda t: fixed(t, engine.schema, raw=rewrite == "raw")
        )
        new = run(text)
        assert run(new) == new
        assert new.count("# note\r\n") == text.count("# note\r\n")
        (before,), (after,) = split_queries(text), split_queries(new)
        try:
            expected = engine.scores(before.query) if new != text else None
        except QueryError:
            continue
        if expected is not None:
            changed += 1
            assert engine.scores(after.query) == expected, (text, new)
    assert changed > 8


def test_formatting_never_joins_or_splits_queries():
    choose = random.Random(2)
    parts = ["a", " ", "  ", "\n", "\n", "\r\n", "(", ")", '"', " and ", "#", "\t", "f:", "\\"]
    for _ in range(3000):
        text = "".join(choose.choices(parts, k=choose.randrange(14)))
        new = tidied(text)
        assert [p.line for p in split_queries(new)] == [p.line for p in split_queries(text)], text
        assert tidied(new) == new, text
        assert "".join(new.lower().split()) == "".join(text.split()), text
