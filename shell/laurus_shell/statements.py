"""Input cut into statements, and each statement told to be a command or a query."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from laurus_dsl.diagnostics import quoted
from laurus_dsl.editor.reading import is_open
from laurus_dsl.errors import UsageError
from laurus_dsl.syntax.files import read_passages, split_lines
from laurus_shell.commands import (
    BY_NAME,
    Argument,
    Command,
    commands_about,
    no_such_command,
    to_search_for,
)
from laurus_shell.session import Session

_first_words = re.compile(r"\s*(\S*)(?:\s+(\S+))?").match
_is_backslashed = re.compile(r"\\(?:[A-Za-z]|\?\Z)").match
_json_strings = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL).sub
_has_json = re.compile(r'\{\s*"[^"]*"\s*:').search
_WRITE_VERBS = ("put", "add", "delete", "create", "commit")
_SYNONYMS = {
    **dict.fromkeys(("del", "remove", "rm", "drop"), "delete"),
    **dict.fromkeys(("update", "upsert", "insert", "replace"), "put"),
}
_OPERATORS = ("AND", "OR", "NOT", "&&", "||")
_PLAIN_NAMES = [name for name in BY_NAME if " " in name]
_MOST_JOINED_LINES = 200
_LONGEST_JOINED_QUERY = 20_000


class Statement(NamedTuple):
    """A command, and where its name ends in `text`. A bare query is a `search` with no name."""

    text: str
    command: Command
    name_end: int

    @property
    def arguments(self) -> list[Argument]:
        if not self.name_end:
            return [Argument("QUERY", 0, self.text)]
        return list(self.command.arguments(self.text, self.name_end))

    def run(self, session: Session) -> None:
        self.command.call(session, self.text, self.name_end)


def recognise(text: str) -> Statement:
    """Raises `UsageError` for what is meant as a command but is none."""
    words = _first_words(text)
    assert words
    first, second = words[1], words[2] or ""
    query = Statement(text, BY_NAME["search"], 0)
    if f"{first} {second}" in BY_NAME:
        return Statement(text, BY_NAME[f"{first} {second}"], words.end(2))
    if _is_backslashed(first):
        if first not in BY_NAME:
            raise no_such_command(first)
    elif second and _reads_as_query(first, second):
        return query
    if first in BY_NAME:
        return Statement(text, BY_NAME[first], words.end(1))
    if meant := _commands_meant(first, second, text[words.end() :].strip()):
        forms = " or ".join(f"`{BY_NAME[name].synopsis}`" for name in meant)
        typed = quoted(f"{first} {second}".strip())
        raise UsageError(f"{typed} is not a command. Did you mean {forms}?\n{to_search_for(text)}")
    return query


def _reads_as_query(first: str, second: str) -> bool:
    """`delete OR remove`, `exit strategy` and `help wanted` start like commands by chance."""
    if second in _OPERATORS:
        return (first, second) != ("search", "NOT")
    return first in ("quit", "exit") or (first == "help" and not commands_about(second))


def _commands_meant(first: str, second: str, rest: str) -> list[str]:
    """The commands that these words may be a typo of, which must never run as a search.

    `delte docs 7` and `remove document 7` give `delete docs`; `pet dog` gives nothing.
    """
    if not first.rstrip(";").replace("_", "").replace("-", "").isalpha() or len(first) > 20:
        return []
    from rapidfuzz.distance.OSA import distance

    verb, noun = first.lower().rstrip(";"), second.lower()[:20]
    if first in _WRITE_VERBS:
        return [name for name in _PLAIN_NAMES if name.startswith(first)] or [first]
    if not second and distance(verb, "commit") <= 1:
        return ["commit"]
    if (verb, noun) == ("update", "field"):
        return ["delete field", "add field"]
    verb, noun = _SYNONYMS.get(verb, verb), noun.replace("document", "doc")
    # Short words are near many others (`pet dog`), so more typos are allowed only before JSON.
    max_distance = 3 if _has_json(rest[:200]) else 1 + (len(verb) > 4)
    distances = {name: distance(f"{verb} {noun}", name) for name in _PLAIN_NAMES}
    distances |= {
        name: 1 for name in distances if second and distance(verb, name) <= 1
    }  # `putdoc 1 …`
    best = min(distances.values())
    return [name for name, count in distances.items() if count == best <= max_distance]


def is_unfinished(text: str) -> bool:
    """Whether a statement has a bracket that is still open."""
    try:
        last = recognise(text).arguments[-1]
    except UsageError, IndexError:
        return False
    if last.kind == "QUERY":
        return len(text) <= _LONGEST_JOINED_QUERY and is_open(last.text)
    bare = _json_strings("", last.text) if last.kind in ("JSON", "VALUE", "NAME=VALUE") else ""
    return sum(map(bare.count, "{[")) > sum(map(bare.count, "}]"))


def _is_command(text: str) -> bool:
    try:
        return bool(recognise(text).name_end)
    except UsageError:
        return False


def read_statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each statement with its first line: as in a query file, but open brackets continue too."""
    first, held = 0, ""
    for passage in read_passages(lines):
        if not passage.query:
            continue
        if held and _is_command(passage.query):
            yield first, held
            held = ""
        first, held = (first, f"{held}\n{passage.query}") if held else (passage.line, passage.query)
        # Each join reads all that is held again, so there is a limit; indented lines have none.
        if held.count("\n") > _MOST_JOINED_LINES or not is_unfinished(held):
            yield first, held
            held = ""
    if held:
        yield first, held


def typed_statements(text: str) -> Iterator[tuple[int, str]]:
    """The statements of typed or pasted text. A lone `#tag` is a query there, not a comment."""
    if "\n" not in text.strip() and re.match(r"\s*#[^\s#]", text):
        return iter([(1, text)])
    return read_statements(split_lines(text))
