"""The hits of a query that the engine runs by itself, in one order whatever the page.

Which tied hits make the engine's cut depends on the limit (`unstable-ties`). So the limits that
we ask for are fixed: the order is the hits of the first tier, then the new hits of the second, and
so on. That costs what the page needs, however many documents tie.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from laurus_dsl.engines.laurus.backend import ALL
from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.search import Search, needs_rank_guard
from laurus_dsl.engines.laurus.lowering.tree import is_flat
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.rows import (
    Key,
    Row,
    Scored,
    by_score_then_id,
    key_of,
    unseen,
)
from laurus_dsl.plan.post_filter import split
from laurus_dsl.plan.steps import (
    FIRST_PAGE,
    FUSED,
    Action,
    Filter,
    Match,
    Step,
)
from laurus_dsl.plan.tree import (
    NOTHING,
    Bool,
    Checked,
    Node,
    unscored,
)
from laurus_dsl.schema.model import Schema

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.retrieval.reader import Reader
    from laurus_dsl.execute.run import Run

# One past each common page size, so that the same request shows whether more hits follow.
TIERS = (FIRST_PAGE, 51, 201, 1_001, 4_001, 10_001, 50_000, 250_000, ALL)
_FLAT_TIERS = (201, 2_001)


class Fetch(Source, frozen=True):
    """Every hit, best first, fetched as it is read. No `first_page` means that all are wanted."""

    node: Node
    first_page: int | None
    #: Whether the client will drop some.
    widened: bool = False

    def describe(self) -> Iterator[Action]:
        what = "candidates" if self.widened else "matches"
        if is_flat(self.node):
            words = f"Fetch the {what} as they are needed; they all score the same"
            yield Action(words, (Defect.SHUFFLED_PAGES,))
        else:
            tiers = ", ".join(map(str, self._tiers(TIERS)[:3]))
            guard = (Defect.EARLY_STOP,) if needs_rank_guard(self.node) else ()
            words = f"Fetch the best {tiers}, … {what}, as far as they are needed"
            yield Action(words, (*guard, Defect.UNSTABLE_TIES))

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        node, rows = self.node, self._rows(run)
        if type(node) is Bool and node.filter and not (node.must or node.should):
            # In some segments the engine lets a filter's score through.
            return (Scored(row.id, 0.0, row.document) if row.score else row for row in rows)
        return rows

    def _rows(self, run: Run[Reader]) -> Iterator[Row]:
        node, reader, flat = self.node, run.reader, is_flat(self.node)
        # Fusion keeps the engine's own order of ties, so that its result and ours agree.
        by_id = not flat and self.first_page != FUSED
        seen: Counter[Key] = Counter()
        last: Sequence[Row] = ()
        for limit in self._tiers(_FLAT_TIERS if flat else TIERS):
            if limit > run.budget and seen:
                break
            fresh = rows = reader.fetch(Search(node, limit))
            if seen:
                fresh = list(unseen(rows, seen))
                if len(fresh) + seen.total() == len(rows):
                    reader.forget(last)
            yield from sorted(fresh, key=by_score_then_id) if by_id else fresh
            if len(rows) < limit:
                return
            seen.update(map(key_of, fresh))
            last = rows
        if flat:
            rest = unseen(reader.scan(node), seen) if seen else reader.scan(node)
            yield from islice(rest, max(0, run.budget - seen.total()))
            if next(rest, None) is None:
                return
        run.out_of_budget(run.budget if flat else seen.total())

    def _tiers(self, usual: Sequence[int]) -> Sequence[int]:
        first = self.first_page
        if first is None:
            return () if usual is _FLAT_TIERS else usual
        if self.widened and usual is _FLAT_TIERS:
            first *= 4
        return usual if first == usual[0] else [first, *(size for size in usual if size > first)]


def fetch_all(node: Node) -> Fetch:
    return Fetch(node, TIERS[-2])


def fetch_steps(
    match: Match, node: Node, schema: Schema, is_inexact: bool, check: Checked | None
) -> list[Step]:
    """The engine's hits for `node`, and the filters that make them exact."""
    node = node if match.scored else unscored(node)
    steps: list[Step] = [Fetch(node, match.first_page)]
    if is_inexact:
        main, rest = split(node, schema, fetch_all)
        steps = [Fetch(main, match.first_page, widened=True), rest]
    return [*steps, Filter(Bool(filter=[check]), [check])] if check else steps


class CountHits(Source, frozen=True):
    node: Node
    name: str

    def describe(self) -> Iterator[Action]:
        yield Action("Count the matches, by searching for the last one")

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        reader = run.reader
        count = reader.backend.count(self.node, reader.schema)
        reader.reads.append((Search(NOTHING, 0), ()))  # So that earlier requests are checked.
        yield Scored("", 0.0, {self.name: count})
