"""The interactive loop, on prompt_toolkit."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus, is_done, renderer_height_is_known
from prompt_toolkit.formatted_text import StyleAndTextTuples, split_lines
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from laurus_dsl.credentials import without_logins
from laurus_dsl.display.answers import note
from laurus_dsl.display.problems import print_error
from laurus_dsl.errors import LaurusError
from laurus_shell.assistant import Assistant
from laurus_shell.session import HOW_TO_CREATE, Quit, Session
from laurus_shell.statements import is_unfinished, recognise, typed_statements
from laurus_shell.storage import HistoryFile
from laurus_shell.values import KeywordValues
from laurus_shell.writes import describe

# The terminal's own sixteen colours, which suit its background whether that is light or dark.
_STYLE = {
    "index": "bold ansigreen",
    "uncommitted": "ansiyellow",
    "mark": "ansidefault",  # Without a colour, its space would not be sent to the terminal.
    "command": "bold",
    "query.field": "ansicyan",
    "query.operator": "bold ansimagenta",
    "query.function": "ansibrightblue",
    "query.wildcard": "italic",
    "query.string": "ansigreen",
    "query.number": "ansiyellow",
    "query.date": "ansiyellow",
    "query.boolean": "ansiyellow",
    "query.parameter": "bold ansibrightblue",
    "query.modifier": "ansimagenta",
    "query.error": "ansired",
    "finding.error": "underline ansired",
    "finding.warning": "underline",
    "bottom-toolbar": "noreverse bg:#303030 #d0d0d0",
    "argument": "bold #ffd75f",
    "toolbar.error": "#ff8787",
    "toolbar.warning": "#ffd75f",
    "completion-menu": "bg:#3a3a3a #eeeeee",
    "completion-menu.completion.current": "noreverse bg:#005f87 #ffffff",
    "completion-menu.meta.completion": "bg:#303030 #a8a8a8",
    "completion-menu.meta.completion.current": "bg:#005f87 #d0d0d0",
}


class _LineDropped(Exception):
    """Ctrl-C at the prompt."""


class _History(History):
    def __init__(self, file: HistoryFile) -> None:
        super().__init__()
        self._file = file
        self.failure: OSError | None = None

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._file.recent())

    def append_string(self, string: str) -> None:
        super().append_string(without_logins(string))

    def store_string(self, string: str) -> None:
        # As in Unix shells, a leading space keeps a line off the record.
        if not string.startswith(" "):
            try:
                self._file.append(string)
            except OSError as error:
                self.failure = error
            except UnicodeError:
                pass  # Such a line cannot be run either, and the error says why.


class Editing(Lexer, Completer):
    """The assistant in prompt_toolkit's terms."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = list(split_lines(list(self._assistant.fragments(document.text))))
        return lambda number: lines[number] if number < len(lines) else []

    def get_completions(self, document: Document, event: CompleteEvent) -> list[Completion]:
        text, cursor = document.text, document.cursor_position
        return [
            Completion(each.text, each.start - cursor, each.label, each.detail)
            for each in self._assistant.suggestions(text, cursor, asked=event.completion_requested)
        ]


class _Prompt:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._values = KeywordValues(session, self._values_arrived)
        session.release = self._values.release
        self._assistant = Assistant(session, self._values)
        self._editing = Editing(self._assistant)
        self._history = _History(HistoryFile(session.args.history or os.getenv("LAURUS_HISTORY")))
        self._history_warned = False
        self._prompt: PromptSession[str] = PromptSession(
            self._message,
            lexer=self._editing,
            completer=self._editing,
            history=self._history,
            auto_suggest=AutoSuggestFromHistory(),
            key_bindings=self._keys(),
            multiline=True,
            interrupt_exception=_LineDropped,
            prompt_continuation=lambda width, line, wrapped: "" if wrapped else "… ".rjust(width),
            enable_open_in_editor=True,
            enable_suspend=True,
            search_ignore_case=True,
            vi_mode=session.args.vi,
            reserve_space_for_menu=6,
            style=Style.from_dict(_STYLE),
            output=None if sys.stdout.isatty() else create_output(always_prefer_tty=True),
        )
        # The session's own toolbar never shows on terminals that do not report the cursor's place.
        buffer = self._prompt.default_buffer
        toolbar = ConditionalContainer(
            Window(FormattedTextControl(self._toolbar), height=1, style="class:bottom-toolbar"),
            ~is_done & (renderer_height_is_known | Condition(lambda: bool(buffer.text))),
        )
        self._prompt.app.layout = Layout(HSplit([self._prompt.layout.container, toolbar]), buffer)

    def read(self) -> str:
        if self._history.failure and not self._history_warned:
            self._history_warned = True
            note(f"The history cannot be kept: {self._history.failure}", "yellow")
        sys.stdout.flush()
        self._values.refresh()
        draft, self._session.draft = self._session.draft, ""
        return self._prompt.prompt(default=draft)

    def _message(self) -> StyleAndTextTuples:
        index = self._session.index
        waiting = f" ({index.uncommitted:,} uncommitted)" if index and index.uncommitted else ""
        return [
            ("class:index", self._session.name),
            ("class:uncommitted", waiting),
            ("class:mark", "> "),
        ]

    def _toolbar(self) -> StyleAndTextTuples:
        buffer = self._prompt.default_buffer
        room = self._prompt.output.get_size().columns - 1
        fragments: StyleAndTextTuples = [("", " ")]
        for style, text in self._assistant.toolbar(buffer.text, buffer.cursor_position):
            fragments.append((style, text if len(text) < room else text[: max(0, room - 2)] + "…"))
            room -= len(text)
        return fragments

    def _values_arrived(self) -> None:
        """Called from the background thread."""
        loop, buffer = self._prompt.app.loop, self._prompt.default_buffer

        def show() -> None:
            state = buffer.complete_state
            if self._prompt.app.is_running and (state is None or state.complete_index is None):
                buffer.complete_state = None
                buffer.start_completion(complete_event=CompleteEvent(text_inserted=True))

        if loop:
            with suppress(RuntimeError):  # The line has been entered, and its loop is closed.
                loop.call_soon_threadsafe(show, context=self._prompt.app.context)

    def _keys(self) -> KeyBindings:
        keys, typing = KeyBindings(), has_focus("DEFAULT_BUFFER")

        @keys.add("enter", filter=typing)
        def _enter(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            statements = list(typed_statements(buffer.text.replace("\0", " ")))
            # An empty line gives up on the bracket, and gets the error.
            gave_up = "\n" in buffer.text and not buffer.text.rpartition("\n")[2].strip()
            if statements and is_unfinished(statements[-1][1]) and not gave_up:
                buffer.insert_text("\n", fire_event=False)
            else:
                buffer.validate_and_handle()

        @keys.add("tab", filter=typing)
        def _tab(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            state, asked = buffer.complete_state, CompleteEvent(completion_requested=True)
            if state is None or state.complete_index is None:
                found = self._editing.get_completions(buffer.document, asked)
                if len(found) == 1:
                    buffer.apply_completion(found[0])
                    return
            if state:
                buffer.complete_next()
            else:
                buffer.start_completion(select_first=True)

        return keys


def _warm_up() -> None:
    """Load what the first keystroke and the first result need while the user reads the banner."""
    for name in ("lark", "rapidfuzz.distance.OSA", "rich.console"):
        import_module(name)


def run_repl(session: Session) -> None:
    prompt = _Prompt(session)
    note(describe(session), "")
    if session.index is None:
        note(f"{HOW_TO_CREATE} `\\help` lists the commands.", "")
    threading.Timer(0.1, _warm_up).start()
    # Ctrl-C just after Enter lands in asyncio's clean-up, which would complain.
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")
    with suppress(EOFError, Quit):
        while True:
            with suppress(_LineDropped, KeyboardInterrupt):
                _read_and_run(session, prompt)
    note("Goodbye.", "")


def _read_and_run(session: Session, prompt: _Prompt) -> None:
    try:
        session.cache_schema()
        for _, statement in typed_statements(prompt.read()):
            recognise(statement).run(session)
    except LaurusError as error:
        print_error(error)
    except KeyboardInterrupt as interrupt:
        print(file=sys.stderr)
        for line in ("Cancelled.", *getattr(interrupt, "__notes__", ())):
            note(line, "yellow")
