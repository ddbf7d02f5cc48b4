"""The vector ranking, restricted before its best hits are chosen (`unfiltered-vectors`).

The engine is asked for ever deeper lists, and a hit is passed on once nothing unseen can beat it.
Where the engine's scores run out or the filter is narrow, stored vectors are scored here instead.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import batched, chain, islice
from math import hypot
from typing import TYPE_CHECKING

from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.search import QueryVector, Search
from laurus_dsl.engines.laurus.retrieval.streams import TIERS
from laurus_dsl.execute.engine import Source
from laurus_dsl.execute.fusion import fuse, fused_order
from laurus_dsl.execute.rows import (
    Key,
    Row,
    Scored,
    key_of,
    keyed,
    unseen,
)
from laurus_dsl.plan.steps import (
    FUSED,
    Action,
    Fuse,
    Similar,
)
from laurus_dsl.plan.tree import (
    Node,
    is_exact,
)
from laurus_dsl.schema.fields import ID_FIELD, Field
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import document_test, is_testable

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.retrieval.reader import Reader
    from laurus_dsl.execute.run import Run

_DEPTHS = tuple(depth for depth in TIERS if depth <= 10_001)
#: A filter that passes no more documents than this is cheaper to score than to search round.
_NARROW = 1_000
_IDS_PER_REQUEST = 250
# Below this, the engine's 32-bit similarities are zero or about to be.
_SMALLEST_SCORE = 1e-35

type _RowKey = tuple[Key, int]


def ranks_at_random(field: Field) -> bool:
    """Product quantization measures straight lines, whatever the distance (`skewed-quantizer`)."""
    return _is_quantized(field) and field.options["distance"] not in ("Cosine", "Euclidean")


def _is_quantized(field: Field) -> bool:
    return isinstance(field.options.get("quantizer"), Mapping)


def query_vector(clause: q.Similar) -> QueryVector:
    field, value = clause.field, clause.source
    if _is_quantized(field) and field.options["distance"] == "Cosine" and isinstance(value, list):
        length = hypot(*value)
        value = [number / length for number in value]
    return QueryVector(field.name, value, clause.weight)  # type: ignore[arg-type]


class NearestVectors(Source, frozen=True):
    similar: Similar
    #: `similar.restriction`, lowered.
    restriction: Node | None

    def describe(self) -> Iterator[Action]:
        words = "Fetch ever more of the nearest vectors; score stored ones where their scores tie"
        yield Action(words, (Defect.CLAMPED_SIMILARITY,))
        if self.restriction is not None:
            words = "Keep the vector hits that pass the required and prohibited clauses"
            narrow = f"if at most {_NARROW:,} documents do, score just those"
            yield Action(f"{words}; {narrow}", (Defect.UNFILTERED_VECTORS,))

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        first = self.similar.first_page
        tiers = [first, *(depth for depth in _DEPTHS if depth > first)]
        return _Ranking(run, self.similar, self.restriction).rows(self.similar.wanted, tiers)


class EngineFusion(Source, frozen=True):
    """One request for a hybrid page, if it ends before the engine's cut. Otherwise `fuse`."""

    fuse: Fuse
    query: Node
    nearest: NearestVectors
    wanted: int

    def describe(self) -> Iterator[Action]:
        *sides, fusing = self.fuse.describe()
        yield from sides
        yield Action(f"{fusing.words}, in the engine if it can", (Defect.SHIFTING_FUSION,))

    def rows(self, run: Run[Reader]) -> Iterator[Row]:
        reader, (clause,) = run.reader, self.nearest.similar.vectors
        vector = query_vector(clause)
        vectors = [QueryVector(vector.field, vector.value)]
        if clause.field.options["distance"] not in ("Cosine", "Angular") or ranks_at_random(
            clause.field
        ):
            return run.execute([self.fuse])  # The engine's best scores may be clamped.
        # The engine fuses twice its limit from each side, and reveals no ranks for `explain`.
        can_fuse = reader.log is None and reader.backend.runs_beside_vectors(
            self.query, as_filter=False
        )
        if can_fuse and self.wanted < FUSED // 2:
            search = Search(self.query, FUSED // 2, vectors=vectors, fusion=self.fuse.fusion)
            rows = fused_order(reader.probe(search))
            # Ties at the engine's cut fall in hash order.
            if len(rows) >= self.wanted and rows[self.wanted - 1].score > rows[-1].score:
                return iter(rows)
        # Take the engine's own first vector hits, so that its fusion and ours agree.
        head = reader.fetch(Search(None, FUSED, vectors=vectors))
        similar = chain(head, unseen(self.nearest.rows(run), Counter(map(key_of, head))))
        return fuse(run.execute(self.fuse.lexical), similar, self.fuse.fusion)


def _depths(tiers: Sequence[int], sent: Sized) -> Iterator[int]:
    """Depths that should each bring `sent` to the next tier, at the share that has passed so far.

    They do not depend on the page, or ties would fall differently on each.
    """
    depth = tiers[0]
    while depth < tiers[-1]:
        yield depth
        goal = next((tier for tier in tiers if tier > len(sent)), tiers[-1])
        if len(sent) < depth:
            # A request costs as much as a few hundred hits, so aim a little past the goal.
            goal = int(depth * min(10, 1.4 * goal / max(1, len(sent))))
        depth = max(goal, 2 * depth)
    yield tiers[-1]


class _Ranking:
    def __init__(self, run: Run[Reader], step: Similar, restriction: Node | None) -> None:
        self._run = run
        self._clauses = step.vectors
        self._vectors = list(map(query_vector, step.vectors))
        fields = [clause.field for clause in step.vectors]
        # An engine embedder reveals neither its query vector nor the stored ones.
        self._scorable = not any(map(run.schema.engine_embedder, fields))
        self._exhaustive = all(field.kind == FieldType.FLAT for field in fields)
        self._may_saturate = any(field.options["distance"] == "DotProduct" for field in fields)
        self._misranked = any(map(ranks_at_random, fields))
        self._exact = restriction if restriction and is_exact(restriction) else None
        runs = self._exact and run.reader.backend.runs_beside_vectors(self._exact, as_filter=True)
        #: The restriction: as the engine applies it, or else as the client has to.
        self._filter = self._exact if runs and self._exhaustive else None
        self._restriction = None if self._filter else step.restriction
        self._candidates = step.restriction or q.Everything(0, 0)
        #: How many of the chunks with each id and stored values pass the restriction.
        self._passes: dict[Key, int] = {}

    def rows(self, wanted: int, tiers: Sequence[int]) -> Iterator[Row]:
        """At least the first `wanted` hits, in one order whatever `wanted` is."""
        sent: set[_RowKey] = set()
        allowed = self._narrow_matches()
        if self._scorable and (allowed is not None or self._misranked):
            rows = self._all_matches() if allowed is None else iter(allowed)
            yield from self._scored_here(rows, sent, wanted)
            return
        if self._misranked:
            self._run.warn_incomplete("the field's quantizer ranks at random under its distance")
        unsure: dict[_RowKey, Row] = {}
        for depth in _depths(tiers, sent):
            lists = [self._engine_list(vector, depth) for vector in self._vectors]
            if self._scorable and self._may_saturate and any(r and r[0].score >= 1 for r in lists):
                break  # `clamped-similarity`
            # The most that each clause can add for a document that its list does not reach.
            floors = [
                vector.weight * rows[-1].score if len(rows) == depth else 0.0
                for vector, rows in zip(self._vectors, lists, strict=True)
            ]
            sure, unsure = self._ranked(lists, floors, sent)
            yield from sure.values()
            sent.update(sure)
            ended = all(len(rows) < depth for rows in lists)
            if ended and self._exhaustive and unsure and self._scorable:
                yield from self._scored_here(iter(unsure.values()), set(), wanted)
                return
            if ended and self._exhaustive and not unsure:
                return
            if allowed is not None and len(sent) >= len(allowed):
                return
            if ended or (self._scorable and sum(floors) < _SMALLEST_SCORE):
                break
        if self._scorable:
            yield from self._scored_here(self._all_matches(), sent, wanted)
        elif not self._found_every_vector(lists):
            self._run.warn_incomplete(
                f"the engine gave only its nearest {max(map(len, lists)):,} documents, and its "
                "embedder's vectors cannot be scored here",
                "Widen the filter, or search with a vector or a client-side embedder.",
            )
            yield from unsure.values()

    def _all_matches(self) -> Iterator[Row]:
        return self._run.rows(self._candidates, first_page=_NARROW + 1)

    def _narrow_matches(self) -> list[Row] | None:
        if self._restriction is None:
            return None
        if self._exact and self._run.reader.probe(Search(self._exact, 1, _NARROW, ranked=False)):
            return None
        rows = list(islice(self._all_matches(), _NARROW + 1))
        if len(rows) > _NARROW:
            return None
        return [row for row in rows if any(each.field in row.document for each in self._vectors)]

    def _found_every_vector(self, lists: Sequence[Sequence[Row]]) -> bool:
        counts = self._run.reader.backend.stats().vector_fields
        return all(
            vector.field not in counts or len(rows) >= counts[vector.field].vector_count
            for vector, rows in zip(self._vectors, lists, strict=True)
        )

    def _engine_list(self, vector: QueryVector, depth: int) -> Sequence[Row]:
        restriction = self._filter
        unweighted = QueryVector(vector.field, vector.value)
        return self._run.reader.fetch(Search(None, depth, vectors=[unweighted], filter=restriction))

    def _ranked(
        self, lists: Sequence[Sequence[Row]], floors: list[float], sent: set[_RowKey]
    ) -> tuple[dict[_RowKey, Row], dict[_RowKey, Row]]:
        """The new hits of `lists`, best first: those sure of their place, and the rest."""
        rows: dict[_RowKey, Row] = {}
        least: dict[_RowKey, float] = {}
        slack: dict[_RowKey, list[float]] = {}
        for place, (vector, found) in enumerate(zip(self._vectors, lists, strict=True)):
            for key, row in keyed(found):
                if key not in sent:
                    rows[key] = row
                    least[key] = least.get(key, 0.0) + vector.weight * row.score
                    slack.setdefault(key, floors.copy())[place] = 0.0
        rows = self._restricted(rows)
        if self._scorable and len(lists) > 1:
            from laurus_dsl.execute.similarity import similarities

            exact = similarities(self._clauses, list(rows.values()))
            least = {key: pair[0] if pair else 0.0 for key, pair in zip(rows, exact, strict=True)}
            slack = {key: [] for key in rows}
        sure: dict[_RowKey, Row] = {}
        unsure: dict[_RowKey, Row] = {}
        floor = max(sum(floors), _SMALLEST_SCORE if self._scorable else 0.0)
        for key in sorted(rows, key=lambda key: (-least[key] - sum(slack[key]), key)):
            is_sure = not unsure and least[key] >= floor and not any(slack[key])
            (sure if is_sure else unsure)[key] = Scored(key[0][0], least[key], rows[key].document)
        return sure, dict(sorted(unsure.items(), key=lambda item: -item[1].score))

    def _restricted(self, rows: dict[_RowKey, Row]) -> dict[_RowKey, Row]:
        """The rows that pass the restriction, by their values or else by a search."""
        if self._restriction is None:
            return rows
        if is_testable(self._restriction, self._run.schema):
            test = document_test(self._restriction)
            return {key: row for key, row in rows.items() if test(row.document)}
        new = [key for key, _ in rows if key not in self._passes]
        self._passes.update(dict.fromkeys(new, 0))
        for ids in batched(dict.fromkeys(id for id, _ in new), _IDS_PER_REQUEST, strict=False):
            named = q.any_of(0, 0, [q.Term(0, 0, ID_FIELD, each) for each in ids])
            passing = self._run.rows(q.Bool(0, 0, [named, self._restriction]), first_page=_NARROW)
            self._passes.update(Counter(map(key_of, passing)))
        return {key: row for key, row in rows.items() if key[1] <= self._passes[key[0]]}

    def _scored_here(self, rows: Iterator[Row], sent: set[_RowKey], wanted: int) -> list[Row]:
        from laurus_dsl.execute.similarity import rescore

        return rescore(unseen(rows, Counter(key for key, _ in sent)), self._clauses, wanted)
