"""How big a query may be."""

from laurus_dsl.diagnostics import Diagnostic, Span
from laurus_dsl.errors import QueryError
from laurus_dsl.syntax.tree import BRACKETS, CLOSERS, Stage, Token

MAX_BYTES = 1 << 20
MAX_CLAUSES = 20_000
MAX_DEPTH = 100
#: What parameters may add to a query. Each use counts, on each field that it searches.
MAX_BOUND_CLAUSES = 100_000
MAX_BOUND_SIZE = 4_000_000
MAX_STAGES = 100
MAX_TERMS = 1_000

_ONE_PER_CLAUSE = frozenset({"WORD", "VALUE", "QUOTED", "PARAM", "REGEX", "NAME", "PIPE"})


def _past_limit(text: str, span: Span, message: str, *hints: str) -> QueryError:
    return QueryError(text, [Diagnostic("limit-exceeded", "error", span, message, hints)])


def check_size(text: str) -> None:
    try:
        too_long = len(text) > MAX_BYTES or len(text.encode()) > MAX_BYTES
    except UnicodeEncodeError as error:
        message = "The query holds bytes that are not valid UTF-8"
        span = Span(error.start, error.end)
        raise QueryError(text, [Diagnostic("syntax-error", "error", span, message)]) from None
    if too_long:
        raise _past_limit(text, Span(0, 1), "The query is longer than the limit of 1 MiB")


def check_stages(text: str, stages: list[Stage]) -> None:
    if len(stages) > MAX_STAGES:
        message = f"The pipeline has more than the limit of {MAX_STAGES} stages"
        raise _past_limit(text, stages[MAX_STAGES].keyword.span, message)
    for stage in stages:
        if len(stage.terms) + len(stage.keys) > MAX_TERMS:
            message = f"The stage has more than the limit of {MAX_TERMS:,} columns"
            raise _past_limit(text, stage.keyword.span, message)


class Limits:
    """Counts clauses and nesting as they are read, so that a refusal comes early."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._clauses = 0
        self._depth = 0
        self._open_lists = 0
        self._in_members = False

    def count(self, token: Token) -> None:
        kind = token.type
        self._in_members = kind == "IN" or (self._in_members and kind not in CLOSERS)
        if kind in _ONE_PER_CLAUSE or kind == "ITEM":
            self._clauses += self._in_members or not self._open_lists
        elif kind == "LPAR":
            self._depth += 1
        elif kind in BRACKETS:
            self._clauses += not self._open_lists
            self._open_lists += 1
        elif kind in CLOSERS:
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
