"""lark's LALR parser for grammar/laurus.lark, fed by one regex for each parser state.

lark does the parsing. For speed, the tokens are cut here.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from laurus_dsl.syntax.builder import Builder
from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Param, Quoted, Regex, Token, Word

if TYPE_CHECKING:
    from lark.parsers.lalr_parser_state import ParserState

END = sys.intern("$END")
_PIPE = sys.intern("PIPE")
STAGE_TERMINALS = frozenset({"WHERE", "STAGE", "BY", "AS", "SIGN", "NAME"})
_NODES = {
    "NAME": Word,
    "WORD": Word,
    "VALUE": Word,
    "ITEM": Word,
    "QUOTED": Quoted,
    "PARAM": Param,
    "REGEX": Regex,
}

#: A regex's `match`, and the terminal and node class for each of its groups.
type _Lexer = tuple[Callable[[str, int], Any], list[tuple[str, type[Token]]]]
type State = ParserState[Any]


class Stuck(Exception):
    """Nothing that the grammar allows stands at `position`."""

    def __init__(self, state: State, position: int) -> None:
        self.state = state
        self.position = position


def _grammar_file() -> str:
    """It is installed inside the package. In a clone, it lies beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = os.path.join(package, "grammar", "laurus.lark")
    in_clone = os.path.join(os.path.dirname(package), "grammar", "laurus.lark")
    return installed if os.path.exists(installed) else in_clone


def _table_cache() -> str | bool:
    # lark's default is a pickle in the shared temporary directory, which others could plant.
    home = os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = os.path.join(home, "laurus-dsl")
    with suppress(OSError):
        os.makedirs(directory, exist_ok=True)
        return os.path.join(directory, f"grammar.{sys.implementation.cache_tag}.pickle")
    return False


class Runtime:
    def __init__(self) -> None:
        # Imported here, so that the shell's prompt and commands that parse nothing do not wait.
        from lark import Lark, UnexpectedToken
        from lark.parsers.lalr_parser_state import ParserState

        self._new_state: Callable[[Any, None], State] = ParserState  # type: ignore[assignment]
        self._unexpected = UnexpectedToken
        lark = Lark.open(
            _grammar_file(),
            start="pipeline",
            parser="lalr",
            lexer="basic",
            transformer=Builder(),
            maybe_placeholders=False,
            cache=_table_cache(),
        )
        self._conf = lark.parse_interactive("").parser_state.parse_conf
        by_priority = sorted(lark.terminals, key=lambda terminal: -terminal.priority)
        self._patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in by_priority}
        del self._patterns["SPACE"]
        self._patterns[END] = r"\Z"
        self._of_searches = [name for name in self._patterns if name not in STAGE_TERMINALS]
        #: By state: for any text, and for ASCII text.
        self._lexers: tuple[dict[int, _Lexer], ...] = ({}, {})

    def start(self) -> State:
        return self._new_state(self._conf, None)

    def expected(self, state: State) -> list[str]:
        """The terminals that the lexer tries next, highest priority first."""
        allowed = self._conf.states[state.position]
        return [name for name in self._patterns if name in allowed]

    def token_at(self, text: str, position: int, terminals: Iterable[str] = ()) -> Token | None:
        """The first of `terminals` (by default, those of a search) that stands at `position`."""
        match, groups = self._lexer(terminals or self._of_searches)
        found = match(text, position)
        if found is None:
            return None
        name, node = groups[int(found.lastindex)]
        start, end = found.end(1), found.end()
        return node(start, end, name, text[start:end])

    def run(
        self,
        text: str,
        watch: Callable[[Token], None] | None = None,
        state: State | None = None,
        position: int = 0,
        spelled: str = "",
    ) -> list[Any]:
        """Parse `text`, or the rest of it from `state`. `watch` sees each token that is taken.

        The result is the search's chains, and then each stage. Tokens take their text from
        `spelled`, if it is given.
        """
        state, spelled = state or self.start(), spelled or text
        is_ascii, length = text.isascii(), len(text)
        stack, feed, lexers = state.state_stack, state.feed_token, self._lexers[is_ascii]
        try:
            while position < length:
                try:
                    match, groups = lexers[stack[-1]]
                except KeyError:
                    match, groups = lexers[stack[-1]] = self._lexer(self.expected(state), is_ascii)
                found = match(text, position)
                if found is None:
                    raise Stuck(state, position)
                name, node = groups[found.lastindex]
                start, end = found.end(1), found.end()
                token: Any = node(start, end, name, spelled[start:end])
                if name is END:
                    break
                if name is _PIPE and _is_in_group(state):
                    token = Word(start, end, "WORD", "|")
                feed(token)
                position = end
                if watch:
                    watch(token)
            token = Token(length, length, END, "")
            return feed(token, True)  # type: ignore[no-any-return]
        except self._unexpected:
            raise Stuck(state, position) from None

    def _lexer(self, terminals: Iterable[str], is_ascii: bool = False) -> _Lexer:
        names = list(terminals)
        if "WORD" in names and _PIPE not in names:  # Or `a AND | limit 5` would be four words.
            names.insert(0, _PIPE)
        # An empty group after each terminal names it. A group around it would keep `re` from
        # skipping the terminal by its first character.
        choices = "|".join(f"(?:{self._patterns[name]})()" for name in names)
        if is_ascii:
            # Wide characters cannot occur, and a class that holds one is slow to compile.
            choices = re.sub("[^\0-\x7f]", "\x80", choices)
        groups = [(sys.intern(str(name)), _NODES.get(name, Token)) for name in ["", "", *names]]
        return re.compile(rf"\s*+()(?:{choices})").match, groups


def _is_in_group(state: State) -> bool:
    """Finished constructs have become nodes, so only open brackets and the last one are tokens."""
    kinds = [value.type for value in state.value_stack if type(value) is Token]
    return sum((kind in BRACKETS) - (kind in CLOSERS) for kind in kinds) > 0


@cache
def runtime() -> Runtime:
    return Runtime()
