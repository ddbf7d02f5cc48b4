"""A typed query to a plan: the searches to make, and how their hits are finished."""

from collections.abc import Sequence

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic
from laurus_dsl.errors import UsageError
from laurus_dsl.lowering.clauses import lower_group, lower_node, without_scored_negation
from laurus_dsl.lowering.fusion import Fusion
from laurus_dsl.lowering.leaves import Target
from laurus_dsl.lowering.search import QueryVector, Search
from laurus_dsl.lowering.sorting import SortKey
from laurus_dsl.lowering.spelling import NeedsLookup
from laurus_dsl.lowering.tree import Bool, Node, any_of
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q


class Plan(Struct, frozen=True):
    """With vector clauses, `query` is the lexical ranking to fuse with theirs, if there is one."""

    query: Node | None
    limit: int
    offset: int
    fusion: Fusion
    sort: Sequence[SortKey]
    #: Whether the trees may hold `Deferred` nodes.
    deferred: bool
    #: The clauses whose centres a hit's distance is measured from.
    centres: Sequence[q.Within | q.Nearest] = ()
    nearest_first: bool = False
    vectors: Sequence[q.Similar] = ()
    #: What a document must match to be a vector hit.
    restriction: Node | None = None

    @property
    def is_one_request(self) -> bool:
        """Whether the main search gives the right hits by itself, ties aside."""
        finished = self.deferred or self.sort or self.nearest_first or self.restriction
        return not finished and len(self.vectors) <= 1

    def main_search(self, schema: Schema) -> Search:
        """The plan as nearly as one request can say it. Raises `NeedsLookup`."""
        if not self.vectors:
            return Search(self.query, self.limit, self.offset)
        vectors = []
        for clause in self.vectors:
            source = clause.source
            if isinstance(source, q.DocumentValue):
                raise NeedsLookup("look up the document's vector")
            if isinstance(source, str) and not schema.engine_embedder(clause.field):
                raise NeedsLookup("embed the text on the client")
            vectors.append(QueryVector(clause.field.name, source, clause.weight))
        # The release cannot take text to embed and a raw vector in one request.
        texts = [vector for vector in vectors if isinstance(vector.value, str)]
        fusion = None if self.query is None else self.fusion
        return Search(self.query, self.limit, self.offset, vectors=texts or vectors, fusion=fusion)


def lower(
    query: q.TypedQuery,
    schema: Schema,
    limit: int,
    offset: int,
    fusion: Fusion,
    sort: Sequence[SortKey],
    doubts: list[Diagnostic],
) -> Plan:
    """Plan a checked query, adding to `doubts` each reason why its result may not be exact."""
    target = Target(schema, doubts)
    lexical = query.lexical
    centres = _centres(lexical) if query.has_centres and lexical else ()
    if query.vectors:
        if sort:
            raise UsageError("A query with a vector clause is ordered by it, and cannot be sorted.")
        ranking, restriction = _split_hybrid(query, target)
        settings = (limit, offset, fusion, sort, target.deferred, centres)
        return Plan(ranking, *settings, vectors=query.vectors, restriction=restriction)
    assert lexical is not None
    node = lower_node(lexical, target)
    nearest_first = bool(centres) and not sort and not q.ranks_by_text(lexical)
    if nearest_first and not all(centre.field.stored for centre in centres):
        nearest_first = False
        target.doubt(next(centre for centre in centres if not centre.field.stored))
    return Plan(node, limit, offset, fusion, sort, target.deferred, centres, nearest_first)


def _centres(node: q.Node) -> list[q.Within | q.Nearest]:
    positive = q.leaves(node, positive_only=True)
    return [leaf for leaf in positive if isinstance(leaf, (q.Within, q.Nearest))]


def _split_hybrid(query: q.TypedQuery, target: Target) -> tuple[Node | None, Node | None]:
    """The lexical ranking, and the restriction on vector hits."""
    typed = query.lexical
    if not isinstance(typed, q.Bool):
        return None, None
    group = lower_group(typed, target)
    ranked: list[Node] = []
    filters: list[Node] = []
    for clause, node in zip(typed.must, group.must, strict=True):
        (ranked if q.ranks_by_text(clause) else filters).append(node)
    required, optional = list(group.must), without_scored_negation(group).should
    if query.vector_required and optional and not required:
        required = [any_of(optional)]
        if not any(map(q.ranks_by_text, typed.should)):
            optional = ()
    restriction = None
    if required or group.must_not:
        restriction = Bool(filter=required, must_not=group.must_not)
    if not ranked and optional:
        # A document that only passes the filters has no place in the lexical ranking.
        ranked, optional = [any_of(optional)], ()
    if not ranked:
        return None, restriction
    if len(ranked) == 1 and not (optional or group.must_not or filters):
        return ranked[0], restriction
    return Bool(ranked, optional, group.must_not, filters), restriction
