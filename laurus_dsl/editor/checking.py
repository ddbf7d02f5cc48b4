"""The checker's findings for a query that is still being typed."""

from collections.abc import Mapping
from typing import Any

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.editor.reading import OPEN_QUOTE, Reading
from laurus_dsl.errors import QueryError
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.checker import check
from laurus_dsl.syntax.parser import parse


def findings(
    text: str, schema: Schema | None = None, params: Mapping[str, Any] | None = None
) -> list[Diagnostic]:
    """Being unfinished is no finding: the clauses before the unfinished one are checked."""
    try:
        return check(parse(text), schema, params)[1]
    except QueryError as error:
        reading = Reading(text)
        if reading.broken or reading.whole:
            return error.diagnostics
    end, depth = _finished_part(reading)
    try:
        found = check(parse(text[:end] + ")" * depth), schema, params)[1] if end else []
    except QueryError as error:
        return error.diagnostics
    return [each for each in found if each.rule != "nothing-to-search" and each.span.end <= end]


def _finished_part(reading: Reading) -> tuple[int, int]:
    """Where the last whole clause ends, and how many groups are open there."""
    after, bracket = reading.expected, reading.bracket
    for step in reversed(reading.steps):
        if "AND" in after and step.token.type != OPEN_QUOTE:
            depth = 0
            while bracket:
                if bracket.opener.type != "LPAR":
                    break
                depth, bracket = depth + 1, bracket.outer
            else:
                return step.token.end, depth
        after, bracket = step.expected, step.bracket
    return 0, 0
