"""Completion and colour for whole lines, commands included."""

from argparse import Namespace
from pathlib import Path

import pytest

from laurus_shell.assistant import Assistant
from laurus_shell.commands import COMMANDS
from laurus_shell.session import Session
from support.books import SCHEMA


@pytest.fixture
def assistant():
    session = Session(Namespace(schema=None, format="table"), interactive=True)
    session.schema, session.params = SCHEMA, {"city": "x"}
    Path("my data").mkdir()
    Path("my data/a.csv").touch()
    Path("more.csv").touch()
    return Assistant(session)


@pytest.mark.parametrize(
    ("typed", "lines"),
    [
        ("\\cou", ["\\count ", "\\count-by "]),
        ("delete d", ["delete docs "]),
        ("delete field y", ["delete field year"]),
        ("\\count-by ta", ["\\count-by tag"]),
        ("\\count-by tag a AND y", ["\\count-by tag a AND year:"]),
        ("search op", ["search open:"]),
        ("\\sort year,-pr", ["\\sort year,-price"]),
        ("\\set format js", ["\\set format json", "\\set format jsonl"]),
        ("\\load m", ["\\load more.csv", '\\load "my data/"']),
        ('\\load "my data/"', ['\\load "my data/a.csv"']),
        ("\\unparam ", ["\\unparam city"]),
    ],
)
def test_completion(assistant, typed, lines):
    found = assistant.suggestions(typed, len(typed))
    assert [typed[: each.start] + each.text for each in found] == lines


def test_no_menu_comes_up_unasked_between_clauses(assistant):
    assert assistant.suggestions("rust ", 5, asked=False) == []
    assert assistant.suggestions("open:", 5, asked=False)


def test_every_prefix_of_every_command(assistant):
    for command in COMMANDS:
        line = f' {command.name}  "a b" (titel:\0 place:geo_bbox(1,\n'
        for end in range(len(line) + 1):
            assert "".join(text for _, text in assistant.fragments(line[:end])) == line[:end]
            assert assistant.toolbar(line, end)
            assert all(each.start <= end for each in assistant.suggestions(line[:end], end))
