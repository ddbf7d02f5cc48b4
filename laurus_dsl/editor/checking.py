"""The checker's findings for a query that is still being typed."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.editor.reading import OPEN_QUOTE, Reading, read
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.reader import read_query

_FEW_FIELDS = 8


def findings(
    text: str, schema: Schema | None = None, params: Mapping[str, Any] | None = None
) -> list[Diagnostic]:
    """Being unfinished is no finding: the clauses before the unfinished one are checked."""
    reading = read(text, schema)
    unfinished = not (reading.broken or reading.whole)
    end, depth = _finished_part(reading) if unfinished else (len(text), 0)
    if not end:
        return []
    syntax, _, found = read_query(text[:end] + ")" * depth, schema and _sampled(schema), params)
    if unfinished and syntax:
        return [each for each in found if each.rule != "nothing-to-search" and each.span.end <= end]
    return found


def _sampled(schema: Schema) -> Schema:
    """The schema with one default field of each sort, since the others find the same faults."""
    if len(schema.searched_by_default) <= _FEW_FIELDS:
        return schema
    sorts = {(f.kind, f.stored, f.analyzer): f for f in reversed(schema.searched_by_default)}
    sampled = copy(schema)
    sampled.searched_by_default = tuple(reversed(sorts.values()))
    return sampled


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
