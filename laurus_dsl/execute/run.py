"""One query's run: its look-ups, and then its steps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from laurus_dsl.compiler import Compiled
from laurus_dsl.diagnostics import Diagnostic, Span, incomplete
from laurus_dsl.embedding import Embedder
from laurus_dsl.errors import QueryError
from laurus_dsl.execute.engine import Engine, Reader, Source
from laurus_dsl.execute.fusion import fuse
from laurus_dsl.execute.lookups import look_up
from laurus_dsl.execute.post_filter import post_filter
from laurus_dsl.execute.rows import Row, Scored
from laurus_dsl.execute.sorting import nearest_first, sort
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.planner import lookups, plan_steps
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.trees import transform

#: How many hits one step of a search may read before it gives up and says so.
SCAN_BUDGET = 250_000


class Run[R: Reader]:
    def __init__(
        self,
        engine: Engine,
        reader: R,
        compiled: Compiled,
        embedder_for: Callable[[str], Embedder | None],
    ) -> None:
        self.engine = engine
        self.reader = reader
        self.compiled = compiled
        self.schema = compiled.schema
        self.embedder_for = embedder_for
        self.diagnostics = list(compiled.diagnostics)
        self.budget = SCAN_BUDGET if compiled.goal.request.answer == "page" else 2**62
        #: The query and its steps: as compiled at first, and as run once `start` has been called.
        self.query, self.steps = compiled.query, compiled.plan.steps
        #: Whether there are hits after the page; also true if that could not be ruled out.
        self.more = False
        self._answers: dict[int, q.Node] = {}

    def start(self) -> Iterator[Row]:
        if isinstance(self.steps[0], s.Lookup):
            asked = self._look_up(self.steps)
            lexical = self.query.lexical and self.resolved(self.query.lexical)
            vectors: Any = [self.resolved(vector) for vector in self.query.vectors]
            self.query = replace(self.query, lexical=lexical, vectors=vectors)
            self.steps = [*asked, *self._prepared(plan_steps(self.query, self.compiled.goal, []))]
        return self.execute(self.steps)

    def execute(self, steps: Sequence[s.Step]) -> Iterator[Row]:
        """The rows of prepared steps."""
        rows: Iterator[Row] = iter(())
        for step in steps:
            match step:
                case Source():
                    rows = step.rows(self)
                case s.Page():
                    rows = self._page(rows, step)
                case s.Filter():
                    rows = post_filter(self, rows, step)
                case s.Fuse():
                    rows = fuse(self.execute(step.lexical), self.execute(step.similar), step.fusion)
                case s.Sort():
                    rows = iter(sort(rows, step))
                case s.NearestFirst():
                    rows = nearest_first(rows, step)
                case s.Count():
                    rows = _count(rows, step.by)
        return rows

    def rows(self, query: q.Node, *then: s.Step, first_page: int | None = None) -> Iterator[Row]:
        """The unscored matches of a further query, for a step that needs one."""
        self._look_up(list(lookups(q.TypedQuery(query, has_centres=True), self.schema)))
        match = s.Match(self.resolved(query), False, first_page)
        return self.execute(self._prepared([match, *then]))

    def count(self, query: q.Node) -> int:
        return int(next(self.rows(query, s.Count())).document["count"])

    def resolved(self, node: q.Node) -> q.Node:
        """`node` with the answers of the look-ups so far in place."""
        answers = self._answers
        return transform(node, lambda each: answers.get(id(each), each)) if answers else node

    def warn_incomplete(self, reason: str, *hints: str) -> None:
        self._warn(incomplete(Span(0, len(self.compiled.text)), reason, *hints))

    def out_of_budget(self, budget: int) -> None:
        reason = f"finishing it means reading more than the budget of {budget:,} documents"
        self.warn_incomplete(reason, "Add a required clause that narrows the search.")

    def refusal(self, rule: str, span: Span, message: str) -> QueryError:
        return QueryError(self.compiled.text, [Diagnostic(rule, "error", span, message)])

    def _warn(self, found: Diagnostic) -> None:
        if found not in self.diagnostics:
            self.diagnostics.append(found)

    def _look_up(self, steps: Sequence[s.Step]) -> list[s.Lookup]:
        asked = [step for step in steps if isinstance(step, s.Lookup)]
        for step in asked:
            if id(step.clause) not in self._answers:
                self._answers[id(step.clause)] = look_up(self, step)
        return asked

    def _prepared(self, steps: Sequence[s.Step]) -> list[s.Step]:
        warnings: list[Diagnostic] = []
        plan = self.engine.prepare(steps, self.schema, warnings)
        for found in warnings:
            self._warn(found)
        return [step for step in plan.steps if not isinstance(step, s.Lookup)]

    def _page(self, rows: Iterator[Row], page: s.Page) -> Iterator[Row]:
        hits = list(islice(rows, page.offset, page.offset + page.limit))
        # Warnings raised while looking past the page do not apply to it.
        known = len(self.diagnostics)
        self.more = next(rows, None) is not None or len(self.diagnostics) > known
        del self.diagnostics[known:]
        return iter(hits)


def _count(rows: Iterator[Row], by: str | None) -> Iterator[Row]:
    if by is None:
        return iter([Scored("", 0.0, {"count": sum(1 for _ in rows)})])
    counts: Counter[Any] = Counter()
    for row in rows:
        value = row.document.get(by)
        counts.update(({*value} or [None]) if isinstance(value, list) else [value])
    return (Scored("", 0.0, {"value": value, "count": count}) for value, count in counts.items())
