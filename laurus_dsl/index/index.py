"""An index that can be searched."""

import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from copy import replace
from itertools import chain, islice
from math import inf
from typing import TYPE_CHECKING, Any, Self, Unpack

from laurus_dsl.compiler import Compiled, Compiler
from laurus_dsl.deadline import Deadline, require_seconds
from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.errors import QueryError, UsageError
from laurus_dsl.execute.highlight import Highlighter
from laurus_dsl.execute.rows import Row
from laurus_dsl.execute.run import Run
from laurus_dsl.execute.sorting import distance_measure
from laurus_dsl.index.deletion import Deletion, plan_deletion
from laurus_dsl.index.results import (
    Count,
    Hit,
    Results,
    Scan,
    Table,
    ValueCounts,
    document_columns,
    table_of_hits,
)
from laurus_dsl.index.store import Store
from laurus_dsl.plan.columns import UnknownField
from laurus_dsl.plan.planner import centres_of
from laurus_dsl.plan.request import Names, Options, Params, Query, Request, as_request
from laurus_dsl.schema.documents import public_fields
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.stages import DISTANCE, SCORE, Limit, Stats
from laurus_dsl.semantics.synonyms import Synonyms

if TYPE_CHECKING:
    from laurus_dsl.index.explain import Explanation


_ATTEMPTS = 4
_ANY_TIME = nullcontext()
# The problems that a schema which has changed under us can cause.
_STALE_SCHEMA_RULES = frozenset(
    {
        "unknown-field",
        "unknown-column",
        "wrong-column",
        "missing-field",
        "wrong-form",
        "field-not-indexed",
        "bad-vector",
        "no-embedder",
        "label-as-word",
    }
)


class Index(Store):
    """Bad queries raise `QueryError`, and bad options `UsageError`.

    In the place of a query and its options, each method takes a `Request`.
    """

    _compiler: Compiler | None = None
    _synonyms: Synonyms | None = None

    def use_synonyms(self, synonyms: Synonyms | str | os.PathLike[str] | None) -> Self:
        """Expand this connection's queries by the synonyms, or by those in a file."""
        if isinstance(synonyms, str | os.PathLike):
            synonyms = Synonyms.from_file(synonyms)
        self._synonyms, self._compiler = synonyms, None
        return self

    def compile(self, text: Query, params: Params = None, **options: Unpack[Options]) -> Compiled:
        request, compiler = as_request(text, params, options), self._compiler
        if compiler is None or compiler.schema is not self.schema:
            compiler = self._new_compiler(self.schema)
        try:
            compiled = compiler.compile(request)
            if not compiled.diagnostics or not _may_be_stale(compiled.diagnostics):
                return compiled
        except QueryError as error:
            if not _may_be_stale(error.diagnostics):
                raise
        except UnknownField:
            pass
        return self._new_compiler(self.refresh_schema()).compile(request)

    def search(self, text: Query, *, params: Params = None, **options: Unpack[Options]) -> Results:
        """One page of hits."""
        hits, run = self._answer(as_request(text, params, options), lambda run: list(_hits(run)))
        columns = run.compiled.goal.pipeline.columns
        return Results(hits, run.diagnostics, run.more, run.compiled.query, columns, run.schema)

    def query(
        self,
        text: Query,
        params: Params = None,
        *,
        progress: Callable[[int], object] | None = None,
        **options: Unpack[Options],
    ) -> Table:
        """Every row of a query or a pipeline, or one page of them if a `limit` is given.

        `progress` is told how many documents a long step has read.
        """
        request = as_request(text, params, options)
        if "offset" in options and "limit" not in options:
            raise UsageError("`offset` needs a `limit`.")
        if not (isinstance(text, Request) or "limit" in options):
            request = replace(request, answer="table")

        def work(run: Run[Any]) -> Table:
            run.progress = progress
            return _table(run)

        table, run = self._answer(request, work)
        table.more = run.more
        return table

    def count(
        self, text: Query = "*", *, params: Params = None, timeout: float | None = None
    ) -> Count:
        """How many documents match. A vector clause matches those that have a vector."""
        (row,), run = self._answer(
            _counting(text, params, None, timeout), lambda run: list(run.start())
        )
        return Count(row.document["count"], run.diagnostics)

    def count_by(
        self,
        field: str,
        text: Query = "*",
        *,
        params: Params = None,
        limit: int | None = 10,
        timeout: float | None = None,
    ) -> ValueCounts:
        """The commonest stored values of `field` among the matches; all, if `limit` is None."""
        if limit is not None and limit < 0:
            raise UsageError("`limit` must be zero or more.")
        rows, run = self._answer(
            _counting(text, params, field, timeout), lambda run: list(run.start())
        )
        counts = {row.document["value"]: row.document["count"] for row in rows}
        missing = counts.pop(None, 0)
        values = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        return ValueCounts(values[:limit], len(values), missing, run.diagnostics)

    def scan(
        self,
        text: Query = "*",
        *,
        params: Params = None,
        sort: Names = None,
        fields: Names = None,
        timeout: float | None = None,
    ) -> Scan:
        """Every match, unscored. They come as they are read, unless they have to be sorted.

        Its reader sets the pace, so only a `timeout` given here limits it.
        """
        request = as_request(text, params, {"sort": sort, "fields": fields, "timeout": timeout})
        request = replace(request, answer="all")
        diagnostics = list(_of_documents(self.compile(request)).diagnostics)

        def start(run: Run[Any]) -> Iterator[Hit]:
            found = _hits(run)
            return chain(list(islice(found, 1)), found)

        def hits() -> Iterator[Hit]:
            limit = self._deadline(request)
            found, run = self._answer(request, start)
            diagnostics[:], run.diagnostics = run.diagnostics, diagnostics
            return found if request.timeout is None else limit.over(found)

        return Scan(hits, diagnostics)

    def delete_by_query(
        self,
        text: Query,
        *,
        params: Params = None,
        confirm: bool | int = False,
        dry_run: bool = False,
    ) -> Deletion:
        """Delete the matches, and keep the other chunks of their ids. Commits earlier writes first.

        `confirm` is True, or the number of matches that a `dry_run` gave.
        """
        request = as_request(text, params, {})
        if self.compile(Request(request.text, request.params)).query.pipeline:
            raise UsageError("Nothing was deleted: give a query without `|` stages.")
        with self._writing:
            if self.uncommitted:  # Or the query would see documents that have since changed.
                self.commit()
            deletion, kept = plan_deletion(self, self.scan(text, params=params))
            if not dry_run:
                deletion.require_confirmed(confirm)
                self._put_chunks(kept)
                for document_id in deletion.ids:
                    if document_id not in kept:
                        self.delete_documents(document_id)
        return deletion

    def explain(
        self, text: Query, *, params: Params = None, **options: Unpack[Options]
    ) -> Explanation:
        """How the query is read and run, and how many documents each clause matches."""
        from laurus_dsl.index.explain import explain

        request = as_request(text, params, options)
        with self._deadline(request), self.engine.turns.reading():
            self.refresh_schema()
            run = self._run(request)
            return explain(run.compiled, run)

    def why_empty(self, text: Query, *, params: Params = None) -> Diagnostic | None:
        """The clause that leaves a query without hits, or None if it has some."""
        from laurus_dsl.index.why_empty import why_empty

        request = as_request(text, params, {})
        with self._deadline(request), self.engine.turns.reading():
            self.refresh_schema()
            run = self._run(Request(request.text, request.params, 1))
            is_piped_ranking = run.query.vectors and run.compiled.goal.pipeline.stages
            return None if is_piped_ranking else why_empty(run, self.uncommitted)

    def _answer[T](self, request: Request, work: Callable[[Run[Any]], T]) -> tuple[T, Run[Any]]:
        """Do `work` again until neither the schema nor the documents changed under it."""
        with self._deadline(request), self.engine.turns.reading():
            for attempt in range(_ATTEMPTS):
                with self.engine.without_writes() if attempt else _ANY_TIME:
                    answer = work(run := self._run(request))
                    if run.reader.saw_one_state() and self.refresh_schema() is run.schema:
                        return answer, run
        run.warn_incomplete("another client kept changing the index between its requests")
        return answer, run

    def _deadline(self, request: Request) -> Deadline:
        if request.timeout is None:
            return Deadline(inf if request.answer == "all" else self.timeout, cancellable=False)
        require_seconds(request.timeout)
        return Deadline(request.timeout, cancellable=False)

    def _new_compiler(self, schema: Schema) -> Compiler:
        embedded = {*self.embedders, *self.remembered_models()}
        self._compiler = Compiler(schema, embedded, self.engine, self._synonyms)
        return self._compiler

    def _run(self, request: Request) -> Run[Any]:
        compiled = self.compile(request)
        return Run(
            self.engine, self.engine.reader(compiled.schema), compiled, self.query_embedder_for
        )


def _may_be_stale(diagnostics: list[Diagnostic]) -> bool:
    return any(found.rule in _STALE_SCHEMA_RULES for found in diagnostics)


def _counting(text: Query, params: Params, field: str | None, timeout: float | None) -> Request:
    request = as_request(text, params, {"timeout": timeout})
    return Request(
        request.text, request.params, answer="count", count_by=field, timeout=request.timeout
    )


def _of_documents(compiled: Compiled) -> Compiled:
    if compiled.goal.pipeline.is_table:
        raise UsageError("This pipeline gives a table, not documents. Run it with `query`.")
    return compiled


def _hits(run: Run[Any]) -> Iterator[Hit]:
    pipeline = _of_documents(run.compiled).goal.pipeline
    rows = run.start()
    measure = distance_measure(centres) if (centres := centres_of(run.query)) else None
    names = None if pipeline.columns is None else [field.name for field in pipeline.columns]
    highlighter = Highlighter(run.query) if pipeline.highlights else None

    def to_hit(row: Row) -> Hit:
        fields = public_fields(row.document)
        if pipeline.measures:
            del fields[SCORE.name], fields[DISTANCE.name]
        if names is not None:
            fields = {name: fields[name] for name in names if name in fields}
        hit = Hit(row.id, row.score, fields, measure(row) if measure else None)
        if highlighter:
            for field in pipeline.highlights:
                if snippets := highlighter.snippets(field.name, row.document.get(field.name)):
                    hit.highlights[field.name] = snippets
        return hit

    return map(to_hit, rows)


def _table(run: Run[Any]) -> Table:
    pipeline = run.compiled.goal.pipeline
    fields = pipeline.columns
    if fields is None:
        fields = document_columns(run.schema, bool(centres_of(run.query)))
    if not pipeline.is_table:
        return table_of_hits(_hits(run), fields, run.diagnostics, bool(pipeline.highlights))
    names = [field.name for field in fields]
    rows = [{name: row.document.get(name) for name in names} for row in run.start()]
    last = next(stage for stage in reversed(pipeline.stages) if not isinstance(stage, Limit))
    return Table(fields, rows, run.diagnostics, is_grouped=isinstance(last, Stats))
