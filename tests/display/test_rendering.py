"""Hits as people see them, on a terminal and in a pipe."""

import io
import json
import sys

import pytest
from rich.cells import cell_len
from rich.text import Text

from laurus_dsl import Compiler, Hit, Results
from laurus_dsl.display.cells import value_text
from laurus_dsl.display.hits import print_results
from laurus_dsl.execute.highlight import Highlighter
from laurus_dsl.geodesy import wgs84_to_ecef
from support.books import SCHEMA

LONG = "alpha beta " * 40 + "needle " + "gamma delta " * 40
HOSTILE = "[red]a[/red] :smile: \x1b[31m\x1b]0;title\x07 \x9b2J \u202egnp\r\x08"


@pytest.fixture
def show(monkeypatch):
    """Print documents as hits, to a terminal of `width` columns or else to a pipe."""

    def printed(query, *documents, width=None, format="table"):
        stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        stream.isatty = lambda: width is not None
        hits = [Hit(f"d{number}", 1.5, fields) for number, fields in enumerate(documents, 1)]
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setenv("COLUMNS", str(width or 20))
            patch.setenv("TERM", "xterm")
            patch.delenv("NO_COLOR", raising=False)
            results = Results(hits, [], False, Compiler(SCHEMA).compile(query).query)
            printed.remark = print_results(results, SCHEMA, format)
        return stream.buffer.getvalue().decode()

    return printed


def lines(output):
    return [line.rstrip() for line in Text.from_ansi(output).plain.rstrip().split("\n")]


def test_a_table_aligns_wide_characters(show):
    documents = {"title": "東京のドローン", "year": 5}, {"title": "Rust", "year": 2020}
    assert lines(show("rust", *documents, width=80)) == [
        "id   score  title           year",
        "──  ──────  ──────────────  ────",
        "d1  1.5000  東京のドローン     5",
        "d2  1.5000  Rust            2020",
    ]
    assert show.remark == ""


def test_a_cut_is_marked_and_keeps_the_match_in_view(show):
    output = show("needle", {"title": LONG}, {"title": "x" * 99}, width=50)
    assert lines(output)[2:] == [
        "d1  1.5000  …beta needle gamma delta gamma delta …",
        "d2  1.5000  " + "x" * 37 + "…",
    ]
    assert "\x1b[1;33mneedle\x1b[0m" in output
    assert "cut" in show.remark


def test_a_wide_hit_turns_vertical(show):
    position = dict(zip("xyz", wgs84_to_ecef(35.5, 139.8, 120), strict=True))
    document = {"title": "Rust", "position": position, "cover": b"abc", "vec": [0.123, 0.5, 0.8]}
    assert lines(show("rust", document, width=40)) == [
        "── 1 " + "─" * 35,
        "id        d1",
        "score     1.5000",
        "title     Rust",
        "position  35.5000, 139.8000, 120 m",
        "cover     <3 bytes>",
        "vec       [0.12, 0.5, …3]",
    ]


def test_short_values_share_lines_in_the_same_way_in_every_record(show):
    first = {"title": "a" * 50, "tag": "x", "year": 1, "place": {"lat": 1.0, "lon": 2.0}}
    second = {"title": "b", "year": 2, "created": "2024-03-01T10:00:00+00:00"}
    assert [line for line in lines(show("x", first, second, width=70)) if "─" not in line] == [
        "id       d1                        score    1.5000",
        "title    " + "a" * 50,
        "tag      x                         year     1",
        "                                   place    1.0000, 2.0000",
        "id       d2                        score    1.5000",
        "title    b",
        "                                   year     2",
        "created  2024-03-01T10:00:00Z",
    ]


@pytest.mark.parametrize("width", [12, 25, 40, 80, 160])
@pytest.mark.parametrize("format", ["table", "vertical"])
def test_no_line_is_wider_than_the_terminal(show, width, format):
    document = {"title": "上空の" * 30 + "ドローン", "tag": LONG + HOSTILE, "year": 1, "price": 0.5}
    document["created"] = "2024-03-01T10:00:00+00:00"
    output = show("ドローン", document, width=width, format=format)
    assert max(map(cell_len, lines(output))) <= width


def test_the_vertical_format_and_pipes_cut_nothing(show):
    assert " ".join(lines(show("x", {"title": LONG}, width=40, format="vertical"))[3:]).split() == [
        "title",
        *LONG.split(),
    ]
    piped = show("needle", {"title": LONG, "vec": [0.123456, 0.5, 0.75]})
    assert LONG in piped and "[0.123456, 0.5, 0.75]" in piped and "\x1b" not in piped


@pytest.mark.parametrize("format", ["table", "vertical", "json", "jsonl", "csv"])
def test_stored_text_is_never_markup_or_control_codes(show, format):
    output = show("x", {"title": HOSTILE}, width=160, format=format)
    assert "[red]a[/red] :smile:" in output
    assert not any(code in output for code in ("\x1b[31m", "\x1b]", *"\x07\x9b\u202e\r\x08"))
    if format == "jsonl":
        assert json.loads(output)["document"]["title"] == HOSTILE


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("rust -java", "Rust, rusty Java", ["Rust"]),
        ("ru*y", "Rust, rusty", ["rusty"]),
        ("rusk~1", "Rust, rusty", ["Rust"]),
        ('"big cat"', "a cat, a big dog and a Big cat", ["Big", "cat"]),
        ('"big cat"~1', "big black cat", ["big", "cat"]),
        ("ドローン", "東京上空のドローンです", ["ドローン"]),
        ("tag:rust", "rust", []),
    ],
)
def test_matched_words(query, text, marked):
    marks = Highlighter(Compiler(SCHEMA).compile(query).query).spans("title", text)
    assert [text[start:end] for start, end in marks] == marked


def test_a_point_far_from_the_ground_keeps_its_coordinates():
    assert value_text({"x": 1.0, "y": 2.0, "z": 3.5}, whole=False) == "x=1 y=2 z=3.5"
