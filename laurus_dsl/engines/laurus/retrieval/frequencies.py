"""How common a token is. laurus has no call for that, but one hit's score gives it away.

In a group, a token scores `idf * tf * 2.2 / (tf + 0.3)`, whatever the text's length, where `idf`
is `ln((N - n + 0.5) / (n + 0.5))`. So `n / N` is about `1 / (1 + e^idf)`.
"""

from collections.abc import Callable, Iterable, Sequence
from math import exp

from laurus_dsl.engines.laurus.backend import Backend
from laurus_dsl.engines.laurus.companions import STEMS
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import is_bare
from laurus_dsl.engines.laurus.lowering.text import is_sendable
from laurus_dsl.engines.laurus.lowering.tree import Token, Tokens
from laurus_dsl.engines.laurus.stored_schema import StoredSchema
from laurus_dsl.execute.rows import Row
from laurus_dsl.plan.tree import NOTHING, Bool, Node
from laurus_dsl.schema.fields import ID_FIELD
from laurus_dsl.schema.languages import stems_of
from laurus_dsl.semantics import query as q

#: The engine's idf stops here, for every token that over half of the documents hold.
_LOWEST_IDF, _SHARE_OF_COMMON = 0.01, 0.7
_SHARE_OF_UNKNOWN = 0.01
_MOST_REMEMBERED = 100_000
#: A server counts this many vectors in about the time of one search.
_MOST_VECTORS_TO_COUNT = 10_000

type Leaf = q.Term | q.Forms
type _Search = Callable[[Search], Sequence[Row]]
type _Find = Callable[[q.Term], float]


class Shares:
    """The shares that have been worked out since the documents last changed."""

    def __init__(self) -> None:
        self._known: tuple[object, dict[tuple[str, str], float]] = (None, {})
        self._witness: q.Term | None = None

    def server_state(self, backend: Backend, some_id: str, find: _Find) -> object:
        """A server's writes cannot be seen, but nearly all of them change its count of documents.

        It counts every vector too. So in a large index, the share of one id stands for the count.
        """
        if self._witness is None:
            stats = backend.stats()
            vectors = sum(field.vector_count for field in stats.vector_fields.values())
            if vectors <= _MOST_VECTORS_TO_COUNT:
                return stats.document_count
        witness = self._witness or q.Term(0, 0, ID_FIELD, some_id)
        share = find(witness)
        self._witness = witness if 0 < share < _SHARE_OF_UNKNOWN else None
        return (witness.token, share) if self._witness else object()

    def as_of(self, state: object) -> dict[tuple[str, str], float]:
        known = self._known
        if known[0] != state or len(known[1]) > _MOST_REMEMBERED:
            known = self._known = (state, {})
        return known[1]


def indexed_as(leaf: Leaf) -> tuple[str, str]:
    key = leaf.field.key
    return (key + STEMS, leaf.stem) if isinstance(leaf, q.Forms) else (key, leaf.token)


def find_share(leaf: Leaf, schema: StoredSchema, search: _Search) -> float:
    if (node := _node_for(leaf, schema)) is None:
        return _SHARE_OF_UNKNOWN
    group = Bool([node], [NOTHING])  # A server would take a group of one for its clause.
    rows = search(Search(group, 1, ranked=False))
    return _share_by(rows[0], leaf) if rows else 0.0


def find_shares_together(
    leaves: Iterable[Leaf], hits: Sequence[Row], schema: StoredSchema, search: _Search
) -> dict[tuple[str, str], float]:
    """Most of the shares by one request, which asks for each word in a different one of `hits`."""
    free = {row.id: row for row in hits if is_sendable(ID_FIELD, row.id, schema)}
    asked, groups = {}, []
    tokens_in: dict[str, dict[str, set[str]]] = {}  # By field, and then by id.
    for leaf in leaves:
        key, token = indexed_as(leaf)
        if key not in tokens_in:
            tokens_in[key] = {id: {*_indexed_tokens(leaf, row)} for id, row in free.items()}
        holder = next((id for id in free if token in tokens_in[key][id]), None)
        if holder and (node := _node_for(leaf, schema)):
            asked[free.pop(holder).id] = leaf
            groups.append(Bool([node], filter=[Tokens(ID_FIELD.key, [holder])]))
    rows = search(Search(Bool(should=groups), 4 * len(groups), ranked=False)) if groups[1:] else ()
    return {indexed_as(asked[row.id]): _share_by(row, asked[row.id]) for row in rows}


def _node_for(leaf: Leaf, schema: StoredSchema) -> Node | None:
    key, token = indexed_as(leaf)
    if not is_sendable(leaf.field, token, schema):
        return None
    return Token(key, token) if is_bare(token) else Tokens(key, [token])


def _indexed_tokens(leaf: Leaf, row: Row) -> list[str]:
    """What the index holds of `row`, in the field where it looks for `leaf`."""
    analyzer, value = leaf.field.analyzer, row.document.get(leaf.field.name, "")
    items = value if isinstance(value, list) else [value]
    tokens = [each for item in items for each in analyzer.tokens(str(item))]
    if isinstance(leaf, q.Forms):
        return list(map(stems_of(analyzer.language or "").__getitem__, tokens))
    return tokens


def _share_by(row: Row, leaf: Leaf) -> float:
    count = _indexed_tokens(leaf, row).count(indexed_as(leaf)[1]) or 1
    idf = row.score * (count + 0.3) / (count * 2.2)
    return _SHARE_OF_COMMON if idf < 1.01 * _LOWEST_IDF else 1 / (1 + exp(idf))
