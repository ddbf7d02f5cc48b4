"""A query as we understood it, the steps of its plan, and what each clause matches."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from laurus_dsl.compiler import Compiled
from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.execute.fusion import Fused
from laurus_dsl.execute.rescoring import Rescored
from laurus_dsl.execute.run import Run
from laurus_dsl.plan.steps import Action, NeedsLookup, SentRequest, field_names
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.describe import describe

_MOST_COUNTED = 100
_MOST_REQUESTS_SHOWN = 30


class ExplainedClause(Struct):
    words: str
    span: Span
    #: "required", "optional" or "prohibited" in its list; empty for the whole query.
    role: str = ""
    #: How many documents match this clause taken alone, where that has been counted.
    matches: int | None = None
    clauses: list[ExplainedClause] = []


class Step(Struct, frozen=True):
    action: str
    #: The engine defects that call for this step; docs/workarounds.md describes them.
    workarounds: tuple[str, ...] = ()


class RankedHit(Struct):
    id: str
    score: float
    lexical_rank: int | None
    vector_rank: int | None


class ExplainedScore(Struct):
    id: str
    score: float
    #: What each word, pair of words and other clause adds to it.
    shares: dict[str, float]


class Explanation(Struct):
    query: ExplainedClause
    steps: list[Step]
    #: With an index, the first of the requests that were sent; without, the plan's main one.
    requests: list[SentRequest]
    request_count: int
    #: The page of a query with a vector clause.
    hits: list[RankedHit]
    diagnostics: list[Diagnostic]
    #: The page of a query that the client rescored.
    scores: list[ExplainedScore] = []


def explain(compiled: Compiled, run: Run[Any] | None = None) -> Explanation:
    """Without `run`, nothing is sent to an index."""
    sent: list[SentRequest] = []
    hits: list[RankedHit] = []
    scores: list[ExplainedScore] = []
    if run is not None:
        run.reader.log = sent
        for rank, row in enumerate(run.start(), compiled.goal.request.offset + 1):
            ranks = (row.lexical_rank, row.vector_rank) if isinstance(row, Fused) else (None, rank)
            hits += (
                [RankedHit(row.id, row.score, *ranks)] if compiled.query.vectors and row.id else []
            )
            if isinstance(row, Rescored):
                scores.append(ExplainedScore(row.id, row.score, row.shares))
        run.reader.log = None
    else:
        with suppress(NeedsLookup):  # The steps say what has to come first.
            sent.append(compiled.dialect.main_request(compiled.plan, compiled.schema))
    planned = run.steps if run else compiled.plan.steps
    actions = (action for step in planned for action in step.describe())
    steps = list(dict.fromkeys(_step(compiled.text, action) for action in actions))
    pipeline = compiled.goal.pipeline
    if pipeline.highlights:
        steps.append(Step(f"Find the matches in {field_names(pipeline.highlights)}"))
    if pipeline.columns:
        steps.append(Step(f"Return {field_names(pipeline.columns)}"))
    for span, words in reversed(compiled.query.synonyms):
        typed, others = quoted(compiled.text[slice(*span)]), ", ".join(map(quoted, words))
        steps.insert(0, Step(f"For {typed}, search for the synonyms {others}"))
    diagnostics = (run or compiled).diagnostics.copy()
    allowance = iter(range(_MOST_COUNTED))
    tree = _whole_query(
        compiled,
        lambda node: run.count(node) if run and next(allowance, None) is not None else None,
    )
    shown = sent[:_MOST_REQUESTS_SHOWN]
    return Explanation(tree, steps, shown, len(sent), hits, diagnostics, scores)


def _step(text: str, action: Action) -> Step:
    about = f"For {quoted(text[slice(*action.clause.span)])}, " if action.clause else ""
    return Step(about + action.words, action.defects)


def _whole_query(compiled: Compiled, count: Callable[[q.Node], int | None]) -> ExplainedClause:
    query = compiled.query
    if not query.vectors:
        assert query.lexical is not None
        return _clause(query.lexical, "", count)
    role = "required" if query.vector_required else "optional"
    clauses = [ExplainedClause(describe(vector), vector.span, role) for vector in query.vectors]
    if isinstance(query.lexical, q.Bool):
        clauses = _clauses_of(query.lexical, count) + clauses
    return ExplainedClause("the best by", Span(0, len(compiled.text)), clauses=clauses)


def _clause(node: q.Node, role: str, count: Callable[[q.Node], int | None]) -> ExplainedClause:
    inner = node
    while isinstance(inner, q.Boost):
        inner = inner.node
    matches = count(inner)
    if isinstance(inner, q.AtLeast):
        inner = q.Bool(*inner.span, should=inner.should)
    clauses = _clauses_of(inner, count) if isinstance(inner, q.Bool) else []
    return ExplainedClause(describe(node), node.span, role, matches, clauses)


def _clauses_of(group: q.Bool, count: Callable[[q.Node], int | None]) -> list[ExplainedClause]:
    roles = {"required": group.must, "optional": group.should, "prohibited": group.must_not}
    clauses = [_clause(node, role, count) for role, nodes in roles.items() for node in nodes]
    return sorted(clauses, key=lambda clause: clause.span)
