"""A lowered tree as a query string that the engine cannot misread.

The form has no keywords, escapes or unfielded terms, and every clause is in parentheses.
"""

import re
from functools import lru_cache

from laurus_dsl.engines.laurus.lowering.search import Search, needs_rank_guard
from laurus_dsl.engines.laurus.lowering.tree import (
    Between,
    Shape,
    Spelled,
    Token,
    Tokens,
)
from laurus_dsl.plan.steps import NeedsLookup, SentRequest
from laurus_dsl.plan.tree import (
    NOTHING,
    Bool,
    Boosted,
    Inexact,
    Node,
)
from laurus_dsl.schema.model import Schema

# Repeating the query in the guard costs less than the other guard's walk over every document,
# unless the query is huge or has a fuzzy word, which walks the vocabulary each time.
_LONGEST_ECHO = 100_000
_WALKING_GUARD = '(-(-_id:""))^1000000000000000000'
_ADJACENT_OPERATORS = re.compile(r"(?<= )(and|or) (?=(?:and|or) )", re.IGNORECASE)


def is_bare(token: str) -> bool:
    """Whether the engine reads `token` as one term without quotes."""
    return token.isalnum() or token.replace("_", "a").isalnum()


@lru_cache(maxsize=64)
def unquotable(vector_fields: tuple[str, ...]) -> re.Pattern[str]:
    """The characters that do not reach the engine intact between quotes (`no-escapes`).

    It has no escapes and skips leading space. With a vector field in the schema it also tidies
    the whole string by regular expressions, quotes or not.
    """
    hazards = [r'"', r"^[ \t\r\n]"]
    if vector_fields:
        hazards += (r"[^\S ]", r"(?<= ) ", r"\((?=\s*+\))")
        hazards += (r"(?i: (?=(?:and|or) (?:and|or) ))",)
        hazards += (f"(?<={re.escape(name)}):" for name in vector_fields)
    return re.compile("|".join(hazards))


def quote_prose(text: str, vector_fields: tuple[str, ...]) -> str:
    """Quote text that will be split into words, where spacing and punctuation can give way."""
    text = _ADJACENT_OPERATORS.sub(r"\1, ", " ".join(text.replace('"', " ").split()))
    return '"' + unquotable(vector_fields).sub(r" \g<0>", text.replace("()", "(.)")) + '"'


def spell(node: Node, vector_fields: tuple[str, ...]) -> str:
    if type(node) is Token:
        value = node.token
    elif type(node) is Bool:
        clauses = []
        for child in node.must:
            clauses.append("+" + spell(child, vector_fields))
        for child in node.filter:
            clauses.append(f"+({spell(child, vector_fields)})^0")
        for child in node.should:
            clauses.append(spell(child, vector_fields))
        for child in node.must_not:
            clauses.append("-" + spell(child, vector_fields))
        return f"({' '.join(clauses)})"
    elif type(node) is Tokens:
        value = f'"{" ".join(node.tokens)}"'
        if node.slop:
            value += f"~{node.slop}"
    elif type(node) is Between:
        low, high = node.low, node.high
        value = f"[{'*' if low is None else low} TO {'*' if high is None else high}]"
    elif type(node) is Boosted:
        return f"{spell(node.node, vector_fields)}^{_decimal(node.factor)}"
    elif type(node) is Spelled:
        value = node.value
    elif type(node) is Shape:
        value = f"{node.function}({', '.join(map(repr, node.arguments))})"
    elif isinstance(node, Inexact):
        return f"({spell(node.rough, vector_fields)})"
    elif node is NOTHING:
        return '(_id:"")'
    else:
        raise NeedsLookup("look up the centre's document, or the nearest points")
    field = node.field
    # Without the space, `myvec:x` is cut out as a clause on the vector field `vec`.
    return f"({field} :{value})" if field.endswith(vector_fields) else f"({field}:{value})"


def query_string(search: Search, vector_fields: tuple[str, ...]) -> str:
    """The lexical query and the text vector clauses of `search`; raw vectors have no spelling."""
    text = ""
    if search.query is not None:
        text = spell(search.query, vector_fields)
        if search.ranked and needs_rank_guard(search.query):
            walks = len(text) > _LONGEST_ECHO or "~" in text
            guard = _WALKING_GUARD if walks else f'(+(_id:"") {text})^1000000'
            text = f"+{text} {guard}"
    for vector in search.vectors:
        if isinstance(vector.value, str):
            weight = "" if vector.weight == 1 else f"^{_decimal(vector.weight)}"
            text += f" {vector.field}:{quote_prose(vector.value, vector_fields)}{weight}"
    return text.lstrip()


def sent_request(search: Search, schema: Schema, hits: int | None) -> SentRequest:
    text, names = query_string(search, schema.vector_fields), [v.field for v in search.vectors]
    return SentRequest(text, search.limit, search.offset, names, hits)


def _decimal(number: float) -> str:
    text = repr(number)
    return f"{number:.45f}" if "e" in text else text.removesuffix(".0")
