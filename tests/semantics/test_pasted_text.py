"""Prose and code that do not parse are refused with a query that searches their words."""

import random

import pytest

from laurus_dsl import Compiler, QueryError
from support.books import SCHEMA

COMPILER = Compiler(SCHEMA)
TRACE = """java.io.IOException: Stream closed
    at org.example.Reader.read(Reader.java:42)"""


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        ("call connect() twice", "call connect twice"),
        ("connect()", "connect"),
        ('he said "never again', 'he said "never again"'),
        ("Years: the best ones", "Years the best ones"),
        ("std::vector<int> v[3]", "std vector int v 3"),
        ("if (a1 && b1) { go(); }", "if a1 b1 go"),
        ("[WARN] disk full", "WARN disk full"),
        ("about ~5 or so^", 'about 5 "or" so'),
        (
            TRACE,
            "java.io.IOException Stream closed at org.example.Reader.read Reader.java 42",
        ),
        # A formula's author is better served by the error.
        ("title:rust connect()", None),
        ("zzz:rust", None),
        ("rust AND connect()", None),
        ("$query big cat", None),
        ("titel:rust", "title:rust"),
        ("tag:a b1 c1 d1 e1 f1 g1 h1 titel: rust", "tag:a b1 c1 d1 e1 f1 g1 h1 title: rust"),
    ],
)
def test_correction(text, corrected):
    with pytest.raises(QueryError) as raised:
        COMPILER.compile(text)
    assert raised.value.corrected == corrected


def test_any_jumble_of_words_and_punctuation_has_a_correction_that_compiles():
    choose, refused = random.Random(1), 0
    pieces = [*"()[]{}\"“\\^~*?,;-+!<>=|&'#", ": ", " ", " ", " ", " fox ", "den", " and "]
    for _ in range(1500):
        text = "red big cat " + "".join(choose.choices(pieces, k=choose.randint(1, 8)))
        try:
            COMPILER.compile(text)
        except QueryError as error:
            refused += 1
            assert error.corrected, text
            COMPILER.compile(error.corrected)
    assert refused > 500
