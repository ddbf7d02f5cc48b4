"""The vector ranking, restricted before its best hits are chosen (`unfiltered-vectors`).

The engine is asked for ever deeper lists, and a hit is passed on once nothing unseen can beat it.
Where the engine's scores run out or the filter is narrow, stored vectors are scored here instead.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Sized
from heapq import nsmallest
from itertools import islice
from math import hypot

from laurus_dsl.backends.base import Key, Row, Scored, key_of
from laurus_dsl.diagnostics import quoted
from laurus_dsl.lowering.search import QueryVector, Search
from laurus_dsl.lowering.text import lower_term
from laurus_dsl.lowering.tree import EVERYTHING, Node, any_of, is_exact
from laurus_dsl.running.finishing import unranked_matches
from laurus_dsl.running.run import Run, keyed
from laurus_dsl.running.streams import TIERS, has_more_than
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.schema.values import Unfit, to_vector
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.vectors import vector_fault

DEPTHS = tuple(depth for depth in TIERS if depth <= 10_001)
#: A filter that passes no more documents than this is cheaper to score than to search round.
NARROW = 1_000
_IDS_PER_REQUEST = 250
_BATCH = 1_000
# Below this, the engine's 32-bit similarities are zero or about to be.
_SMALLEST_SCORE = 1e-35

_RowKey = tuple[Key, int]


def query_vectors(run: Run, clauses: Sequence[q.Similar]) -> list[QueryVector]:
    """Look up and embed what has to be, leaving only text that the engine embeds."""
    vectors = []
    for clause in clauses:
        field, source = clause.field, clause.source
        value: object = source
        if isinstance(source, q.DocumentValue):
            value = run.value_of(source, field)
        if isinstance(value, str) and (embedder := run.embedder_for(field.name)):
            try:
                value = to_vector(next(iter(embedder([value])), None), field.dimension)
            except Unfit as reason:
                message = f"The embedder of {quoted(field.name)} gave a result that {reason}"
                raise run.refusal("bad-vector", clause.span, message) from None
        if not isinstance(value, (str, list)):
            raise run.refusal("bad-vector", clause.span, "This is neither text nor a vector")
        if (
            value is not source
            and isinstance(value, list)
            and (fault := vector_fault(field, value))
        ):
            raise run.refusal("bad-vector", clause.span, fault)
        if field.has_product_quantizer and field.options["distance"] == "Cosine":
            value = value if isinstance(value, str) else _unit(value)  # `skewed-quantizer`
        vectors.append(QueryVector(field.name, value, clause.weight))
    return vectors


def _unit(vector: list[float]) -> list[float]:
    length = hypot(*vector)
    return [number / length for number in vector]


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


class VectorRanking:
    def __init__(self, run: Run, vectors: Sequence[QueryVector], restriction: Node | None) -> None:
        self._run = run
        self._vectors = vectors
        self._restriction = restriction
        fields = [run.schema.fields[vector.field] for vector in vectors]
        # An engine embedder reveals neither its query vector nor the stored ones.
        self._scorable = not any(map(run.schema.engine_embedder, fields))
        self._exhaustive = all(field.kind == "Flat" for field in fields)
        self._may_saturate = any(field.options["distance"] == "DotProduct" for field in fields)
        self._engine_filters = (
            restriction is not None
            and self._exhaustive
            and is_exact(restriction)
            and run.backend.runs_beside_vectors(restriction, as_filter=True)
        )
        self._misranked = any(field.ranks_at_random for field in fields)
        #: How many of the chunks with each id and stored values pass the restriction.
        self._passes: dict[Key, int] = {}

    def rows(self, wanted: int, tiers: Sequence[int] = DEPTHS) -> Iterator[Row]:
        """At least the first `wanted` hits, in one order whatever `wanted` is."""
        sent: set[_RowKey] = set()
        allowed = self._narrow_matches()
        if allowed is not None and self._scorable:
            yield from self._scored_here(iter(allowed), sent, wanted)
            return
        if self._misranked and self._scorable:
            yield from self._scored_here(self._all_matches(), sent, wanted)
            return
        if self._misranked:
            self._run.doubt("product quantization ranks almost at random under this distance")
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
            if ended and self._exhaustive and not unsure:
                return
            if allowed is not None and len(sent) >= len(allowed):
                return
            if ended or (self._scorable and sum(floors) < _SMALLEST_SCORE):
                break
        if self._scorable:
            yield from self._scored_here(self._all_matches(), sent, wanted)
        elif not self._found_every_vector(lists):
            self._run.doubt(
                f"the engine gave only its nearest {max(map(len, lists)):,} documents, and its "
                "embedder's vectors cannot be scored here",
                "Widen the filter, or search with a vector or a client-side embedder.",
            )
            yield from unsure.values()

    def _all_matches(self) -> Iterator[Row]:
        return unranked_matches(self._run, self._restriction or EVERYTHING, first_page=NARROW + 1)

    def _narrow_matches(self) -> list[Row] | None:
        restriction = self._restriction
        if restriction is None or self._engine_filters:
            return None
        if is_exact(restriction) and has_more_than(self._run, restriction, NARROW):
            return None
        rows = list(islice(self._all_matches(), NARROW + 1))
        if len(rows) > NARROW:
            return None
        return [row for row in rows if any(each.field in row.document for each in self._vectors)]

    def _found_every_vector(self, lists: Sequence[Sequence[Row]]) -> bool:
        counts = self._run.backend.stats().vector_fields
        return all(
            vector.field not in counts or len(rows) >= counts[vector.field].vector_count
            for vector, rows in zip(self._vectors, lists, strict=True)
        )

    def _engine_list(self, vector: QueryVector, depth: int) -> Sequence[Row]:
        restriction = self._restriction if self._engine_filters else None
        unweighted = QueryVector(vector.field, vector.value)
        return self._run.fetch(Search(None, depth, vectors=[unweighted], filter=restriction))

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
            from laurus_dsl.running.similarity import similarities

            exact = similarities(self._run.schema, self._vectors, list(rows.values()))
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
        """The rows that pass the restriction, found by searching for their ids."""
        if self._restriction is None or self._engine_filters:
            return rows
        run, passes = self._run, self._passes
        new = [key for key, _ in rows if key not in passes]
        passes.update(dict.fromkeys(new, 0))
        ids = list(dict.fromkeys(document_id for document_id, _ in new))
        for start in range(0, len(ids), _IDS_PER_REQUEST):
            batch = ids[start : start + _IDS_PER_REQUEST]
            terms = [lower_term(q.Term(0, 0, ID_FIELD, each), run.target) for each in batch]
            passing = unranked_matches(run, any_of(terms), self._restriction, first_page=_BATCH)
            passes.update(Counter(map(key_of, passing)))
        return {key: row for key, row in rows.items() if key[1] <= passes[key[0]]}

    def _scored_here(self, rows: Iterator[Row], sent: set[_RowKey], wanted: int) -> list[Row]:
        from laurus_dsl.running.similarity import similarities

        unsent = (row for key, row in keyed(rows) if key not in sent) if sent else rows
        best: list[tuple[tuple[float, float, str], Row]] = []
        while batch := list(islice(unsent, _BATCH)):
            pairs = zip(similarities(self._run.schema, self._vectors, batch), batch, strict=True)
            best += (((-pair[0], -pair[1], row.id), row) for pair, row in pairs if pair)
            best = nsmallest(wanted, best, key=lambda entry: entry[0])
        return [Scored(row.id, -order[0], row.document) for order, row in best]
