"""Half-typed text read by the grammar's own parser, which is helped past each mistake."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from laurus_dsl.errors import QueryError
from laurus_dsl.schema.model import Schema
from laurus_dsl.syntax.builder import TwoPrefixes
from laurus_dsl.syntax.limits import MAX_BYTES, Limits
from laurus_dsl.syntax.parser import Names, disambiguate
from laurus_dsl.syntax.runtime import Stuck, runtime
from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Token, Word, name_in

#: The type of a quote that is still open, and of text that is no token at all.
OPEN_QUOTE = "OPEN_QUOTE"
UNREADABLE = "UNREADABLE"

_STAND_INS = ("ITEM", "VALUE", "WORD", "TO")
_EVERY_END_QUOTE = ' "”」'
_MOST_MISTAKES = 200
_expected_in: dict[int, frozenset[str]] = {}


class Bracket(Struct, gc=False):
    """An open bracket, with the field that applies inside it."""

    opener: Token
    field: str | None
    outer: Bracket | None


class OpenStage(Struct, gc=False):
    """The stage that a token is in: where its `|` stands, its name, and whether `by` is past."""

    pipe: int
    name: str = ""
    is_key: bool = False


class Step(Struct, gc=False):
    """One token and what surrounds it. A closing bracket is still inside its `bracket`."""

    token: Token
    #: The terminals that could have stood here.
    expected: frozenset[str]
    field: str | None
    bracket: Bracket | None
    #: False for a token that the grammar does not allow here.
    fits: bool
    stage: OpenStage | None = None

    @property
    def names_columns(self) -> bool:
        """Whether this is in a stage that takes columns, not a query."""
        return self.stage is not None and self.stage.name != "where"


class Reading:
    """The steps of any text, and what is still open at its end.

    It keeps the query limits: all that follows the first breach is one step that does not fit.
    """

    def __init__(self, text: str, names: Names = None) -> None:
        self.steps: list[Step] = []
        self.bracket: Bracket | None = None
        #: Whether the text is a whole query with no mistake.
        self.whole = False
        #: Whether there is a mistake that typing more cannot cure.
        self.broken = False
        self._text = text
        self._field: str | None = None
        self._stage: OpenStage | None = None
        self._limits = Limits(text)
        self._restart()
        if len(text) > MAX_BYTES:
            self._give_up()
        else:
            self._text, self._spelled = disambiguate(text, names)
            self._read()

    def _read(self) -> None:
        position: int | None = 0
        for _ in range(_MOST_MISTAKES):
            if position is None:
                return
            try:
                runtime().run(self._text, self._take, self._state, position, self._spelled)
            except Stuck as stuck:
                position = self._recover(stuck.position)
            except TwoPrefixes:
                self.broken, position = True, self.steps[-1].token.end
                self._restart()
            except QueryError:
                break
            else:
                self.whole = not self.broken
                return
        self._give_up()

    def _give_up(self) -> None:
        self.broken, self.bracket = True, None
        if rest := self._text[self.steps[-1].token.end if self.steps else 0 :].lstrip():
            token = Token(len(self._text) - len(rest), len(self._text), UNREADABLE, rest)
            self.steps.append(Step(token, frozenset(), None, None, False))

    def _restart(self) -> None:
        self._state = runtime().start()
        self.bracket = None
        self._look_ahead()

    def _look_ahead(self) -> None:
        state = self._state
        try:
            self.expected = _expected_in[state.position]
        except KeyError:
            self.expected = _expected_in[state.position] = frozenset(runtime().expected(state))

    def _take(self, token: Token) -> None:
        self._limits.count(token)
        kind, bracket = token.type, self.bracket
        if kind == "FIELD":
            self._field = name_in(token)
        elif kind == "PIPE":
            self._stage = OpenStage(token.start)
        elif self._stage and kind in ("STAGE", "WHERE", "BY"):
            name = self._stage.name or token.text.lower()
            self._stage = OpenStage(self._stage.pipe, name, kind == "BY")
        self.steps.append(Step(token, self.expected, self._field, bracket, True, self._stage))
        if kind in BRACKETS:
            self.bracket = Bracket(token, self._field, bracket)
        elif kind not in ("FIELD", "COMPARE"):
            if kind in CLOSERS and bracket:
                self.bracket = bracket = bracket.outer
            self._field = bracket.field if bracket else None
        self._look_ahead()

    def _recover(self, position: int) -> int | None:
        """Supply what is missing or pass over what does not fit, and say where to go on."""
        text = self._text
        start = len(text) - len(text[position:].lstrip())
        if start == len(text):
            return None
        token = runtime().token_at(text, start) or self._unlexed(start)
        if token.type == OPEN_QUOTE and "QUOTED" in self.expected:
            self.steps.append(
                Step(token, self.expected, self._field, self.bracket, True, self._stage)
            )
            return None
        self.broken = True
        closes = self.bracket and token.type in BRACKETS[self.bracket.opener.type]
        missing = next((name for name in _STAND_INS if name in self.expected), None)
        if closes and missing and token.type not in self.expected:
            stand_in: Any = Word(start, start, missing, "")
            self._state.feed_token(stand_in)
            self._look_ahead()
            return start
        self.steps.append(Step(token, self.expected, self._field, self.bracket, False, self._stage))
        return token.end

    def _unlexed(self, start: int) -> Token:
        rest = self._text[start:]
        closed = runtime().token_at(rest + _EVERY_END_QUOTE, 0, ["QUOTED"])
        if closed and closed.end > len(rest):
            return Token(start, len(self._text), OPEN_QUOTE, rest)
        return Token(start, start + 1, UNREADABLE, rest[0])


@lru_cache(maxsize=4)
def _read(text: str, names: Names) -> Reading:
    """Colour, completion and checking all read the same text after a keystroke."""
    return Reading(text, names)


def read(text: str, schema: Schema | None = None) -> Reading:
    return _read(text, schema.odd_names if schema else None)


def read_to(text: str, cursor: int, schema: Schema | None = None) -> Reading:
    """Read up to the cursor and one letter more: the last step is then what is being typed."""
    return read(text[:cursor] + "x", schema)


def is_open(text: str) -> bool:
    """Whether a bracket is still open, in text that more typing can make a query."""
    reading = read(text)
    return reading.bracket is not None and not reading.broken
