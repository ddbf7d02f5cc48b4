"""The rules of `--target raw`, for strings that go to laurus 0.13 without being compiled."""

import sys
from collections.abc import Iterator

from msgspec.structs import replace

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, apply_edits, quoted
from laurus_dsl.engines.laurus.lowering.geo import lower_within
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.tree import (
    Shape,
)
from laurus_dsl.engines.laurus.raw.hazards import Hazard, Survey
from laurus_dsl.errors import QueryError
from laurus_dsl.lint.editing import compatible
from laurus_dsl.lint.meaning import whole_meaning
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import check
from laurus_dsl.semantics.mistakes.rule import Rule, TargetRules
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.parser import parse

RAW_MISREAD = Rule(
    "raw-misread",
    "laurus 0.13 would refuse the query, or read it differently",
    "The engine's own parser has no NOT, comparisons, dates, units or field groups, takes "
    "`android` for `AND roid`, and refuses most punctuation. The fix is a spelling that the engine "
    "and laurus-dsl read alike, where there is one.",
    "rust android NOT java",
    "rust (android) -java",
    "error",
)
RAW_UNRELIABLE = Rule(
    "raw-unreliable",
    "laurus 0.13 reads the clause rightly, but may give the wrong hits",
    "Once an index has two segments, the engine ignores a prohibited wildcard or fuzzy word and "
    "finds the nearest k in each segment. It also clips circles at the date line and towards the "
    "poles, skips a radius of 0, and finds only 50 values for `field:*`. No query string cures "
    "these: run the query through laurus-dsl.",
    "rust -title:jav*",
    "rust -title:java",
)
RAW_WILDCARD_CAP = Rule(
    "raw-wildcard-cap",
    "laurus 0.13 expands a pattern to at most 50 terms",
    "It keeps the rarest 50 and says nothing. Whether that matters depends on the data, so this "
    "rule is off until it is selected.",
    "title:ru*",
    "title:rust",
    opt_in=True,
)

_MOST_ROUNDS = 12
_MOST_HINTS = 5


def inspect_raw(
    syntax: tree.Query, typed: q.TypedQuery, schema: Schema | None
) -> Iterator[Diagnostic]:
    """At most one `raw-misread` a query, and its unreliable clauses."""
    if syntax.stages:
        message, hint = "laurus 0.13 searches for a stage's words", "Run this through laurus-dsl."
        yield RAW_MISREAD.at(syntax.stages[0].span, message, hint)
        return
    if hazards := Survey(syntax, typed, schema).hazards:
        yield _misread(syntax.text, hazards, schema)
    if typed.lexical:
        refused = {hazard.span for hazard in hazards if not hazard.cure}
        positive = {leaf.span for leaf in q.leaves(typed.lexical, positive_only=True)}
        found = {
            each.span: each
            for leaf in q.leaves(typed.lexical)
            for each in _unreliable(leaf, leaf.span not in positive)
        }
        yield from (each for span, each in found.items() if span not in refused)


TARGET = TargetRules((RAW_MISREAD, RAW_UNRELIABLE, RAW_WILDCARD_CAP), inspect_raw)


def _misread(text: str, hazards: list[Hazard], schema: Schema | None) -> Diagnostic:
    first = hazards[0]
    others = {
        each.trouble: each.span for each in reversed(hazards) if each.trouble != first.trouble
    }
    hints = [
        f"At {quoted(text[start:end], 30)}, it also {trouble}."
        for trouble, (start, end) in sorted(others.items(), key=lambda item: item[1])[:_MOST_HINTS]
    ]
    fix = None
    if safe := _safe_spelling(text, hazards, schema):
        one_line = " ".join(filter(None, map(str.strip, safe.split("\n"))))
        hints.append(f"Write {quoted(one_line, 300)}.")
        fix = Fix("Use the spelling that laurus 0.13 reads rightly", (_change(text, safe),), True)
    elif schema is None:
        hints.append("With a schema, a safe spelling may be found.")
    else:
        hints.append("No safe spelling is known: run this query through laurus-dsl.")
    return RAW_MISREAD.at(first.span, f"laurus 0.13 {first.trouble}", *hints, fix=fix)


def _safe_spelling(text: str, hazards: list[Hazard], schema: Schema | None) -> str | None:
    """The query with every hazard cured, if it then still means the same to us."""
    cured = text
    for _ in range(_MOST_ROUNDS):
        edits = compatible(hazard.cure for hazard in hazards)
        if not edits:
            break
        cured = apply_edits(cured, edits)
        try:
            syntax = parse(cured)
        except QueryError:
            break
        typed, problems = check(syntax, schema)
        if any(problem.severity == "error" for problem in problems):
            break
        hazards = Survey(syntax, typed, schema).hazards
        if not hazards:
            before, after = (whole_meaning(each, schema, _canonical) for each in (text, cured))
            return cured if before == after else None
    return None


def _canonical(node: q.Node) -> q.Node:
    """One form for a clause and for the longer spelling that the engine needs for it."""
    match node:
        case q.Bool(must=[], should=[], must_not=[q.Term(field=Field(name="_id"), token="")]):
            return q.Everything(node.start, node.end)
        case q.Bool(must=[q.Range(high=None) as since], should=[], must_not=[q.Range() as later]):
            is_date = since.field == later.field and since.field.kind == FieldType.DATETIME
            if is_date and later.low is not None and later.high is None:
                return replace(since, high=later.low - 1)
        case q.Phrase() if list(node.words) == list(node.tokens):
            return replace(node, words=())
        case q.Range(high=None) if node.low == -sys.float_info.max:
            return q.Exists(node.start, node.end, node.field)
        case q.Box(low=(south, west), high=(north, east)) if west > east:
            halves = replace(node, high=(north, 180.0)), replace(node, low=(south, -180.0))
            return q.Bool(node.start, node.end, should=halves)
    return node


def _change(old: str, new: str) -> Edit:
    """One edit for the part that differs."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return Edit(Span(head, len(old) - tail), new[head : len(new) - tail])


def _shared(a: str, b: str) -> int:
    differences = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


def _unreliable(node: q.Node, negated: bool) -> Iterator[Diagnostic]:
    trouble = None
    if isinstance(node, q.Exists) and node.field.kind == FieldType.TEXT:
        trouble = "reads `*` as a wildcard, which stops at 50 terms"
    elif negated and _expands(node):
        trouble = "ignores a prohibited wildcard or fuzzy word once there are two segments"
    elif isinstance(node, q.Pattern):
        yield RAW_WILDCARD_CAP.at(node.span, "laurus 0.13 searches at most 50 of these terms")
    elif isinstance(node, q.Nearest):
        trouble = "finds this many nearest documents in each segment"
    elif isinstance(node, q.Within) and node.radius == 0:
        trouble = "may skip a radius of 0"
    elif isinstance(node, q.Within) and _is_clipped(node):
        trouble = "misses part of this circle"
    if trouble:
        hint = "Run this query through laurus-dsl, which works round it."
        yield RAW_UNRELIABLE.at(node.span, f"laurus 0.13 {trouble}", hint)


def _expands(node: q.Node) -> bool:
    if isinstance(node, q.Exists):
        return node.field.kind == FieldType.BOOLEAN
    return isinstance(node, (q.Pattern, q.Fuzzy))


def _is_clipped(circle: q.Within) -> bool:
    """Whether the compiler would have to send something other than this circle."""
    if isinstance(circle.centre, q.DocumentValue):
        return False
    return not isinstance(lower_within(circle, Target(Schema({"fields": {}}), [])), Shape)
