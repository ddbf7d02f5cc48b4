"""A query as we understood it, the steps of its plan, and what each clause matches."""

from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from laurus_dsl.compiler import Compiled
from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.lowering.clauses import lower_node
from laurus_dsl.lowering.fusion import RRF
from laurus_dsl.lowering.plan import Plan
from laurus_dsl.lowering.search import Search, needs_rank_guard
from laurus_dsl.lowering.spelling import NeedsLookup, query_string
from laurus_dsl.lowering.tree import Node, deferred_in, is_flat
from laurus_dsl.lowering.workarounds import Workaround
from laurus_dsl.running.finishing import count_matches
from laurus_dsl.running.hybrid import DEPTH, Fused
from laurus_dsl.running.plans import ranked_rows
from laurus_dsl.running.run import Run
from laurus_dsl.running.settling import settle
from laurus_dsl.running.streams import TIERS
from laurus_dsl.running.vectors import NARROW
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


class Step(Struct):
    action: str
    #: The engine defects that call for this step; docs/workarounds.md describes them.
    workarounds: tuple[Workaround, ...] = ()


class Request(Struct):
    query: str
    limit: int
    offset: int
    vector_fields: list[str]
    #: How many hits came back, if it was sent.
    hits: int | None = None


class RankedHit(Struct):
    id: str
    score: float
    lexical_rank: int | None
    vector_rank: int | None


class Explanation(Struct):
    query: ExplainedClause
    steps: list[Step]
    #: With an index, the first of the requests that were sent; without, the plan's main one.
    requests: list[Request]
    request_count: int
    #: The page of a query with a vector clause.
    hits: list[RankedHit]
    diagnostics: list[Diagnostic]


def explain(compiled: Compiled, run: Run | None = None) -> Explanation:
    """Without `run`, nothing is sent to an index."""
    plan, schema = compiled.plan, compiled.schema
    sent: list[tuple[Search, int | None]] = []
    hits: list[RankedHit] = []
    if run is not None:
        run.log = sent
        rows = ranked_rows(run, plan, plan.offset + plan.limit + 1, with_ranks=True)
        for rank, row in islice(enumerate(rows, 1), plan.offset, plan.offset + plan.limit):
            ranks = (row.lexical_rank, row.vector_rank) if isinstance(row, Fused) else (None, rank)
            hits += [RankedHit(row.id, row.score, *ranks)] if plan.vectors else []
        run.log = None
    else:
        try:
            search = plan.main_search(schema)
            query_string(search, schema.vector_fields)
            sent.append((search, None))
        except NeedsLookup:
            pass  # The steps say what has to come first.
    requests = [
        Request(
            query_string(search, schema.vector_fields),
            search.limit,
            search.offset,
            [vector.field for vector in search.vectors],
            returned,
        )
        for search, returned in sent[:_MOST_REQUESTS_SHOWN]
    ]
    diagnostics = (run or compiled).diagnostics.copy()
    tree = _whole_query(compiled, _counter(run))
    return Explanation(tree, list(_steps(compiled)), requests, len(sent), hits, diagnostics)


def count_clause(run: Run, node: q.Node) -> int:
    return count_matches(run, settle(run, lower_node(node, run.target)))


def _counter(run: Run | None) -> Callable[[q.Node], int | None]:
    allowance = iter(range(_MOST_COUNTED))
    return lambda node: (
        None if run is None or next(allowance, None) is None else count_clause(run, node)
    )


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
    clauses = _clauses_of(inner, count) if isinstance(inner, q.Bool) else []
    return ExplainedClause(describe(node), node.span, role, matches, clauses)


def _clauses_of(group: q.Bool, count: Callable[[q.Node], int | None]) -> list[ExplainedClause]:
    roles = {"required": group.must, "optional": group.should, "prohibited": group.must_not}
    clauses = [_clause(node, role, count) for role, nodes in roles.items() for node in nodes]
    return sorted(clauses, key=lambda clause: clause.span)


def _steps(compiled: Compiled) -> Iterator[Step]:
    plan = compiled.plan
    trees = [tree for tree in (plan.query, plan.restriction) if tree is not None]
    deferred = {(d.span, d.step): d for tree in trees for d in deferred_in(tree)}
    for (span, action), clause in deferred.items():
        reasons = (clause.workaround,) if clause.workaround else ()
        yield Step(f"For {quoted(compiled.text[slice(*span)])}, {action}", reasons)
    if plan.vectors:
        yield from _vector_steps(compiled)
    elif plan.sort or plan.nearest_first:
        keys = (f"{key.field.name}{' descending' * key.descending}" for key in plan.sort)
        order = ", ".join(keys) or "distance"
        yield Step(f"Fetch the matches that can come first, and order them by {order}, then id")
    elif plan.query is not None:
        yield _lexical_step(plan.query)
    yield Step(f"Keep hits {plan.offset + 1} to {plan.offset + plan.limit}")


def _lexical_step(query: Node) -> Step:
    if is_flat(query):
        return Step(
            "Fetch the matches page by page, as they all score the same",
            (Workaround.SHUFFLED_PAGES,),
        )
    tiers = ", ".join(map(str, TIERS[:3]))
    action = f"Fetch the best {tiers}, … as far as the page needs, each lot by score, then id"
    guard = (Workaround.EARLY_STOP,) if needs_rank_guard(query) else ()
    return Step(action, (*guard, Workaround.UNSTABLE_TIES))


def _vector_steps(compiled: Compiled) -> Iterator[Step]:
    plan, schema = compiled.plan, compiled.schema
    for clause in plan.vectors:
        name = quoted(clause.field.name)
        if isinstance(clause.source, q.DocumentValue):
            yield Step(f"Look up the {name} of the document {quoted(clause.source.id)}")
        elif isinstance(clause.source, str):
            where = "in the engine" if schema.engine_embedder(clause.field) else "on the client"
            yield Step(f"Embed the text for {name} {where}")
    yield Step(
        "Fetch ever more of the nearest vectors; score stored ones where the engine's scores tie",
        (Workaround.CLAMPED_SIMILARITY,),
    )
    if plan.restriction is not None:
        yield Step(
            "Keep the vector hits that pass the required and prohibited clauses; "
            f"if at most {NARROW:,} documents do, score just those",
            (Workaround.UNFILTERED_VECTORS,),
        )
    if plan.query is not None:
        yield Step(f"Fetch the best {DEPTH} lexical hits", _lexical_step(plan.query).workarounds)
        action = f"Fuse the best {DEPTH} of each ranking by {_fusion_words(plan)}"
        yield Step(action, (Workaround.SHIFTING_FUSION,))


def _fusion_words(plan: Plan) -> str:
    fusion = plan.fusion
    if isinstance(fusion, RRF):
        return f"reciprocal rank (k = {fusion.k:g})"
    return f"weighted sum (lexical {fusion.lexical_weight:g}, vector {fusion.vector_weight:g})"
