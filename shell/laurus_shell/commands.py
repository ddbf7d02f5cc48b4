"""The table of commands, which drives dispatch, help and completion."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import print_styled, suggestion
from laurus_dsl.errors import UsageError
from laurus_shell import preferences, reads, writes
from laurus_shell.session import Quit, Session

_word = re.compile(r"\S+").match
_path = re.compile(r"""("[^"]*"|'[^']*')(?!\S)|\S+""").match
_undecoded = re.compile("[\ud800-\udfff]").search
_PATHS = ("FILE", "TARGET")


class Argument(NamedTuple):
    """`kind` is its name in the command's usage."""

    kind: str
    start: int
    text: str

    @property
    def value(self) -> str:
        text = self.text.rstrip()
        # A backslash at the end of a query still needs the space that it makes literal.
        text = self.text[: len(text) + 1] if self.kind == "QUERY" and text[-1:] == "\\" else text
        in_quotes = self.kind in _PATHS and len(text) > 2 and text[0] == text[-1] in "\"'"
        return text[1:-1] if in_quotes else text


class Command(NamedTuple):
    name: str
    #: Its arguments, optional ones in brackets. The last takes the rest of the line.
    usage: str
    summary: str
    run: Callable[..., None]
    aliases: tuple[str, ...] = ()

    @property
    def synopsis(self) -> str:
        return f"{self.name} {self.usage}".rstrip()

    def arguments(self, line: str, position: int) -> Iterator[Argument]:
        """The arguments from `position` on. One that is only about to be typed is empty."""
        kinds = [word.strip("[]") for word in self.usage.split()]
        for place, kind in enumerate(kinds, 1):
            if position == len(line):
                return
            start = len(line) - len(line[position:].lstrip())
            found = (_path if kind in _PATHS else _word)(line, start)
            position = found.end() if found and place < len(kinds) else len(line)
            yield Argument(kind, start, line[start:position])

    def call(self, session: Session, line: str, position: int) -> None:
        given = [argument for argument in self.arguments(line, position) if argument.text]
        required = sum(not word.startswith("[") for word in self.usage.split())
        if len(given) < required or (not self.usage and line[position:].strip()):
            raise UsageError(f"Usage: {self.synopsis}{self._if_a_query(line)}")
        # The parser points at such bytes in a query, and a file's name may hold them.
        if any(_undecoded(each.text) for each in given if each.kind not in ("QUERY", *_PATHS)):
            raise UsageError("The line holds bytes that are not valid UTF-8.")
        self.run(session, *(argument.value for argument in given))

    def _if_a_query(self, line: str) -> str:
        return "" if self.name[0] == "\\" or "{" in line else f"\n{to_search_for(line)}"


def to_search_for(line: str) -> str:
    return f"To search for these words, type {quoted('search ' + line.strip())}."


def _quit(session: Session) -> None:
    raise Quit


def _help(session: Session, topic: str | None = None) -> None:
    if topic is None:
        lines = [("Type a query to run it. Tab completes, and Ctrl-R searches the history.", "")]
        lines += ((f"  {query:<48}{meaning}", "") for query, meaning in _EXAMPLES)
        for title, commands in SECTIONS.items():
            lines += [("", ""), (title, "bold"), *map(_help_line, commands)]
    else:
        lines = list(map(_help_line, commands_about(topic)))
        if not lines:
            raise no_such_command(topic)
    print_styled(lines, stderr=False)


def commands_about(topic: str) -> list[Command]:
    """The commands that have this name or alias, or start with this verb."""
    return [
        command
        for command in COMMANDS
        if topic.removeprefix("\\")
        in (
            name.removeprefix("\\")
            for name in (command.name, command.name.split()[0], *command.aliases)
        )
    ]


def _help_line(command: Command) -> tuple[str, str]:
    short = [alias for alias in command.aliases if len(alias) == 2]
    return f"  {command.synopsis:<25}{''.join(short):<4}{command.summary}", ""


def no_such_command(name: str) -> UsageError:
    hint = suggestion(name, BY_NAME, "`\\help` lists them.")
    return UsageError(f"There is no command {quoted(name)}. {hint}")


def _setting(name: str, *aliases: str) -> Command:
    def run(session: Session, value: str = "") -> None:
        preferences.set_setting(session, name, value)

    return Command(f"\\{name}", "[VALUE]", preferences.SETTINGS[name][1], run, aliases)


_EXAMPLES = (
    ('rust AND "type system" -draft', "words, phrases, operators"),
    ("title:prog* author:jon~1", "wildcards, near spellings"),
    ("year:[2020 TO 2024] created:>now-7d", "ranges"),
    ("place:geo_distance(35.5, 139.8, 50km)", "near a point"),
    ('+lang:en embedding:"memory safety"', "by meaning"),
)
SECTIONS = {
    "Searching (without QUERY, the last one)": (
        Command("search", "QUERY", "Run a query, even one that looks like a command", reads.search),
        Command("\\next", "", "Show the next page", reads.next_page, ("\\n",)),
        Command("\\prev", "", "Show the previous page", reads.previous_page, ("\\p", "\\previous")),
        Command("\\count", "[QUERY]", "Count the matches", reads.count),
        Command("\\count-by", "FIELD [QUERY]", "Count the matches by value", reads.count_by),
        Command("\\explain", "[QUERY]", "Show how a query is understood and run", reads.explain),
        Command("\\compile", "[QUERY]", "Print a query's gRPC request", reads.compile_query),
        Command("\\export", "FILE [QUERY]", "Write every match to a file", reads.export),
    ),
    "The index": (
        Command(
            "\\connect", "[TARGET]", "Open a directory, a URL or demo", writes.connect, ("\\c",)
        ),
        Command("\\schema", "", "List the fields", reads.schema, ("\\d",)),
        Command("\\stats", "", "Count documents and vectors", reads.stats, ("get stats",)),
        Command("get schema", "", "Print the schema as JSON", reads.schema_json),
        Command("get docs", "ID", "Show the documents that have an id", reads.documents),
    ),
    "Writing": (
        Command("\\load", "FILE [OPTIONS]", "Load data files or notes, and commit", writes.load),
        Command("put doc", "ID JSON", 'Replace a document: {"fields": {…}}', writes.put_document),
        Command("add doc", "ID JSON", "Add one more chunk under an id", writes.add_document),
        Command(
            "delete docs", "ID", "Delete the documents that have an id", writes.delete_documents
        ),
        Command("update doc", "ID JSON", "Change some fields", writes.update_document),
        Command("\\delete", "QUERY", "Delete the matches, after asking", writes.delete_matches),
        Command("commit", "", "Make writes durable and searchable", writes.commit, ("\\commit",)),
        Command("add field", "NAME JSON", 'Add a field: {"Text": {}}', writes.add_field),
        Command("delete field", "FIELD", "Remove a field", writes.delete_field),
        Command("create index", "[FILE]", "Create the index from a schema", writes.create_index),
        Command(
            "create schema", "FILE", "Write a schema by answering questions", writes.create_schema
        ),
    ),
    "Settings": (
        Command("\\set", "[SETTING] [VALUE]", "Show or change settings", preferences.set_setting),
        Command("\\unset", "SETTING", "Go back to a default", preferences.unset_setting),
        *map(_setting, ("limit", "sort", "fields", "fusion", "format")),
        _setting("boosts", "\\boost"),
        _setting("timeout"),
        Command("\\timing", "[VALUE]", "Turn timing on or off", preferences.toggle_timing),
        Command(
            "\\param",
            "[NAME=VALUE]",
            "Bind $NAME, or list all",
            preferences.set_param,
            ("\\params",),
        ),
        Command("\\unparam", "PARAMETER", "Unbind a parameter", preferences.unset_param),
    ),
    "Saved queries": (
        Command("\\save", "NAME [QUERY]", "Save a query", preferences.save),
        Command("\\run", "SAVED", "Run a saved query", preferences.run_saved),
        Command("\\saved", "", "List the saved queries", preferences.list_saved),
        Command("\\forget", "SAVED", "Remove a saved query", preferences.forget),
        Command(
            "\\edit",
            "[SAVED]",
            "Edit it, or the last query, in $EDITOR",
            preferences.edit,
            ("\\e",),
        ),
    ),
    "The shell": (
        Command("\\help", "[COMMAND]", "Show this list", _help, ("help", "\\?")),
        Command("\\quit", "", "Leave, as Ctrl-D does", _quit, ("\\q", "quit", "exit")),
    ),
}
COMMANDS = [command for commands in SECTIONS.values() for command in commands]
BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases)}
