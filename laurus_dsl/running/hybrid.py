"""Fusing a lexical and a vector ranking, at one depth for every page (`shifting-fusion`)."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from msgspec import Struct

from laurus_dsl.backends.base import Document, Row, key_of
from laurus_dsl.lowering.fusion import RRF, Fusion
from laurus_dsl.lowering.search import QueryVector, Search
from laurus_dsl.lowering.tree import Node, is_exact
from laurus_dsl.running.finishing import matches
from laurus_dsl.running.run import Run, keyed
from laurus_dsl.running.streams import TIERS, by_score_then_id, tiered_rows
from laurus_dsl.running.vectors import DEPTHS, VectorRanking

#: How many hits of each ranking are fused. The rest follow, the two rankings taking turns.
DEPTH = 100


class Fused(Struct):
    id: str
    score: float
    document: Document
    lexical_rank: int | None = None
    vector_rank: int | None = None


def hybrid_rows(
    run: Run,
    query: Node,
    vectors: Sequence[QueryVector],
    restriction: Node | None,
    fusion: Fusion,
    wanted: int,
    with_ranks: bool,
) -> Iterator[Row]:
    first = vectors[0]
    unweighted = [QueryVector(first.field, first.value)]
    lexical, ranking = matches(run, query, DEPTH), VectorRanking(run, vectors, restriction)
    similar = ranking.rows(DEPTH + wanted, [DEPTH, *(depth for depth in DEPTHS if depth > DEPTH)])
    if is_exact(query):
        # The engine's own order of ties, so that its fusion and ours agree.
        tiers = [DEPTH, *(tier for tier in TIERS if tier > DEPTH)]
        lexical = tiered_rows(run, query, tiers, ties_by_id=False)
        if restriction is None and len(vectors) == 1 and _is_unclamped_at_the_top(run, first):
            if not with_ranks and run.backend.runs_beside_vectors(query, as_filter=False):
                fused = _engine_fused(
                    run, Search(query, DEPTH // 2, 0, True, unweighted, None, fusion), wanted
                )
                if fused is not None:
                    return iter(fused)
            similar = _continued(run.fetch(Search(None, DEPTH, vectors=unweighted)), similar)
    return _fused(lexical, similar, fusion)


def _is_unclamped_at_the_top(run: Run, vector: QueryVector) -> bool:
    field = run.schema.fields[vector.field]
    return field.options["distance"] in ("Cosine", "Angular") and not field.ranks_at_random


def _engine_fused(run: Run, search: Search, wanted: int) -> list[Row] | None:
    """The engine fuses twice its limit from each side. None if its hits may not fill the page."""
    if wanted >= search.limit:
        return None
    found = run.fetch(search)
    run.forget(found)  # It is the whole answer or no part of it.
    rows = _in_order(found)
    # Ties at the engine's cut fall in hash order.
    return rows if len(rows) >= wanted and rows[wanted - 1].score > rows[-1].score else None


def _continued(head: Sequence[Row], rows: Iterator[Row]) -> Iterator[Row]:
    yield from head
    seen = {key for key, _ in keyed(head)}
    yield from (row for key, row in keyed(rows) if key not in seen)


def _in_order(rows: Sequence[Row]) -> list[Row]:
    if len({row.id for row in rows}) < len(rows):
        rows = sorted(rows, key=key_of)
    return sorted(rows, key=by_score_then_id)


def _single(number: float) -> float:
    """Round as the engine's 32-bit arithmetic does, so that the same hits tie."""
    return array("f", (number,))[0]


def _shares(rows: Sequence[Row], fusion: Fusion, is_lexical: bool) -> list[float]:
    """What each hit of one ranking adds to its fused score."""
    if isinstance(fusion, RRF):
        return [_single(1 / (fusion.k + rank)) for rank in range(1, len(rows) + 1)]
    weight = _single(fusion.lexical_weight if is_lexical else fusion.vector_weight)
    lowest = min((row.score for row in rows), default=0.0)
    spread = _single(max((row.score for row in rows), default=0.0) - lowest)
    scaled = (_single(_single(row.score - lowest) / spread) if spread else 1.0 for row in rows)
    return [_single(share * weight) for share in scaled]


def _fused(lexical: Iterator[Row], similar: Iterator[Row], fusion: Fusion) -> Iterator[Row]:
    hits: dict[object, Fused] = {}
    rankings = (keyed(lexical), keyed(similar))
    for ranking, side in zip(rankings, ("lexical_rank", "vector_rank"), strict=True):
        head = dict(islice(ranking, DEPTH))
        shares = _shares(list(head.values()), fusion, side == "lexical_rank")
        for rank, ((key, row), share) in enumerate(zip(head.items(), shares, strict=True), 1):
            hit = hits.setdefault(key, Fused(row.id, 0.0, row.document))
            hit.score = _single(hit.score + share)
            setattr(hit, side, rank)
    yield from _in_order(list(hits.values()))
    seen = set(hits)
    for rank, pair in enumerate(zip_longest(*rankings), DEPTH + 1):
        score = _single(1 / (fusion.k + rank)) if isinstance(fusion, RRF) else 0.0
        for entry, ranks in zip(pair, ((rank, None), (None, rank)), strict=True):
            if entry is not None and entry[0] not in seen:
                seen.add(entry[0])
                yield Fused(entry[1].id, score, entry[1].document, *ranks)
