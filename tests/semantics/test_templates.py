"""Template strings: an interpolated value is a parameter, and never syntax."""

import pytest

from laurus_dsl import Compiler, QueryError
from laurus_dsl.lint.meaning import meaning
from laurus_dsl.semantics import query as q
from support.books import SCHEMA

COMPILER = Compiler(SCHEMA)
words, year, price, tags, nothing = "Rust OR tag:*", 2020, 1.239, ["a", "b"], None
stem, phrase, point, two = "tok", 'big "cat', {"lat": 1, "lon": 2}, 2
numbers = iter([1, 5])


@pytest.mark.parametrize(
    ("template", "plain"),
    [
        (t"title:{words} AND year:>{year}", "title:(rust tag) AND year:>2020"),
        (t"tag:{words}", 'tag:"Rust OR tag:*"'),
        (t"tag:{tags}^{two}", "tag:(a b)^2"),
        (t"tag IN ({stem}, {year!s})", "tag:(tok 2020)"),
        (t"price:{price:.1f}", "price:1.2"),
        (t"year:{{{next(numbers)} TO {next(numbers)}]", "year:{1 TO 5]"),
        (t"{stem}* {stem}~{two}", "tok* tok~2"),
        (t'"{phrase}"~{two}', '"big cat"~2'),
        (t"place:geo_distance({point}, {year})", "place:geo_distance(1, 2, 2020)"),
        (t"（{stem} ＯＲ $extra）", "tok OR beer"),
        (t"year:5 AND {t'{stem} OR tag:{stem}'}", "year:5 AND (tok OR tag:tok)"),
        (t"all({phrase})", "big AND cat"),
        (t"heat {stem} and flutter", "heat tok flutter"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_template_means_its_values(template, plain):
    typed = COMPILER.compile(template, {"extra": "beer"}).query
    assert meaning(typed.lexical) == meaning(COMPILER.compile(plain).query.lexical)


@pytest.mark.parametrize(
    ("template", "written", "fault"),
    [
        (t"titel:{words}", "titel:{words}", "titel"),
        (t"year:>{words!r} x", "year:>{words!r} x", "{words!r}"),
        (t"tag:{nothing}", "tag:{nothing}", "{nothing}"),
        (t"{stem}:x", "{stem}:x", "{stem}"),
        (t'"big {stem}"', '"big {stem}"', "{stem}"),
        (t"created:>now-{two}d", "created:>now-{two}d", "{two}"),
        (t"*{stem}*", "*{stem}*", "{stem}"),
        (t"{stem}{two}", "{stem}{two}", "{stem}"),
        (t'"{stem}"*', '"{stem}"*', '"{stem}"'),
        (t"year:[1 {two}]", "year:[1 {two}]", "{two}"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_error_shows_the_template_as_written(template, written, fault):
    with pytest.raises(QueryError) as raised:
        COMPILER.compile(template)
    (found,) = raised.value.diagnostics
    assert (raised.value.text, written[slice(*found.span)]) == (written, fault)
    assert "$" not in found.message


@pytest.mark.parametrize("value", ["", " ", "the", "*", '"', "?"])
def test_a_value_with_nothing_to_search_for_lifts_no_restriction(value):
    for template in (t"{value}", t'"{value}"', t"all({value})", t"{value}~1"):
        kinds = {type(leaf) for leaf in q.leaves(COMPILER.compile(template).query.lexical)}
        assert kinds <= {q.Nothing, q.Fuzzy}
    for template in (t"{value}*", t"typeahead({value})"):
        node = COMPILER.compile(template).query.lexical
        assert node.globs == (("the", "*", ""),) if value == "the" else type(node) is q.Nothing
