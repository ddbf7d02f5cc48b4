"""Text to a syntax tree."""

from laurus_dsl.diagnostics import Diagnostic, Span
from laurus_dsl.errors import QueryError
from laurus_dsl.syntax.builder import TwoPrefixes
from laurus_dsl.syntax.runtime import Stuck, runtime
from laurus_dsl.syntax.tree import Query, Token

MAX_BYTES = 1 << 20
MAX_CLAUSES = 20_000
MAX_DEPTH = 100

_ONE_PER_CLAUSE = frozenset({"WORD", "VALUE", "QUOTED", "PARAM"})


def parse(text: str) -> Query:
    """Parse a query without a schema. Raises `QueryError`."""
    watch = None
    if len(text) > MAX_DEPTH or not text.isascii():
        _check_size(text)
        if len(text) > MAX_CLAUSES or text.count("(") > MAX_DEPTH:
            watch = Limits(text).count
    try:
        return Query(0, len(text), text, runtime().run(text, watch))
    except (Stuck, TwoPrefixes) as fault:
        from laurus_dsl.syntax.faults import describe  # Only mistakes pay for this import.

        raise QueryError(text, [describe(text, fault)]) from None


def _past_limit(text: str, span: Span, message: str, *hints: str) -> QueryError:
    return QueryError(text, [Diagnostic("limit-exceeded", "error", span, message, hints)])


def _check_size(text: str) -> None:
    try:
        too_long = len(text) > MAX_BYTES or len(text.encode()) > MAX_BYTES
    except UnicodeEncodeError as error:
        message = "The query holds bytes that are not valid UTF-8"
        span = Span(error.start, error.end)
        raise QueryError(text, [Diagnostic("syntax-error", "error", span, message)]) from None
    if too_long:
        raise _past_limit(text, Span(0, 1), "The query is longer than the limit of 1 MiB")


class Limits:
    """Counts clauses and nesting as they are read, so that a refusal comes early."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._clauses = 0
        self._depth = 0
        self._open_lists = 0

    def count(self, token: Token) -> None:
        kind = token.type
        if kind in _ONE_PER_CLAUSE:
            self._clauses += not self._open_lists
        elif kind == "LPAR":
            self._depth += 1
        elif kind in ("FUNCTION", "LSQB", "LBRACE"):
            self._clauses += not self._open_lists
            self._open_lists += 1
        elif kind in ("RPAR", "RSQB", "RBRACE"):
            if self._open_lists:
                self._open_lists -= 1
            else:
                self._depth -= 1
        if self._depth > MAX_DEPTH or self._open_lists > MAX_DEPTH:
            message = f"The query is nested deeper than the limit of {MAX_DEPTH} levels"
            raise _past_limit(self._text, token.span, message)
        if self._clauses > MAX_CLAUSES:
            message = f"The query has more than the limit of {MAX_CLAUSES:,} clauses"
            raise _past_limit(self._text, token.span, message)
