import pytest

from laurus_dsl import QueryError
from laurus_dsl.syntax.printer import format_query


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  a   and\tb  or c ", "a AND b OR c"),
        ("a and not b", "a AND NOT b"),
        ("a not b and", "a not b and"),
        ("a\u3000b &&  c", "a b && c"),
        ("title : ( a  b ) ^2", "title:(a b)^2"),
        ('NOT(a)"b" ~2', 'NOT (a) "b"~2'),
        ("n:[ 1  to 5 }  m: >= 5", "n:[1 TO 5} m:>=5"),
        ("g:geo_distance( 1 ,2,wgs84( 3,4 ) )", "g:geo_distance(1, 2, wgs84(3, 4))"),
        ('"a   and b"  tag:and  a\\ ', '"a   and b" tag:and a\\ '),
        ("a - b", "a - b"),
        ("heat  transfer and flutter", "heat transfer and flutter"),
        ("s  IN( a ,b )  s:IN[a  b] s:IN (c)", "s IN (a, b) s: IN [a b] s:IN (c)"),
        ("( /a(b|c)/  $p* ) ~2", "(/a(b|c)/ $p*)~2"),
        ("myvec :x", "myvec :x"),
        ("url:  //host", "url: //host"),
        (" n:> =5", "n:> =5"),
        (
            "a and (\n b or (\n\n c\n )\n  )\n and d",
            "a AND (\n    b OR (\n\n        c\n    )\n)\n    AND d",
        ),
    ],
)
def test_formatting(before, after):
    assert format_query(before) == after
    assert format_query(after) == after


def test_a_faulty_query_is_refused():
    with pytest.raises(QueryError, match="never closed"):
        format_query("(a")
