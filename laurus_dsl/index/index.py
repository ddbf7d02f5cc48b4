"""An index that can be searched."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from laurus_dsl.backends.base import Row
from laurus_dsl.compiler import Compiled, Compiler
from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.index.results import Count, Hit, Results, Scan, ValueCounts
from laurus_dsl.index.store import Store
from laurus_dsl.lowering.fusion import FusionOption
from laurus_dsl.lowering.sorting import UnknownField, field_named, names_in, scalar_field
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
        compiled = self.compile(
            text,
            params,
            limit=limit,
            offset=offset,
            sort=sort,
            fusion=fusion,
            field_boosts=field_boosts,
        )
        run = self._run(compiled)
        to_hit = self._hit_maker(run, compiled, fields)
        rows = ranked_rows(run, compiled.plan, offset + limit + 1)
        hits = list(map(to_hit, islice(rows, offset, offset + limit)))
        # A doubt about what follows the page is no doubt about the page.
        diagnostics = run.diagnostics.copy()
        more = next(rows, None) is not None or len(run.diagnostics) > len(diagnostics)
        return Results(hits, diagnostics, more, compiled.query)

    def count(self, text: str = "*", *, params: Params = None) -> Count:
        """How many documents match. A vector clause matches those that have a vector."""
        compiled = self.compile(text, params)
        run = self._run(compiled, _NO_BUDGET)
        return Count(count_matches(run, matching(run, compiled.plan)), run.diagnostics)

    def count_by(
        self, field: str, text: str = "*", *, params: Params = None, limit: int | None = 10
    ) -> ValueCounts:
        """The commonest stored values of `field` among the matches; all, if `limit` is None."""
        if limit is not None and limit < 0:
            raise UsageError("`limit` must be zero or more.")
        self._field(scalar_field, field, "count by")
        compiled = self.compile(text, params)
        run = self._run(compiled, _NO_BUDGET)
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

    def scan(
        self, text: str = "*", *, params: Params = None, sort: Names = None, fields: Names = None
    ) -> Scan:
        """Every match, unscored. Memory stays flat unless they have to be sorted."""
        compiled = self.compile(text, params, sort=sort)
        if compiled.plan.vectors:
            raise UsageError(
                "A vector clause ranks every document, so give it a limit: use search."
            )
        run = self._run(compiled, _NO_BUDGET)
        to_hit = self._hit_maker(run, compiled, fields)

        def hits() -> Iterator[Hit]:
            return map(to_hit, all_rows(run, compiled.plan))

        return Scan(hits, run.diagnostics)

    def explain(self, text: str, *, params: Params = None, **options: Any) -> Explanation:
        """How the query is read and run, and how many documents each clause matches."""
        from laurus_dsl.index.explaining import explain

        compiled = self.compile(text, params, **options)
        return explain(compiled, self._run(compiled))

    def why_empty(self, text: str, *, params: Params = None) -> Diagnostic | None:
        """The clause that leaves a query without hits, or None if it has some."""
        from laurus_dsl.index.blame import why_empty

        compiled = self.compile(text, params)
        return why_empty(compiled, self._run(compiled), self.uncommitted)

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
