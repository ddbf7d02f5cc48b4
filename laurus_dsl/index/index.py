"""An index that can be searched."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from laurus_dsl.backends.base import Row, Stats
from laurus_dsl.compiler import Compiled, Compiler
from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.errors import EngineError, QueryError, UsageError
from laurus_dsl.index.results import Count, Hit, Results, Scan, ValueCounts
from laurus_dsl.index.store import Store
from laurus_dsl.lowering.fusion import FusionOption
from laurus_dsl.lowering.sorting import UnknownField, field_named, names_in, scalar_field
from laurus_dsl.lowering.tree import EVERYTHING
from laurus_dsl.running.finishing import count_matches, unranked_matches
from laurus_dsl.running.plans import all_rows, distances, matching, ranked_rows
from laurus_dsl.running.run import SCAN_BUDGET, Run
from laurus_dsl.schema.documents import public_fields
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema

if TYPE_CHECKING:
    from laurus_dsl.index.explaining import Explanation

type Params = Mapping[str, Any] | None
type Names = str | Sequence[str] | None

_NO_BUDGET = sys.maxsize
_ATTEMPTS = 4
_ANY_TIME = nullcontext()
# The errors that a schema which has changed under us can cause.
_STALE_SCHEMA_RULES = frozenset(
    {
        "unknown-field",
        "missing-field",
        "wrong-form",
        "field-not-indexed",
        "bad-vector",
        "no-embedder",
    }
)


class Index(Store):
    """Bad queries raise `QueryError`, and bad options `UsageError`."""

    _compiler: Compiler | None = None

    def compile(self, text: str, params: Params = None, **options: Any) -> Compiled:
        """Compile for this index, with the options of `Compiler.compile`."""
        compiler = self._compiler
        if compiler is None or compiler.schema is not self.schema:
            compiler = self._new_compiler(self.schema)
        try:
            return compiler.compile(text, params, **options)
        except QueryError as error:
            if all(found.rule not in _STALE_SCHEMA_RULES for found in error.diagnostics):
                raise
        except UnknownField:
            pass
        return self._new_compiler(self.refresh_schema()).compile(text, params, **options)

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        offset: int = 0,
        params: Params = None,
        sort: Names = None,
        fields: Names = None,
        fusion: FusionOption = None,
        field_boosts: Mapping[str, float] | None = None,
    ) -> Results:
        """One page of hits. `sort` is like `-year,title`; `fields` chooses what each hit holds."""

        def page(compiled: Compiled, run: Run) -> Results:
            to_hit = self._hit_maker(run, compiled, fields)
            rows = ranked_rows(run, compiled.plan, offset + limit + 1)
            hits = list(map(to_hit, islice(rows, offset, offset + limit)))
            # Warnings raised while looking past the page do not apply to it.
            diagnostics = run.diagnostics.copy()
            more = next(rows, None) is not None or len(run.diagnostics) > len(diagnostics)
            run.diagnostics = diagnostics
            return Results(hits, diagnostics, more, compiled.query)

        return self._answer(
            page,
            text,
            params,
            limit=limit,
            offset=offset,
            sort=sort,
            fusion=fusion,
            field_boosts=field_boosts,
        )

    def count(self, text: str = "*", *, params: Params = None) -> Count:
        """How many documents match. A vector clause matches those that have a vector."""
        number, run = self._answer(
            lambda compiled, run: (count_matches(run, matching(run, compiled.plan)), run),
            text,
            params,
            _NO_BUDGET,
        )
        return Count(number, run.diagnostics)

    def count_by(
        self, field: str, text: str = "*", *, params: Params = None, limit: int | None = 10
    ) -> ValueCounts:
        """The commonest stored values of `field` among the matches; all, if `limit` is None."""
        if limit is not None and limit < 0:
            raise UsageError("`limit` must be zero or more.")
        self._field(scalar_field, field, "count by")

        def tally(compiled: Compiled, run: Run) -> ValueCounts:
            counts: Counter[Any] = Counter()
            for row in unranked_matches(run, matching(run, compiled.plan)):
                value = row.id if field == "_id" else row.document.get(field)
                if isinstance(value, list):
                    counts.update({*value} or [None])
                else:
                    counts[value] += 1
            missing = counts.pop(None, 0)
            values = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
            return ValueCounts(values[:limit], len(values), missing, run.diagnostics)

        return self._answer(tally, text, params, _NO_BUDGET)

    def scan(
        self, text: str = "*", *, params: Params = None, sort: Names = None, fields: Names = None
    ) -> Scan:
        """Every match, unscored. Memory stays flat unless they have to be sorted."""
        compiled = self.compile(text, params, sort=sort)
        if compiled.plan.vectors:
            raise UsageError(
                "A vector clause ranks every document, so give it a limit: use search."
            )
        self._hit_maker(self._run(compiled), compiled, fields)  # Refuses bad options now.
        diagnostics = list(compiled.diagnostics)

        def start(compiled: Compiled, run: Run) -> tuple[Iterator[Hit], Run]:
            found = map(self._hit_maker(run, compiled, fields), all_rows(run, compiled.plan))
            return chain(list(islice(found, 1)), found), run

        def hits() -> Iterator[Hit]:
            found, run = self._answer(start, text, params, _NO_BUDGET, sort=sort)
            diagnostics[:] = run.diagnostics
            run.diagnostics = diagnostics
            return found

        return Scan(hits, diagnostics)

    def explain(self, text: str, *, params: Params = None, **options: Any) -> Explanation:
        """How the query is read and run, and how many documents each clause matches."""
        from laurus_dsl.index.explaining import explain

        self.refresh_schema()
        compiled = self.compile(text, params, **options)
        return explain(compiled, self._run(compiled))

    def why_empty(self, text: str, *, params: Params = None) -> Diagnostic | None:
        """The clause that leaves a query without hits, or None if it has some."""
        from laurus_dsl.index.blame import why_empty

        self.refresh_schema()
        compiled = self.compile(text, params)
        return why_empty(compiled, self._run(compiled), self.uncommitted)

    def get_stats(self) -> Stats:
        """How many documents and vectors are committed."""
        stats = self.backend.stats()
        # The engine's own number drifts once segments merge (`drifting-stats`). It cannot list
        # Bytes that another tool stored, but such an index does not outlive its first merge.
        with suppress(EngineError):
            stats = replace(stats, document_count=self.backend.count(EVERYTHING, self.schema))
        return stats

    def _answer[T](
        self,
        work: Callable[[Compiled, Run], T],
        text: str,
        params: Params,
        budget: int = SCAN_BUDGET,
        **options: Any,
    ) -> T:
        """Do `work` again until neither the schema nor the documents changed under it."""
        for attempt in range(_ATTEMPTS):
            with self.backend.without_writes() if attempt else _ANY_TIME:
                compiled = self.compile(text, params, **options)
                run = self._run(compiled, budget)
                answer = work(compiled, run)
                if run.saw_one_state() and self.refresh_schema() is compiled.schema:
                    return answer
        run.doubt("another client kept changing the index between the requests that it takes")
        return answer

    def _new_compiler(self, schema: Schema) -> Compiler:
        self._compiler = Compiler(schema, {*self.embedders, *self.remembered_models()})
        return self._compiler

    def _run(self, compiled: Compiled, budget: int = SCAN_BUDGET) -> Run:
        return Run(self.backend, compiled, self.embedder_for, budget)

    def _field(self, find: Callable[[Schema, str, str], Field], name: str, purpose: str) -> Field:
        schema = self.schema if name in self.schema.queryable else self.refresh_schema()
        return find(schema, name, purpose)

    def _hit_maker(self, run: Run, compiled: Compiled, fields: Names) -> Callable[[Row], Hit]:
        measure = distances(run, compiled.plan)
        if fields is None:
            if measure is None:
                return lambda row: Hit(row.id, row.score, public_fields(row.document))
            return lambda row: Hit(row.id, row.score, public_fields(row.document), measure(row))
        names = [self._field(field_named, name, "return").name for name in names_in(fields)]

        def to_hit(row: Row) -> Hit:
            document = public_fields(row.document)
            chosen = {name: document[name] for name in names if name in document}
            return Hit(row.id, row.score, chosen, measure(row) if measure else None)

        return to_hit
