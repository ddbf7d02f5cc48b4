import random
import re
from pathlib import Path

import pytest

from laurus_dsl import Compiler, QueryError
from laurus_dsl.diagnostics import apply_edits
from laurus_dsl.lint import linter as linter_module
from laurus_dsl.lint.catalog import LINT_RULES, RAW_RULES, RULES
from laurus_dsl.lint.linter import Linter
from laurus_dsl.lint.reference import EXAMPLE_SCHEMA, markdown
from laurus_dsl.semantics.mistakes.finder import COMPILER_RULES, LINTER_RULES
from laurus_dsl.syntax.files import read_passages, split_lines
from support.lint_queries import random_query

ROOT = Path(__file__).parents[2]


def rules_in(text, schema=EXAMPLE_SCHEMA, **options):
    findings = Linter(schema, **options).check_passages(read_passages(split_lines(text)))
    return [finding.diagnostic.rule for finding in findings]


def rules_when_run(text, params):
    try:
        compiled = Compiler(EXAMPLE_SCHEMA).compile(text, params)
        assert compiled.request
    except QueryError as error:
        return [(found.rule, found.severity) for found in error.diagnostics]
    return [(found.rule, found.severity) for found in compiled.diagnostics]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_documented_examples(rule):
    if rule.params is not None:
        assert rules_when_run(rule.bad, rule.params) == [(rule.name, rule.severity)]
        assert rules_when_run(rule.good, rule.params) == []
        assert rules_in(rule.bad) == []
        return
    options = {"raw": rule in RAW_RULES, "extend_select": [rule.name]}
    findings = Linter(EXAMPLE_SCHEMA, **options).check_passages(
        read_passages(split_lines(rule.bad))
    )
    assert [(f.diagnostic.rule, f.diagnostic.severity) for f in findings] == [
        (rule.name, rule.severity)
    ]
    assert rules_in(rule.good, **options) == []


def test_every_rule_in_the_source_is_documented():
    sources = [*ROOT.glob("laurus_dsl/syntax/*.py"), *ROOT.glob("laurus_dsl/semantics/*.py")]
    text = "".join(path.read_text() for path in [*sources, ROOT / "laurus_dsl/compiler.py"])
    named = set(re.findall(r'(?:refusal|\.warn|Diagnostic)\(\s*"([a-z0-9-]+)"', text))
    own = {rule.name for rule in (*LINT_RULES, *RAW_RULES)}
    assert named == RULES.keys() - own


def test_the_reference_is_fresh():
    advice = "Run: laurus-dsl rule --markdown > docs/rules.md"
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == markdown(), advice


# For each rule: the queries that break it and no other, and near misses that break none.
CASES = {
    "never-matches": (
        [
            *("+rust -rust", "rust -Rust", "rust java -java -rust", "+title:rust -rust"),
            *("tag:a AND tag:b", "draft:true AND draft:false", "year:2020 AND year:>2020"),
            *("+year:2020 -year:[2000 TO 2030]", "+title:rust -title:*", "rust -*"),
            *("created:2024-03 AND created:2024-04", "java OR (+rust -rust)", "+(+a1 +b1) -b1"),
            *("+year:>5 +(+rust +year:<5)", "+(rust java) -(java rust go)", "+rust +(-rust)"),
            *("(+rust -rust)^2", '+"big cat" -"big cat"', "+rust^2 -rust", "+rus* -rus*"),
        ],
        [
            *("+rust -title:rust", "rust java -rust", "title:rust AND title:java", "+$a -$b"),
            *("year:>=5 AND year:<=5", "year:>5 AND price:<5", "+year:[1 TO 9] -year:5"),
            *("tag:a OR tag:b", "+title:* -title:rust", "rust OR -rust", "-(+a1 +b1) +a1"),
        ],
    ),
    "optional-clause": (
        ["+rust java", "rust java AND go", "+rust tag:a tag:b", "go OR (+rust java)"],
        ["+rust java^1", "rust -java", "+rust +(java go)", '+tag:a embedding:"x"'],
    ),
    "duplicate-clause": (
        ["rust Rust", "rust AND rust", "go -rust -rust", "(a1 b1) (a1 b1)", "year:5 year:[5 TO 5]"],
        ["rust rust^2", "rust title:rust", "tag:a tag:A", "(a1 b1) (a1 c1)", "rust~1 rust~2"],
    ),
    "dropped-clause": (["the rust", "rust & java", "title:(of rust)"], ["tag:the", '"the rust"']),
    "mixed-and-or": (
        ["a1 AND b1 OR c1", "a1 and b1 or c1 and d1", "a1 || b1 && c1", "go^2 (a1 OR b1 AND c1)"],
        ["(a1 AND b1) OR c1", "a1 AND (b1 OR c1)", "a1 OR b1 OR c1"],
    ),
    "lowercase-not": (
        ["rust not java", "not java", "rust Not tag:a", "rust or not java", "+rust not java"],
        [
            "rust and not java",
            "tag:not rust",
            "knot java",
            "nothing java",
            "rust? ru?t",
            '"not java"',
        ],
    ),
    "not-in-sentence": (
        ["DRONE ENGINE NOT STARTING", "BIG DRONE NOT FLYING TODAY"],
        ["NASA NOT ESA", "drone engine NOT starting", "A1 AND NOT C1", "A1 B1 NOT tag:C"],
    ),
    "regex-like": (
        ["/rust/i", "title:rus.*", "rust|java", r"title:v\d+", "tag:/ab.*/i", "tag:.*rust"],
        ["tag:/a/b/", "tag:report.*", "title:v1.*", "tcp/ip", "https://example.org/a/", "/rus.*/"],
    ),
    "literal-regex": (["/rust/", "tag:/usr/", r"tag:/a\.b/"], ['tag:"/usr/"', "tag:/usr/*"]),
    "wildcard-in-field": (["tit*:rust", r"book.\*:rust"], ["*:*", "tag:a*:b", "title:rus*"]),
    "bad-escape": ([r"tag:C\users", r"tag:\ud800"], [r"caf\u00e9", r"tag:C\\users"]),
    "leading-wildcard": (
        ["*ing", "title:?ust", "tag:*x*", "go (*ing)", "go -*ing"],
        ["ing*", "*", "*:*", "title:*", r"tag:\*x", "*東京*", "year:[* TO 5]"],
    ),
    "wildcard-in-phrase": (
        ['"big ca*"', '"ca* big"', 'tag:"ab*"', '"big c?t"', '"big *at"', 'tag:"prod-*"', '"x-*"'],
        [r'"big ca\*"', '"2*3 grid"', '"big cat?"', 'embedding:"ca*"', 'ca* "big cat"'],
    ),
    "minus-in-value": (
        ["title:-rust", "tag: -spam", "tag:!spam"],
        ["year:-5", "tag:-5", "tag:x-ray", 'tag:"-x"', "title:(go -rust)"],
    ),
    "comma-in-value": (
        ["tag:a,b", "tag:a, rust", "tag:(a, b)", "title:rust,java"],
        ['tag:"a,b"', r"tag:a\,b", "rust, java", "title:rust, java", "tag:1,000"],
    ),
    "invisible-character": (["tag:a\u200b", '"big\0cat"'], ["big\u3000cat", "tag:👩\u200d💻"]),
    "single-quotes": (["'big cat'", "tag:'a'"], ["baker's dozen", "'90s bakers", "rock'n'roll"]),
    "sql-syntax": (
        [
            "tag = news",
            "year != 5",
            "title LIKE '%rust",
            "tag NOT IN (a1, b1)",
            "year BETWEEN 1 AND 5",
        ],
        [
            "tag:IN",
            "tag IN (a1, b1)",
            "tag:IN (a1 b1)",
            "tag: IN",
            "year: >5",
            "rust !java",
            "tag:a=b",
        ],
    ),
    "trailing-comment": (["rust # the best", "+rust # note"], ["tag:c# rust", "rust #lang"]),
    "geo3d-degrees": (
        [
            *("position:geo3d_nearest(35, 139, 0, 5)", "position:geo3d_distance(-3.5, 2, 90, 900)"),
            "position:geo3d_bbox(30, 130, 0, 40, 140, 1000)",
        ],
        [
            *("position:geo3d_nearest(35m, 139m, 0m, 5)", "position:geo3d_distance(1, 2, 3, 4)"),
            *("position:geo3d_nearest(-3.9e6, 3.3e6, 3.7e6, 5)", "position:geo3d_nearest($p, 5)"),
        ],
    ),
    "radius-in-km": (
        ["place:geo_distance(35, 139, 0.5)", "position:geo3d_distance(wgs84(35, 139), 10)"],
        [
            *("place:geo_distance(35, 139, 50m)", "place:geo_distance(35, 139, 100)"),
            *("place:geo_distance(35, 139, $r)", "position:geo3d_nearest(wgs84(35, 139), 10)"),
        ],
    ),
}


@pytest.mark.parametrize(("rule", "query"), [(r, q) for r, (bad, _) in CASES.items() for q in bad])
def test_a_fault_gives_one_finding_and_its_fix_cures_it(rule, query):
    linter = Linter(EXAMPLE_SCHEMA)
    found = linter.check_query(query)
    assert [each.rule for each in found] == [rule]
    if fix := found[0].fix:
        left = linter.check_query(apply_edits(query, fix.edits))
        assert not [each for each in left if each.rule == rule or each.severity == "error"]


@pytest.mark.parametrize("query", [query for _, good in CASES.values() for query in good])
def test_near_misses_give_none(query):
    assert rules_in(query) == []


@pytest.mark.parametrize("rule", [each.rule for each in COMPILER_RULES.rules], ids=lambda r: r.name)
def test_a_search_hears_of_each_likely_mistake(rule):
    assert Compiler(EXAMPLE_SCHEMA).compile(rule.bad).diagnostics == Linter(
        EXAMPLE_SCHEMA
    ).check_query(rule.bad)


def test_every_lint_rule_has_cases():
    assert {rule.name for rule in LINT_RULES} - CASES.keys() == {"unused-ignore"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("+rust -rust", ["never-matches"]),
        ("year:<5 AND year:>9", ["never-matches"]),
        ("year > 2020", ["sql-syntax"]),
        ("place:geo_distance(135, 39, 5km)", ["bad-coordinate"]),
        ('any:thing AND owner:"" AND $name AND a:1 AND a:2', []),
    ],
)
def test_without_a_schema(query, expected):
    assert rules_in(query, None) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("titel:*ust? AND (rust rust", ["syntax-error"]),
        ("+titel:rust -titel:rust", ["unknown-field", "unknown-field"]),
        ("+rust OR java", ["required-in-or"]),
        ('+rust tag:a embedding:"x"', ["optional-filter"]),
        ("titel:rust go go", ["unknown-field", "duplicate-clause"]),
    ],
)
def test_one_fault_causes_no_other_findings(query, expected):
    assert rules_in(query) == expected


def test_a_multi_valued_field_may_be_in_two_ranges():
    schema = type(EXAMPLE_SCHEMA)({"fields": {"n": {"Integer": {"multi_valued": True}}}})
    assert rules_in("n:1 AND n:2", schema) == []


@pytest.mark.parametrize("schema", [None, EXAMPLE_SCHEMA])
def test_the_short_cuts_hide_no_finding(monkeypatch, schema):
    choose = random.Random(3)
    known = [query for pair in CASES.values() for queries in pair for query in queries]
    pieces = [*known, *(random_query(choose) for _ in range(100))]
    shapes = ["{} {}", "({}){}", "{}\t{}", "+({}) -({})"]
    queries = [choose.choice(shapes).format(*choose.sample(pieces, 2)) for _ in range(600)] + known
    linter = Linter(schema)
    quick = {query: linter.check_query(query) for query in queries}
    for rules in (COMPILER_RULES, LINTER_RULES):
        monkeypatch.setattr(rules, "has_sign", lambda _: True)
        monkeypatch.setattr(rules, "suspected", lambda _, rules=rules: rules.rules)
    monkeypatch.setattr(linter_module.logic, "is_plain", lambda _: False)
    for query, found in quick.items():
        assert linter.check_query(query) == found, query


def test_what_never_matches_has_no_hits_on_the_engine(engines):
    engine, choose = engines["vector"], random.Random(5)
    linter = Linter(engine.schema, select=["never-matches"])
    leaves = ["rust", "t:rust", "java", "n:>2", "n:<2", "n:5", "k:Foo", "k:AND", "t:*", "ok:true"]
    reported = 0
    for _ in range(400):
        query = " ".join(choose.choice(["+", "+", "-", ""]) + choose.choice(leaves) for _ in "abc")
        if linter.check_query(query):
            reported += 1
            assert engine.scores(query) == {}, query
    assert reported > 30
