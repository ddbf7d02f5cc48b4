"""What parameters add to a query is counted, whatever the clause."""

import pytest

from laurus_dsl import QueryError, Schema
from laurus_dsl.compiler import Compiler

FIELDS = {"text": {"Text": {}}, "tag": {"Text": {"analyzer": "keyword"}}, "n": {"Integer": {}}}
COMPILER = Compiler(Schema({"fields": FIELDS, "default_fields": ["n", "text"]}))
WORDS = [f"w{n}" for n in range(5_000)]


@pytest.mark.parametrize(
    ("clause", "value"),
    [
        ("$p", " ".join(WORDS)),
        ("$p", list(range(5_000))),
        ("text:$p", "-".join(WORDS)),
        ("text:$p", "again " * 5_000),
        ("text:$p~1", "-".join(WORDS)),
        ("all($p)", " ".join(WORDS)),
        ("tag:$p", " ".join(WORDS)),
        ("tag IN ($p)", WORDS),
        ("n:$p", range(10**30)),
    ],
    ids=lambda given: str(given)[:12],
)
def test_many_uses_of_a_large_parameter_get_one_error(clause, value):
    with pytest.raises(QueryError) as raised:
        COMPILER.compile(f"{clause} " * 2_000, {"p": value})
    errors = [found for found in raised.value.diagnostics if found.severity == "error"]
    assert [found.rule for found in errors] == ["limit-exceeded"]


def test_the_limit_is_exact():
    COMPILER.compile("n:$p", {"p": [7] * 100_000})
    with pytest.raises(QueryError, match="100,000 clauses"):
        COMPILER.compile("n:$p", {"p": [7] * 100_001})


def test_the_stages_of_a_pipeline_share_the_limit():
    with pytest.raises(QueryError, match="100,000 clauses") as raised:
        COMPILER.compile("n:$p" + " | where n:$p" * 50, {"p": list(range(5_000))})
    assert len(raised.value.diagnostics) == 1
