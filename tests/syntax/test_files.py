import random

import pytest

from laurus_dsl.errors import UsageError
from laurus_dsl.syntax.files import NotUtf8, open_queries, read_passages, split_lines
from support.query_files import split_queries

FILE = "# top\na b\n\nc AND (\n  d\n  # why\n\n\te\n)\n# next\nf"


def queries(text):
    return [(passage.line, passage.query) for passage in split_queries(text)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_every_line_ending_and_a_bom_give_the_same_queries(ending, mark):
    expected = [(2, "a b"), (4, "c AND (\n  d\n\n\n\te\n)"), (11, "f")]
    assert queries(mark + FILE.replace("\n", ending)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" \n# only\n", []),
        ("  a\n  b\n    c\nd", [(1, "  a"), (2, "  b\n    c"), (4, "d")]),
        ("\ta\n    b", [(1, "\ta"), (2, "    b")]),
        ("c# a #b", [(1, "c# a #b")]),
        ("a\u2028b\x0cc", [(1, "a\u2028b\x0cc")]),
        ("a\n\ufeff# joined\nb", [(1, "a"), (3, "b")]),
        (") a", [(1, ") a")]),
    ],
)
def test_lines_become_queries(text, expected):
    assert queries(text) == expected


def test_positions_count_from_one():
    passage = split_queries(FILE)[1]
    assert passage.position(0) == (4, 1)
    assert passage.position(passage.query.index("e")) == (8, 2)
    assert list(passage.comments()) == [(6, "  # why")]


def test_passages_add_up_to_any_text():
    choose = random.Random(1)
    for _ in range(2000):
        text = "".join(choose.choices("a #)\t\r\n\n\ufeff\u3000", k=choose.randrange(20)))
        passages = list(read_passages(split_lines(text)))
        assert "".join(passage.source for passage in passages) == text
        for passage in passages:
            if passage.query and not passage.source.startswith("\ufeff"):
                assert passage.rewritten(passage.query) == passage


def test_lines_are_read_only_as_far_as_needed():
    lines = iter(["a\n", "b\n", "c\n"])
    assert next(read_passages(lines)).query == "a"
    assert list(lines) == ["c\n"]


def test_rewriting_keeps_comments_and_endings():
    (passage,) = split_queries("a and\r\n  # why\r\n  b\r\n")
    assert passage.rewritten("a AND\n\n    b").source == "a AND\r\n  # why\r\n    b\r\n"


@pytest.mark.parametrize("query", ["a AND b", "a AND\n\nb", "#a\n\n  b", ""])
def test_rewriting_refuses_to_lose_a_comment_or_a_query(query):
    (passage,) = split_queries("a and\n  # why\n  b\n")
    assert passage.rewritten(query) is None


def test_utf16_is_refused_by_name(tmp_path):
    (tmp_path / "q.txt").write_text("a\nb\n", encoding="utf-16")
    with open_queries(tmp_path / "q.txt") as file, pytest.raises(NotUtf8, match="Save it as UTF-8"):
        list(read_passages(file))


def test_a_missing_file_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        open_queries(tmp_path / "missing.txt")
