"""Text to a syntax tree."""

import re
from collections.abc import Sequence
from contextlib import suppress

from laurus_dsl.errors import QueryError
from laurus_dsl.syntax.builder import TwoPrefixes
from laurus_dsl.syntax.limits import MAX_CLAUSES, MAX_DEPTH, Limits, check_size, check_stages
from laurus_dsl.syntax.runtime import Stuck, runtime
from laurus_dsl.syntax.sentences import has_lower_operator, without_prose_operators
from laurus_dsl.syntax.templates import TemplateText
from laurus_dsl.syntax.tree import Query, Token

type Names = re.Pattern[str] | None


def parse(text: str, names: Names = None) -> Query:
    """Parse a query. `names` is a schema's `odd_names`. Raises `QueryError`."""
    lexed = spelled = text
    if (
        len(text) > MAX_CLAUSES
        or not text.isascii()
        or type(text) is not str
        or has_lower_operator(text)
        or names
    ):
        check_size(text)
        lexed, spelled = disambiguate(text, names)
    watch = None
    if len(text) > MAX_DEPTH and (len(text) > MAX_CLAUSES or lexed.count("(") > MAX_DEPTH):
        watch = Limits(text).count
    try:
        parts = runtime().run(lexed, watch, None, 0, spelled)
    except (Stuck, TwoPrefixes) as fault:
        from laurus_dsl.syntax.faults import describe  # Only mistakes pay for this import.

        raise QueryError(text, [describe(lexed, spelled, fault)]) from None
    if len(parts) == 1:
        return Query(0, len(text), text, parts[0])
    chains, *stages = parts
    check_stages(text, stages)
    query = Query(0, chains[-1].end, text, chains, stages)
    for search in query.searches:
        search.text = text
    return query


def disambiguate(text: str, names: Names = None) -> tuple[str, str]:
    """Settle what the grammar cannot: the text for the lexer, and the text of its tokens.

    Both are as long as `text`. In both, full-width syntax is ASCII. In the first, a template's
    interpolations look like parameters, a field's name like a plain word, and a sentence's `and`
    and `or` like other words.
    """
    lexed = text.masked() if type(text) is TemplateText else text
    named = [found.span(1) for found in names.finditer(lexed)] if names else []
    lexed = _with_pieces(lexed, "x" * len(text), named)
    if not lexed.isascii():
        from laurus_dsl.syntax.full_width import with_ascii_syntax

        narrow = with_ascii_syntax(lexed)
        if narrow != lexed and (_lex(narrow)[1] or not _lex(lexed)[1]):
            lexed = narrow
    spelled = text.unmasked(lexed, _lex(lexed)[0]) if type(text) is TemplateText else lexed
    if has_lower_operator(lexed):
        lexed = without_prose_operators(lexed, _lex(lexed)[0])
    return lexed, _with_pieces(spelled, text, named)


def _with_pieces(text: str, source: str, spans: Sequence[tuple[int, int]]) -> str:
    if not spans:
        return text
    letters = list(text)
    for start, end in spans:
        letters[start:end] = source[start:end]
    return "".join(letters)


def tokens_of(text: str, names: Names = None) -> list[Token]:
    """The tokens of a query, as far as it parses."""
    return _lex(*disambiguate(text, names))[0]


def _lex(text: str, spelled: str = "") -> tuple[list[Token], bool]:
    """The tokens up to any fault, and whether there is none."""
    tokens: list[Token] = []
    limits = Limits(text)

    def take(token: Token) -> None:
        limits.count(token)
        tokens.append(token)

    with suppress(Stuck, TwoPrefixes, QueryError):
        runtime().run(text, take, spelled=spelled)
        return tokens, True
    return tokens, False
