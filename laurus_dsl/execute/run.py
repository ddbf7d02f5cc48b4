"""One query's run: its look-ups, and then its steps."""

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
from laurus_dsl.execute.rescoring import rescored
from laurus_dsl.execute.rows import Columnar, Row, Scored
from laurus_dsl.execute.sorting import measured, nearest_first
from laurus_dsl.execute.streaming import first_of_each, matching_rows
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.planner import lookups, plan_steps
from laurus_dsl.plan.ranking import Rescore
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.trees import transform

#: How many hits one step of a search may read before it gives up and says so.
SCAN_BUDGET = 250_000
NO_BUDGET = 2**62
_REPORT_EVERY = 5_000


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
        goal = compiled.goal
        is_search = goal.request.answer == "page" and not goal.pipeline.stages
        self.budget = SCAN_BUDGET if is_search else NO_BUDGET
        #: Told how many documents a long step has read.
        self.progress: Callable[[int], object] | None = None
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

    def execute(self, steps: Sequence[s.Step], given: Iterator[Row] | None = None) -> Iterator[Row]:
        """The rows of prepared steps, which start from a source or from the `given` rows."""
        rows: Iterator[Row] = iter(()) if given is None else given
        for step in steps:
            match step:
                case Source():
                    rows = step.rows(self)
                case Rescore():
                    rows = rescored(self, step)
                case s.Page():
                    rows = self._page(rows, step)
                case s.Filter():
                    rows = post_filter(self, rows, step)
                case s.Fuse():
                    rows = fuse(self.execute(step.lexical), self.execute(step.similar), step.fusion)
                case s.NearestFirst():
                    rows = nearest_first(rows, step)
                case s.Measure():
                    rows = measured(rows, step.centres)
                case s.Limit():
                    rows = (
                        rows.head(step.count)
                        if isinstance(rows, Columnar)
                        else islice(rows, step.count)
                    )
                case s.Window():
                    rows = self._window(rows, step.count)
                case s.Count():
                    count = (
                        len(rows)
                        if isinstance(rows, Columnar)
                        else sum(1 for _ in self.watched(rows))
                    )
                    rows = iter([Scored("", 0.0, {step.name: count})])
                case s.Where() if not isinstance(rows, Columnar):
                    rows = matching_rows(rows, step.query)
                case s.Collapse() if not isinstance(rows, Columnar):
                    rows = first_of_each(rows, step)
                case s.Stats() | s.Top() | s.Sort() | s.Where() | s.Collapse():
                    from laurus_dsl.execute.stages import run_stage  # Imports Polars.

                    rows = run_stage(self.watched(rows), step)
        return rows

    def rows(self, query: q.Node, *then: s.Step, first_page: int | None = None) -> Iterator[Row]:
        """The unscored matches of a further query, for a step that needs one."""
        self._look_up(list(lookups(q.TypedQuery(query, has_centres=True), self.schema)))
        match = s.Match(self.resolved(query), False, first_page)
        return self.execute(self._prepared([match, *then]))

    def ranked(self, query: q.Node, first_page: int) -> Iterator[Row]:
        """The matches of a query that needs no look-up, in the engine's own order."""
        return self.execute(self._prepared([s.Match(query, True, first_page)]))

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

    def watched(self, rows: Iterator[Row]) -> Iterator[Row]:
        """`rows`, with their number reported to `progress`."""
        progress = self.progress
        if progress is None or isinstance(rows, Columnar):
            return rows

        def reporting() -> Iterator[Row]:
            for count, row in enumerate(rows, 1):
                if not count % _REPORT_EVERY:
                    progress(count)
                yield row

        return reporting()

    def _window(self, rows: Iterator[Row], count: int) -> Iterator[Row]:
        yield from islice(rows, count)
        if next(rows, None) is not None:
            reason = f"the stages would have to look past the best {count:,} hits"
            self.warn_incomplete(reason, "Move the `where` clauses before the first `|`.")

    def _page(self, rows: Iterator[Row], page: s.Page) -> Iterator[Row]:
        hits = list(islice(rows, page.offset, page.offset + page.limit))
        # Warnings raised while looking past the page do not apply to it.
        known = len(self.diagnostics)
        self.more = next(rows, None) is not None or len(self.diagnostics) > known
        del self.diagnostics[known:]
        return iter(hits)
