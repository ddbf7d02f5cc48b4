"""Stages as they are parsed, checked, formatted, completed and coloured."""

import pytest

from laurus_dsl import Compiler, QueryError
from laurus_dsl.editor.checking import findings
from laurus_dsl.editor.completion import complete
from laurus_dsl.editor.highlighting import highlight
from laurus_dsl.lint.linter import Linter
from laurus_dsl.lint.reference import EXAMPLE_SCHEMA as SCHEMA
from laurus_dsl.syntax.parser import parse
from laurus_dsl.syntax.printer import format_query

LONG = 'rust | stats avg(price) as "a b" by bucket(created, 1d), tag | where tag:(x y) | sort -tag'


@pytest.mark.parametrize(
    ("text", "rule", "culprit", "corrected"),
    [
        ("Home | About", "syntax-error", "About", "Home About"),
        ("Home | About | Jobs", "syntax-error", "About", "Home About Jobs"),
        ("News | Top stories", "unknown-column", "stories", "News Top stories"),
        ("| top tag", "syntax-error", "|", "* | top tag"),
        ("rust | stat count", "syntax-error", "stat", "rust | stats count"),
        ("rust | stats count by", "syntax-error", "stats", None),
        ("rust | sort -yaer", "unknown-column", "yaer", "rust | sort -year"),
        ("rust | stats avg(title)", "wrong-column", "title", "rust | stats avg(year)"),
        ("rust | stats mean(year)", "unknown-function", "mean", "rust | stats avg(year)"),
        ("* | top tag | where cuont:>1", "unknown-field", "cuont", "* | top tag | where count:>1"),
        ("* | stats count, count", "bad-stage", "count", None),
        ("* | top tag year", "bad-stage", "year", None),
        ("* | limit -1", "bad-stage", "-", None),
        ("* | stats count by bucket(year, 0)", "bad-number", "0", None),
        ("* | stats count by bucket(created, 5)", "bad-arguments", "5", None),
        ("* | where embedding:[1, 2, 3]", "bad-stage", "embedding:[1, 2, 3]", None),
        ("*" + " | limit 1" * 101, "limit-exceeded", "limit", None),
    ],
)
def test_a_mistake_has_a_span_and_a_fix(text, rule, culprit, corrected):
    with pytest.raises(QueryError) as raised:
        Compiler(SCHEMA).compile(text)
    (found,) = raised.value.diagnostics
    assert (found.rule, text[slice(*found.span)]) == (rule, culprit)
    assert raised.value.corrected == corrected


@pytest.mark.parametrize("text", ["a || b", "a|b", "a |b", '"a | limit 1"', "(a | limit 1)"])
def test_other_pipes_start_no_stage(text):
    assert not parse(text).stages


def test_a_templates_value_is_never_a_stage():
    words, column, rows = "x | limit 0", "year", 3
    pipeline = Compiler(SCHEMA).compile(t"{words} | sort -{column} | limit {rows}").goal.pipeline
    assert (pipeline.stages[0].keys[0].field.name, pipeline.stages[1].count) == ("year", 3)


def test_formatting():
    text = "a  |  STATS count ,avg( price ) AS m BY tag\n| where m:>1 and tag:x | sort -m ,tag"
    tidy = "a | stats count, avg(price) as m by tag\n    | where m:>1 AND tag:x | sort -m, tag"
    assert format_query(text) == tidy


def test_the_linter_looks_inside_where_and_needs_no_schema():
    text = "rust | stats count by year | where count:>5 AND count:<2"
    assert [found.rule for found in Linter(SCHEMA).check_query(text)] == ["never-matches"]
    assert Linter().check_query(LONG) == Linter(SCHEMA).check_query(LONG) == []
    assert [found.rule for found in Linter(raw=True).check_query(LONG)] == ["raw-misread"]


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("rust | s", ["stats ", "sort "]),
        ("rust | stats me", ["median("]),
        ("rust | stats avg(", ["year", "price", "_score"]),
        ("rust | stats count ", ["as ", "by "]),
        ("rust | stats count by b", ["body", "bucket("]),
        ("rust | stats count as n by tag | sort -", ["tag", "n"]),
        ("rust | top tag | where c", ["count:"]),
    ],
)
def test_completion(text, offered):
    assert [each.text for each in complete(text, len(text), SCHEMA)] == offered


def test_colours():
    text = "a | stats count as n | where n:1"
    kinds = "word operator function function operator field operator function field number"
    assert [part.kind for part in highlight(text, SCHEMA)] == kinds.split()


@pytest.mark.parametrize("schema", [SCHEMA, None])
def test_every_prefix_can_be_typed(schema):
    for end in range(len(LONG) + 1):
        text = LONG[:end]
        assert all(each.start <= end for each in complete(text, end, schema))
        assert all(part.end <= end for part in highlight(text, schema))
        assert all(found.span.end <= end for found in findings(text, schema))
