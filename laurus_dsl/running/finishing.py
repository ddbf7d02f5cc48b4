"""Widen the request, then finish exactly: the hits of a settled query that has checked clauses.

The engine runs and scores the exact clauses of the top-level list. Each other clause is widened
to a filter, then judged on every hit: a checked clause by its test, and an exact part inside it by
a search of its own. A checked clause scores 1, times its boost.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from laurus_dsl.backends.base import ALL, Key, Row, Scored, key_of
from laurus_dsl.diagnostics import quoted
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.tree import (
    EVERYTHING,
    Bool,
    Boosted,
    Checked,
    Node,
    Separate,
    any_of,
    fields_in,
    is_exact,
    unscored,
)
from laurus_dsl.running.run import Run
from laurus_dsl.running.streams import TIERS, engine_rows


class _Judge(NamedTuple):
    #: A clause's score for a hit, or None if it does not match.
    score: Callable[[Row], float | None]
    #: The most that `score` can give.
    ceiling: float


def matches(run: Run, node: Node, first_page: int | None = TIERS[0]) -> Iterator[Row]:
    """Every hit of a settled `node`, best first. `first_page` can change the order of ties."""
    return (engine_rows if is_exact(node) else _finished)(run, node, first_page)


def unranked_matches(run: Run, *nodes: Node, first_page: int | None = None) -> Iterator[Row]:
    """Every document that matches all of `nodes`, in index order."""
    return matches(run, unscored(*nodes), first_page)


def count_matches(run: Run, node: Node) -> int:
    if is_exact(node):
        return run.backend.count(node, run.schema)
    return sum(1 for _ in unranked_matches(run, node))


def _widened(node: Node) -> Node:
    """An exact query that matches all that `node` does."""
    if isinstance(node, Checked):
        return node.wide
    if isinstance(node, Boosted):
        return _widened(node.node)
    if not isinstance(node, Bool) or is_exact(node):
        return node
    required = [_widened(child) for child in (*node.must, *node.filter)]
    if not required and node.should:
        options = [_widened(child) for child in node.should]
        required = [EVERYTHING if any(each is EVERYTHING for each in options) else any_of(options)]
    required = [child for child in required if child is not EVERYTHING]
    prohibited = [child for child in node.must_not if is_exact(child)]
    return Bool(required, (), prohibited) if required or prohibited else EVERYTHING


def _split(nodes: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    exact: list[Node] = []
    loose: list[Node] = []
    for node in nodes:
        (exact if is_exact(node) else loose).append(node)
    return exact, loose


def _flattened(node: Node) -> Bool:
    """`node` as a list, with the lists that it requires merged in where that changes nothing."""
    if not isinstance(node, Bool):
        return Bool(must=[node])
    if not (node.must or node.filter):
        return node
    must: list[Node] = []
    filters: list[Node] = []
    prohibited = list(node.must_not)
    for children, scored in ((node.must, True), (node.filter, False)):
        for child in children:
            inner = _flattened(child) if not is_exact(child) else None
            if inner is None or (inner.should and (scored or not (inner.must or inner.filter))):
                if inner and not scored:
                    # Its exact prohibitions are better left to the engine.
                    prohibited += inner.must_not
                    child = Bool(should=inner.should)
                (must if scored else filters).append(child)
            else:
                (must if scored else filters).extend(inner.must)
                filters += inner.filter
                prohibited += inner.must_not
    return Bool(must, node.should, prohibited, filters if must or filters else [EVERYTHING])


def _finished(run: Run, node: Node, first_page: int | None) -> Iterator[Row]:
    root = _flattened(node)
    (must, loose_must), (filters, loose_filters) = _split(root.must), _split(root.filter)
    (should, loose_should), (must_not, loose_not) = _split(root.should), _split(root.must_not)
    wide = [_widened(child) for child in (*loose_must, *loose_filters)]
    if loose_should and not (root.must or root.filter):
        # The engine adds the exact clauses' scores; here they only count as a match.
        options = Bool(should=[*loose_should, *([Boosted(any_of(should), 0)] if should else [])])
        loose_must, loose_should, wide = [options], [], [_widened(options)]
    narrowing = [child for child in (*filters, *wide) if child is not EVERYTHING]
    if not (must or narrowing) and (wide or filters or not should):
        # Without a required clause, the optional ones would have to match.
        narrowing = [EVERYTHING]
    main = Bool(must, should, must_not, narrowing)
    among = [child for child in (*must, *filters) if child is not EVERYTHING]
    rest = Bool(loose_must, loose_should, loose_not, loose_filters)
    sides = _SideSearches(run, main, among)
    judge, ceiling = _judge_of_group(sides, rest, needs_optional=False)
    sides.check_twins()

    waiting: list[tuple[float, int, Row]] = []
    for place, row in enumerate(engine_rows(run, main, first_page and 4 * first_page)):
        # No later hit can score more than this.
        best_to_come = row.score + ceiling
        while waiting and -waiting[0][0] >= best_to_come:
            yield heappop(waiting)[2]
        extra = judge(row)
        if extra is None:
            continue
        hit = Scored(row.id, row.score + extra, row.document) if extra else row
        if extra == ceiling:
            yield hit
        else:
            heappush(waiting, (-hit.score, place, hit))
    while waiting:
        yield heappop(waiting)[2]


class _SideSearches:
    """Searches for exact clauses by themselves, to judge the hits of `main` by.

    Hits are matched up by id and stored values. Chunks that differ only in unstored fields are
    twins, and all that can be known is how many of them a clause on such a field matches.
    """

    def __init__(self, run: Run, main: Node, among: Sequence[Node]) -> None:
        """`among` is exact clauses that every judged hit matches, to keep the searches small."""
        self._run, self._main, self._among = run, main, among
        self._on_unstored: list[dict[Key, list[float]]] = []

    def judge(self, node: Node, scored: bool) -> _Judge:
        schema = self._run.schema
        is_stored = all(schema.is_always_stored(schema.queryable[name]) for name in fields_in(node))
        among = self._among if is_stored else [self._main]
        scores = self._scores(Bool(must=[node], filter=among) if scored else unscored(node, *among))
        ids = {document_id for document_id, _ in scores}
        ceiling = max(map(max, scores.values()), default=0.0)
        if not is_stored:
            self._on_unstored.append(scores)

        def score(row: Row) -> float | None:
            left = scores.get(key_of(row)) if row.id in ids else None
            return left.pop() if left else None

        return _Judge(score, ceiling)

    def check_twins(self) -> None:
        """Twins can stand in for one another, unless their scores or another search differ."""
        if not any(self._on_unstored):
            return
        for key, twins in self._scores(self._main).items():
            counts = [len(side.get(key, ())) for side in self._on_unstored]
            splits = sum(0 < count < len(twins) for count in counts)
            if splits > 1 or (splits and len({*twins}) > 1):
                self._run.doubt(
                    f"chunks of {quoted(key[0])} differ only in fields that are not stored"
                )
                return

    def _scores(self, node: Node) -> dict[Key, list[float]]:
        run, scores = self._run, defaultdict(list)
        rows = run.fetch(Search(node, min(run.budget, ALL - 1)))
        if len(rows) == run.budget:
            run.out_of_budget(run.budget)
        for row in rows:
            scores[key_of(row)].append(row.score)
        return scores


def _judge_of(sides: _SideSearches, node: Node, scored: bool) -> _Judge:
    if isinstance(node, Checked):
        test = node.test
        return _Judge(lambda row: 1.0 if test(row.id, row.document) else None, 1.0)
    if isinstance(node, Boosted):
        factor = node.factor
        inner, ceiling = _judge_of(sides, node.node, scored and factor > 0)
        return _Judge(lambda row: (score := inner(row)) and score * factor, ceiling * factor)
    if isinstance(node, Bool) and not is_exact(node):
        return _judge_of_group(sides, node, not (node.must or node.filter), scored)
    return sides.judge(node.node if isinstance(node, Separate) else node, scored)


def _judge_of_group(
    sides: _SideSearches, group: Bool, needs_optional: bool, scored: bool = True
) -> _Judge:
    def judges(
        nodes: Sequence[Node], join: Callable[[list[Node]], Node], scored: bool
    ) -> list[_Judge]:
        # Exact siblings share one side search.
        exact, loose = _split(nodes)
        joined = [*loose, join(exact)] if exact else loose
        return [_judge_of(sides, child, scored) for child in joined]

    must = judges(group.must, lambda nodes: Bool(must=nodes), scored)
    should = judges(group.should, any_of, scored)
    filters = [judge.score for judge in judges(group.filter, lambda nodes: Bool(must=nodes), False)]
    prohibited = [judge.score for judge in judges(group.must_not, any_of, False)]
    needs_optional = needs_optional and bool(should)

    def score(row: Row) -> float | None:
        for judge in filters:
            if judge(row) is None:
                return None
        total, matched = 0.0, not needs_optional
        for judge, _ in must:
            if (part := judge(row)) is None:
                return None
            total += part
        for judge, ceiling in should:
            if (ceiling or not matched) and (part := judge(row)) is not None:
                total, matched = total + part, True
        for judge in prohibited:
            if matched and judge(row) is not None:
                return None
        return total if matched else None

    ceiling = 0.0
    for each in (*must, *should):
        ceiling += each.ceiling
    return _Judge(score, ceiling)
