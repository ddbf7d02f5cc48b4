"""Finishing the hits of a widened query exactly. A checked clause scores 1, times its boost."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, NamedTuple

from laurus_dsl.diagnostics import quoted
from laurus_dsl.execute.rows import Key, Row, Scored, key_of
from laurus_dsl.plan.steps import Filter, SideSearch, Step
from laurus_dsl.plan.tree import Bool, Boosted, Checked, Node
from laurus_dsl.semantics.matching import document_test

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run

type _Scores = dict[Key, list[float]]


class _Scorer(NamedTuple):
    #: A clause's score for a hit, or None if it does not match.
    score: Callable[[Row], float | None]
    #: The most that `score` can give.
    ceiling: float


def post_filter(run: Run[Any], rows: Iterator[Row], step: Filter) -> Iterator[Row]:
    """Best first: a hit waits until no later row could gain enough to pass it."""
    on_unstored: list[_Scores] = []
    score, ceiling = _scorer(run, step.test, on_unstored)
    if step.main and any(on_unstored):
        _check_twins(run, _scores(run, step.main), on_unstored)
    waiting: list[tuple[float, int, Row]] = []
    for place, row in enumerate(rows):
        best_to_come = row.score + ceiling
        while waiting and -waiting[0][0] >= best_to_come:
            yield heappop(waiting)[2]
        extra = score(row)
        if extra is None:
            continue
        hit = Scored(row.id, row.score + extra, row.document) if extra else row
        if extra == ceiling:
            yield hit
        else:
            heappush(waiting, (-hit.score, place, hit))
    while waiting:
        yield heappop(waiting)[2]


def _scorer(run: Run[Any], node: Node, on_unstored: list[_Scores]) -> _Scorer:
    if isinstance(node, Checked):
        test = document_test(node.clause)
        return _Scorer(lambda row: 1.0 if test(row.document) else None, 1.0)
    if isinstance(node, Boosted):
        factor = node.factor
        inner, ceiling = _scorer(run, node.node, on_unstored)
        return _Scorer(lambda row: (score := inner(row)) and score * factor, ceiling * factor)
    if isinstance(node, Bool):
        lists = (node.must, node.should, node.must_not, node.filter)
        return _list_scorer(*([_scorer(run, each, on_unstored) for each in one] for one in lists))
    assert isinstance(node, SideSearch)
    scores = _scores(run, node.source)
    ids = {document_id for document_id, _ in scores}
    if not node.on_stored:
        on_unstored.append(scores)

    def found(row: Row) -> float | None:
        left = scores.get(key_of(row)) if row.id in ids else None
        return left.pop() if left else None

    return _Scorer(found, max(map(max, scores.values()), default=0.0))


def _list_scorer(
    must: list[_Scorer], should: list[_Scorer], must_not: list[_Scorer], filters: list[_Scorer]
) -> _Scorer:
    needs_optional = bool(should) and not (must or filters)

    def score(row: Row) -> float | None:
        for test, _ in filters:
            if test(row) is None:
                return None
        total, matched = 0.0, not needs_optional
        for test, _ in must:
            if (part := test(row)) is None:
                return None
            total += part
        for test, ceiling in should:
            if (ceiling or not matched) and (part := test(row)) is not None:
                total, matched = total + part, True
        for test, _ in must_not:
            if matched and test(row) is not None:
                return None
        return total if matched else None

    ceiling = 0.0
    for each in (*must, *should):  # Added up as `score` does; `sum` rounds differently.
        ceiling += each.ceiling
    return _Scorer(score, ceiling)


def _scores(run: Run[Any], source: Step) -> _Scores:
    scores = defaultdict(list)
    for row in run.execute([source]):
        scores[key_of(row)].append(row.score)
    return scores


def _check_twins(run: Run[Any], main: _Scores, sides: list[_Scores]) -> None:
    """Twins are chunks that differ only in unstored fields; a side search shows how many match.

    One can stand in for another, unless their scores differ or a second search splits them too.
    """
    for key, twins in main.items():
        splits = sum(0 < len(side.get(key, ())) < len(twins) for side in sides)
        if splits > 1 or (splits and len({*twins}) > 1):
            run.warn_incomplete(f"chunks of {quoted(key[0])} differ only in unstored fields")
            return
