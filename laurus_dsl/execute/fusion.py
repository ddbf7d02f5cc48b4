"""Fusing a lexical and a vector ranking, at one depth for every page."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from msgspec import Struct

from laurus_dsl.execute.rows import Document, Row, by_score_then_id, key_of, keyed, single
from laurus_dsl.plan.fusion import RRF, Fusion
from laurus_dsl.plan.steps import FUSED


class Fused(Struct):
    id: str
    score: float
    document: Document
    lexical_rank: int | None = None
    vector_rank: int | None = None


def fused_order(rows: Sequence[Row]) -> list[Row]:
    if len({row.id for row in rows}) < len(rows):
        rows = sorted(rows, key=key_of)
    return sorted(rows, key=by_score_then_id)


def _shares(rows: Sequence[Row], fusion: Fusion, is_lexical: bool) -> list[float]:
    """What each hit of one ranking adds to its fused score."""
    if isinstance(fusion, RRF):
        return [single(1 / (fusion.k + rank)) for rank in range(1, len(rows) + 1)]
    weight = single(fusion.lexical_weight if is_lexical else fusion.vector_weight)
    lowest = min((row.score for row in rows), default=0.0)
    spread = single(max((row.score for row in rows), default=0.0) - lowest)
    scaled = (single(single(row.score - lowest) / spread) if spread else 1.0 for row in rows)
    return [single(share * weight) for share in scaled]


def fuse(lexical: Iterator[Row], similar: Iterator[Row], fusion: Fusion) -> Iterator[Row]:
    hits: dict[object, Fused] = {}
    rankings = (keyed(lexical), keyed(similar))
    for ranking, side in zip(rankings, ("lexical_rank", "vector_rank"), strict=True):
        head = dict(islice(ranking, FUSED))
        shares = _shares(list(head.values()), fusion, side == "lexical_rank")
        for rank, ((key, row), share) in enumerate(zip(head.items(), shares, strict=True), 1):
            hit = hits.setdefault(key, Fused(row.id, 0.0, row.document))
            hit.score = single(hit.score + share)
            setattr(hit, side, rank)
    yield from fused_order(list(hits.values()))
    seen = set(hits)
    for rank, pair in enumerate(zip_longest(*rankings), FUSED + 1):
        score = single(1 / (fusion.k + rank)) if isinstance(fusion, RRF) else 0.0
        for entry, ranks in zip(pair, ((rank, None), (None, rank)), strict=True):
            if entry is not None and entry[0] not in seen:
                seen.add(entry[0])
                yield Fused(entry[1].id, score, entry[1].document, *ranks)
