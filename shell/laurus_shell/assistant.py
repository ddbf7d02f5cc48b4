"""What the prompt shows for a line being typed: colours, candidates and the toolbar."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.display.problems import printable
from laurus_dsl.editor.checking import findings
from laurus_dsl.editor.completion import ValueSource, complete, matching
from laurus_dsl.editor.highlighting import highlight
from laurus_dsl.editor.reading import read_to
from laurus_dsl.editor.signatures import last_argument
from laurus_dsl.errors import LaurusError, UsageError
from laurus_dsl.schema.model import Schema
from laurus_shell.commands import BY_NAME, COMMANDS, Argument
from laurus_shell.preferences import CHOICES, SETTINGS
from laurus_shell.session import Session
from laurus_shell.statements import Statement, recognise

#: Longer lines, which can only have been pasted, get no help.
LONGEST_LINE = 10_000
_MOST_PATHS = 500
_KEYS = "Tab completes · \\help lists commands · Ctrl-R searches history · Ctrl-D quits"
#: A style's classes, and text.
type Fragment = tuple[str, str]


class Suggestion(NamedTuple):
    text: str
    start: int
    label: str
    detail: str = ""


class _Analysis(NamedTuple):
    text: str
    schema: Schema | None
    statement: Statement | None
    query: Argument | None
    findings: list[Diagnostic]


def _statement(text: str) -> Statement | None:
    if len(text) <= LONGEST_LINE and not text.lstrip().startswith("# ") and text.strip() != "\\":
        with suppress(UsageError):
            return recognise(text)
    return None


class Assistant:
    """Never asks the index: it reads the session's last schema, and `values` does not wait."""

    def __init__(self, session: Session, values: ValueSource | None = None) -> None:
        self._session, self._values = session, values
        self._latest = _Analysis("", None, None, None, [])

    def _analysis(self, text: str) -> _Analysis:
        schema = self._session.schema
        if self._latest.text != text or self._latest.schema is not schema:
            statement = _statement(text)
            arguments = statement.arguments if statement else []
            query = next((each for each in arguments if each.kind == "QUERY"), None)
            # A saved query's parameters are bound when it is run.
            saving = statement and statement.command.name == "\\save"
            params = None if saving else self._session.params
            found = findings(query.text, schema, params) if query else []
            self._latest = _Analysis(text, schema, statement, query, found)
        return self._latest

    def fragments(self, text: str) -> list[Fragment]:
        _, schema, statement, query, found = self._analysis(text)
        styles = [""] * len(text)
        if statement:
            styles[: statement.name_end] = ["class:command"] * statement.name_end
        if query:
            at = query.start
            for start, end, kind in highlight(query.text, schema):
                styles[at + start : at + end] = [f"class:query.{kind}"] * (end - start)
            for each in found:
                span = slice(at + each.span.start, at + each.span.end)
                styles[span] = [f"{style} class:finding.{each.severity}" for style in styles[span]]
        cuts = [place for place in range(1, len(text)) if styles[place] != styles[place - 1]]
        runs = zip([0, *cuts], [*cuts, len(text)], strict=True)
        return [(styles[start], text[start:end]) for start, end in runs if start < end]

    def toolbar(self, text: str, cursor: int) -> list[Fragment]:
        _, schema, statement, query, found = self._analysis(text)
        if query is None or cursor < query.start:
            command = statement and statement.command
            return [("", f"{command.synopsis}: {command.summary}" if command else _KEYS)]
        at = cursor - query.start
        reading = read_to(query.text, at, schema)
        argument = last_argument(reading, self._session.params)
        if argument:
            fragments = [("", f"{argument.function.name}(")]
            for place, name in enumerate(argument.function.parameters):
                current = place == argument.place
                fragments += [("", ", ")] if place else []
                fragments.append(("class:argument", f"‹{name}›") if current else ("", name))
            return [*fragments, ("", f")  {argument.function.summary}")]
        if found:
            worst = min(found, key=lambda f: (not f.span.start <= at <= f.span.end, f.severity))
            message = printable(" ".join((f"{worst.message}.", *worst.hints[:1])))
            return [(f"class:toolbar.{worst.severity}", message)]
        if reading.bracket:
            return [("", "While a bracket is open, Enter starts a new line. Alt-Enter runs.")]
        field = schema.queryable.get(reading.steps[-1].field or "") if schema else None
        return [("", printable(f"{field.name}: {field.label}") if field else _KEYS)]

    def suggestions(self, text: str, cursor: int, *, asked: bool = True) -> list[Suggestion]:
        """Unless they were `asked` for, none come up between the clauses of a query."""
        before = text[:cursor]
        statement = _statement(before)
        found: list[Suggestion] = []
        if before.strip() and (statement is None or statement.name_end in (0, cursor)):
            found += _command_names(before, asked)
        arguments = statement.arguments if statement else []
        if not (statement and arguments):
            return found
        last = arguments[-1]
        if last.kind != "QUERY":
            return found + list(self._for_argument(statement, arguments))
        session = self._session
        candidates = complete(
            text[last.start :],
            cursor - last.start,
            session.schema,
            params=session.params,
            values=self._values,
        )
        return [
            Suggestion(each.text, last.start + each.start, each.label, each.detail)
            for each in candidates
            if asked or last.start + each.start < cursor or each.kind not in ("field", "operator")
        ] + found

    def _for_argument(self, statement: Statement, given: list[Argument]) -> Iterator[Suggestion]:
        session, (kind, start, typed) = self._session, given[-1]
        fields = session.schema.fields.values() if session.schema else []
        choices: dict[str, str] = {}
        if kind in ("FILE", "TARGET"):
            yield from _paths(typed, start, directories_only=kind == "TARGET")
            choices = {"demo": "sample airports"} if kind == "TARGET" else {}
        elif kind == "VALUE":
            setting = given[0].text if len(given) > 1 else statement.command.name[1:]
            choices = dict.fromkeys(CHOICES.get(setting, ()), "")
            if setting in ("sort", "fields", "boosts"):
                kind, skipped = "FIELD", max(map(typed.rfind, ", -")) + 1
                start, typed = start + skipped, typed[skipped:]
        elif kind == "SETTING":
            choices = {name: job for name, (_, job) in SETTINGS.items()}
        elif kind == "PARAMETER":
            choices = dict.fromkeys(session.params, "")
        elif kind == "COMMAND":
            choices = {command.name.removeprefix("\\"): command.summary for command in COMMANDS}
        elif kind == "SAVED":
            with suppress(LaurusError):
                choices = session.saved.all()
        elif kind == "ID" and self._values and typed:
            choices = {value: "" for value, _ in self._values("_id", typed)}
        if kind == "FIELD":
            choices = {field.name: field.label for field in fields}
        for name in matching(typed, choices)[:200]:
            if name.isprintable():
                yield Suggestion(name, start, name, printable(choices[name][:60]))


def _command_names(before: str, asked: bool) -> Iterable[Suggestion]:
    typed = before.lstrip()
    if not (asked or typed[0] == "\\" or " " in typed):
        return []
    names = [command.name for command in COMMANDS] + ["get stats", "help", "quit", "exit"]
    return (
        Suggestion(
            name + " " * bool(BY_NAME[name].usage),
            len(before) - len(typed),
            f"{name} {BY_NAME[name].usage}",
            BY_NAME[name].summary,
        )
        for name in names
        if name.startswith(typed)
    )


def _paths(typed: str, start: int, *, directories_only: bool) -> Iterator[Suggestion]:
    directory, begun = os.path.split(typed.strip("\"'"))
    try:
        with os.scandir(os.path.expanduser(directory) or ".") as entries:
            fitting = (entry for entry in entries if entry.name.startswith(begun))
            found = [entry.name + "/" * entry.is_dir() for entry in islice(fitting, _MOST_PATHS)]
    except OSError, ValueError:
        return
    for name in sorted(found):
        hidden = name.startswith(".") and not begun
        if name.isprintable() and not hidden and (name.endswith("/") or not directories_only):
            path = os.path.join(directory, name)
            yield Suggestion(f'"{path}"' if " " in path else path, start, name)
