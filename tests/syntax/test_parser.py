"""Text in, a compact form of the tree out."""

import pytest

from laurus_dsl import QueryError, parse
from laurus_dsl.display.problems import diagnostic_lines
from laurus_dsl.syntax import tree


def compact(node, text):
    """Each clause in ‹›, rebuilt from its parts; every span must frame what it stands for."""
    if isinstance(node, tree.Token):
        assert text[node.start : node.end] == node.text
        return node.text
    if isinstance(node, (tree.And, tree.Or)):
        assert node.span == (node.operands[0].start, node.operands[-1].end)
        return f"{type(node).__name__}({' '.join(compact(each, text) for each in node.operands)})"
    if isinstance(node, (tree.Query, tree.Group)):
        return f"({' '.join(compact(chain, text) for chain in node.chains)})"
    if isinstance(node, tree.Clause):
        parts = [
            part for part in (node.prefix, node.field, node.value, node.fuzz, node.boost) if part
        ]
        assert node.span == (parts[0].start, parts[-1].end)
        return f"‹{'|'.join(compact(part, text) for part in parts)}›"
    return f"{type(node).__name__} {text[node.start : node.end]}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rust android orange", "‹rust› ‹android› ‹orange›"),
        ("a OR b AND c d", "Or(‹a› And(‹b› ‹c›)) ‹d›"),
        ("a && b || !c", "Or(And(‹a› ‹b›) ‹!|c›)"),
        ("a and not b", "And(‹a› ‹not|b›)"),
        ("a not b", "‹a› ‹not› ‹b›"),
        ("and a or", "‹and› ‹a› ‹or›"),
        ("(a or) NOT(b)", "‹(‹a› ‹or›)› ‹NOT|(‹b›)›"),
        ("a - b +c c++ --", "‹a› ‹-› ‹b› ‹+|c› ‹c++› ‹--›"),
        ("-title : rust~1^2", "‹-|title :|rust|~1|^2›"),
        ("a~ 2024", "‹a|~› ‹2024›"),
        ("level:-5 iata:AND tag:a:b", "‹level:|-5› ‹iata:|AND› ‹tag:|a:b›"),
        (
            "https://example.org/a 12:30 a@b.example",
            "‹https://example.org/a› ‹12:30› ‹a@b.example›",
        ),
        ("t：「東京 駅」\u3000“a b”~2", "‹t：|「東京 駅」› ‹“a b”|~2›"),
        (r'a\ b "c \" d" f\(x\)', r'‹a\ b› ‹"c \" d"› ‹f\(x\)›'),
        ("n:[1 to *} n:>=5^2", "‹n:|Range [1 to *}› ‹n:|Comparison >=5|^2›"),
        ("v:[0.1, -2e3] v:$q $5", "‹v:|Vector [0.1, -2e3]› ‹v:|$q› ‹$5›"),
        ("p:geo3d_nearest(wgs84(1, 2), 5)", "‹p:|Call geo3d_nearest(wgs84(1, 2), 5)›"),
        ("t:(a -b)^2 *:*", "‹t:|(‹a› ‹-|b›)|^2› ‹*:*›"),
    ],
)
def test_tree(text, expected):
    assert compact(parse(text), text) == f"({expected})"


@pytest.mark.parametrize(
    ("text", "fault", "message", "corrected"),
    [
        ("  ", "  ", "The query is empty", None),
        ("a AND", "AND", "`AND` needs a clause after it", "a "),
        ("OR a", "OR", "`OR` needs a clause before it", " a"),
        ("x (a b", "(", "This `(` is never closed", "x (a b)"),
        ("a) b", ")", "This `)` closes nothing", "a b"),
        ("a ()", "()", "These parentheses are empty", "a "),
        ('a "b c', '"', "This quote is never closed", 'a "b c"'),
        ('"a b"*', "*", "A phrase cannot end in `*`", None),
        ("title:", "title:", "`title:` needs a value after it", None),
        ("NOT -a", "-", "A clause takes only one of `+`, `-` and `NOT`", None),
        ("a and not -b", "-", "A clause takes only one of `+`, `-` and `NOT`", None),
        ("a^2^3", "^3", "A boost goes once, right after a clause", None),
        ("/a./~2", "~2", "`~` goes right after a word, a phrase or a group", None),
        ("a\\", "\\", "Nothing follows this backslash", None),
        ("n:[1 5]", "5", "These brackets cannot hold `5` here", None),
        ("n:[1 TO 5", "[", "This `[` is never closed", None),
        ("g:geo_distance(1 2)", "2", "Expected `,` or `)`, not `2`", None),
        (
            "g:geo_distance(1, 2, 3 km)",
            "km",
            "A unit must touch its number",
            "g:geo_distance(1, 2, 3km)",
        ),
        ("not(a OR b)", "not", "There is no function `not`", "NOT (a OR b)"),
        ("a \udc80", "\udc80", "The query holds bytes that are not valid UTF-8", None),
    ],
)
def test_syntax_error(text, fault, message, corrected):
    with pytest.raises(QueryError) as raised:
        parse(text)
    (found,) = raised.value.diagnostics
    assert (text[slice(*found.span)], found.message) == (fault, message)
    assert raised.value.corrected == corrected


@pytest.mark.parametrize(
    ("fits", "too_much", "limit"),
    [
        ("a" * 2**20, "é" * (2**19 + 1), "1 MiB"),
        ("n:[1 TO 2] " * 20_000, "a " * 20_001, "20,000 clauses"),
        ("(" * 100 + "f(g(1))" + ")" * 100, "(" * 101 + "a" + ")" * 101, "100 levels"),
        ("(a) " * 500, "f(" * 100_000, "100 levels"),
    ],
    ids=["bytes", "clauses", "groups", "calls"],
)
def test_limits(fits, too_much, limit):
    assert parse(fits).end == len(fits)
    with pytest.raises(QueryError, match=f"limit of {limit}"):
        parse(too_much)


def test_carets_line_up_in_a_bounded_excerpt():
    text = "x " * 500 + "東京 \x1b ) " + "y " * 500
    with pytest.raises(QueryError) as raised:
        parse(text)
    _, line, carets, _ = (line for line, _ in diagnostic_lines(text, raised.value.diagnostics[0]))
    assert len(line) < 90 and "\x1b" not in line
    assert carets.index("^") == line.index(")") + 2
