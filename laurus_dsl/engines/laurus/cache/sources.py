"""The steps that read the column cache where there is one, and give the same answer where not."""

from collections.abc import Iterator, Sequence
from copy import replace
from itertools import chain, groupby, islice
from math import isqrt
from time import perf_counter
from typing import TYPE_CHECKING

from laurus_dsl.engines.laurus.cache.coverage import Gain, can_answer, holds_documents
from laurus_dsl.engines.laurus.lowering.clauses import lower_node
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.retrieval.streams import Fetch, fetch_steps
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.rows import Row, Scored, key_of, single
from laurus_dsl.plan import steps as s
from laurus_dsl.plan.post_filter import widened
from laurus_dsl.plan.tree import EVERYTHING, Checked, Node
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import counts_stop_words
from laurus_dsl.semantics.trees import transform, walk

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.cache.columns import Columns
    from laurus_dsl.engines.laurus.retrieval.reader import Reader
    from laurus_dsl.execute.frames import FrameRows
    from laurus_dsl.execute.masks import Mask
    from laurus_dsl.execute.run import Run

#: So few matches are put in order of score and id, however they were found.
_FEW = 200
_MOST_WORDS = 1_000
_UNLISTED = (q.Pattern, q.Regex, q.KeywordRange)


class FromColumns(Source, frozen=True):
    """The matches of `query` in no order, through the steps `then`. Or else `uncached`."""

    query: q.Node
    then: Sequence[s.Step]
    uncached: Sequence[s.Step]
    gain: Gain

    def describe(self) -> Iterator[s.Action]:
        yield s.Action("Take the matches from the column cache if there is one, or else:")
        for step in self.uncached:
            yield from step.describe()

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        # A scan is of one moment, which documents that are looked up later would not be.
        is_scan = run.compiled.goal.request.answer == "all" and not holds_documents(run.schema)
        if is_scan or (columns := _columns(run, self.gain)) is None:
            return chain(*_timed(run, self.uncached, 1))
        found = columns.matches(self.query)
        if self.then and isinstance(count := self.then[0], s.Count):
            counted = Scored("", 0.0, {count.name: columns.count(found)})
            return run.execute(self.then[1:], iter([counted]))
        return run.execute(self.then, _rows(run, columns, found))


class Unlisted(Source, frozen=True):
    """The ranking of a query with a clause whose words the engine cannot list, such as `pre*`.

    The cache cannot know the engine's order of ties. So they go by id wherever it is used: when
    every document would have to be read anyway, and when there are few matches.
    """

    match: s.Match
    node: Node
    check: Checked | None
    uncached: Sequence[s.Step]

    def describe(self) -> Iterator[s.Action]:
        yield s.Action("List the matching words or points from the column cache, if there is one")
        for step in self.uncached:
            yield from step.describe()

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        query, is_wide = self.match.query, widened(self.node) is EVERYTHING
        columns = _columns(run, Gain.SCAN if is_wide else Gain.SMALL)
        if columns is None:
            head, rows = _timed(run, self.uncached, _FEW + 1)
            by_id = is_wide or len(head) <= _FEW
            return _ties_by_id(chain(head, rows)) if by_id else chain(head, rows)
        matches = _rows(run, columns, columns.matches(query))
        if not (is_wide or len(matches) <= _FEW):
            return run.execute(self.uncached)
        if not matches or _scores_ones(query):
            from laurus_dsl.engines.laurus.cache.scores import ranked

            return ranked(columns, query, matches)
        node = transform(self.node, lambda each: _narrowed(each, columns))
        steps = fetch_steps(self.match, node, run.schema, True, self.check)
        return _ties_by_id(run.execute(steps))


def with_columns(steps: Sequence[s.Step], plan: s.Plan, node: Node, target: Target) -> s.Plan:
    """`plan`, which is for `steps`, from the cache if the order of the matches does not matter."""
    match, *then = steps
    assert isinstance(match, s.Match)
    reader = next((step for step in then if not isinstance(step, s.Where)), None)
    is_probe = match.first_page is not None and target.inexact and not then
    if match.scored or not (is_probe or isinstance(reader, s.Count | s.Stats | s.Top | s.Sort)):
        return plan
    tested = [match.query, *(step.query for step in then if isinstance(step, s.Where))]
    if not all(can_answer(query, target.schema) for query in tested):
        return plan
    needs_polars = isinstance(reader, s.Stats | s.Top | s.Sort)
    # Without the cache the engine counts by itself, and a page in order of a number is narrowed.
    if isinstance(plan.steps[0], Fetch) and widened(node) is EVERYTHING:
        gain = Gain.BUILD if needs_polars else Gain.SCAN
    else:
        gain = Gain.LOAD if needs_polars else Gain.SMALL
    return s.Plan([FromColumns(match.query, then, plan.steps, gain)], plan.main, False)


def has_unlisted(match: s.Match, node: Node, target: Target) -> bool:
    clauses = (each.clause for each in walk(node) if isinstance(each, Checked))
    return any(map(_is_unlisted, clauses)) and can_answer(match.query, target.schema)


def _is_unlisted(leaf: q.Spanned) -> bool:
    if isinstance(leaf, q.Exists):
        return leaf.field.kind == FieldType.TEXT and leaf.field.name != "_id"
    return isinstance(leaf, (*_UNLISTED, q.Polygon, q.Altitude))


def _scores_ones(query: q.Node) -> bool:
    nodes = walk(query, q.positive_children)
    return all(isinstance(node, q.Bool | q.Boost) or _is_unlisted(node) for node in nodes)


def _narrowed(node: Node, columns: Columns) -> Node:
    """Have the engine fetch only the documents that hold one of the clause's words."""
    if not (isinstance(node, Checked) and isinstance(leaf := node.clause, _UNLISTED)):
        return node
    if counts_stop_words(leaf) or not leaf.field.analyzer.modelled:
        return node  # The engine would not find these words by their spelling.
    # The engine's time grows faster than the number of words, and soon passes that of a scan.
    most = min(_MOST_WORDS, 2 * isqrt(len(columns)))
    if (words := columns.words_matching(leaf, most)) is None:
        return node
    terms = q.any_of(*leaf.span, [q.Term(*leaf.span, leaf.field, word) for word in sorted(words)])
    return replace(node, wide=widened(lower_node(terms, Target(columns.schema, []))))


def _columns(run: Run[Reader], gain: Gain) -> Columns | None:
    cache = run.reader.cache
    columns = cache.columns(gain, run.reader.missed, run.watched) if cache else None
    is_usable = columns is not None and (
        columns.schema is run.schema or columns.schema == run.schema
    )
    return columns if is_usable else None


def _rows(run: Run[Reader], columns: Columns, found: Mask) -> FrameRows:
    assert run.reader.cache is not None
    return columns.rows(found, run.reader.cache.chunks_of)


def _timed(
    run: Run[Reader], steps: Sequence[s.Step], count: int
) -> tuple[list[Row], Iterator[Row]]:
    """The first rows of `steps`, whose time goes toward building the cache, and the rest."""
    start, rows = perf_counter(), run.execute(steps)
    first = list(islice(rows, count))
    if run.reader.cache:
        run.reader.cache.missed += perf_counter() - start
    return first, rows


def _ties_by_id(rows: Iterator[Row]) -> Iterator[Row]:
    """Scores are rounded as the engine's are, so that the order of adding them does not show."""
    for score, group in groupby(rows, lambda row: single(row.score)):
        tied = sorted(group, key=lambda row: row.id)
        for _, same in groupby(tied, lambda row: row.id):
            chunks = list(same)
            for row in sorted(chunks, key=key_of) if chunks[1:] else chunks:
                yield Scored(row.id, score, row.document)
