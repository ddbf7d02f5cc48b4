"""A lowered tree as the JSON of a query, within the cluster's limits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

from laurus_dsl.engines.opensearch.lowering.tree import AtLeast, Clause, Term
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.errors import UsageError
from laurus_dsl.plan.tree import EVERYTHING, NOTHING, Bool, Boosted, Node

#: The cluster's default is 1,024, and a search adds a few of its own.
MAX_CLAUSES = 1_000
#: A query nested 300 deep overflows the stack of a node, which then exits.
MAX_DEPTH = 128
_MOST_TERMS = 65_536
# Fewer are sent one by one, so that each adds to the score.
_FEWEST_MERGED = 8


class TooLarge(UsageError):
    """The cluster would refuse this query, or be harmed by it."""


def render(node: Node, *, scored: bool) -> Json:
    for with_ranks in dict.fromkeys((scored, False)):
        renderer = _Renderer()
        query = renderer.query(node, with_ranks, 1)
        if renderer.clauses <= MAX_CLAUSES:
            return query
    raise TooLarge(
        f"This query needs {renderer.clauses:,} clauses, past OpenSearch's limit of {MAX_CLAUSES:,}"
    )


class _Renderer:
    """Without `ranks`, words that are alternatives become one clause."""

    def __init__(self) -> None:
        self.clauses = 0

    def query(self, node: Node, ranks: bool, depth: int) -> Json:
        if depth + (node.depth if isinstance(node, Clause) else 0) > MAX_DEPTH:
            raise TooLarge(f"This query is nested past OpenSearch's limit of {MAX_DEPTH} levels")
        match node:
            case Term():
                self.clauses += 1
                return {"term": {node.path: node.value}}
            case Clause():
                self.clauses += node.clauses
                return node.query
            case Bool() if node is not EVERYTHING and node.children:
                return self._list(node, ranks, depth)
            case Boosted(factor=0):
                return {"bool": {"filter": self.query(node.node, False, depth + 1)}}
            case Boosted(node=Bool() as group) if len(group.children) > 1:
                return {"bool": self._list(group, ranks, depth)["bool"] | {"boost": node.factor}}
            case Boosted():
                inner = self.query(node.node, ranks, depth + 1)
                return {"bool": {"must": inner, "boost": node.factor}}
            case AtLeast():
                options = [self.query(each, ranks, depth + 1) for each in node.should]
                return {"bool": {"should": options, "minimum_should_match": node.count}}
        self.clauses += 1
        return {"match_none": {}} if node is NOTHING else {"match_all": {"boost": 0}}

    def _list(self, group: Bool, ranks: bool, depth: int) -> Json:
        if len(group.children) == 1 and (only := group.must or group.should):
            return self.query(only[0], ranks, depth)
        lists = {
            "must": [self.query(each, ranks, depth + 1) for each in group.must],
            "should": self._alternatives(group.should, ranks, depth + 1),
            "must_not": self._alternatives(group.must_not, False, depth + 1),
            "filter": [self.query(each, False, depth + 1) for each in group.filter],
        }
        if not (group.must or group.should or group.filter):
            self.clauses += 1  # The cluster adds one that matches everything.
        return {"bool": {role: queries for role, queries in lists.items() if queries}}

    def _alternatives(self, nodes: Sequence[Node], ranks: bool, depth: int) -> list[Json]:
        queries = []
        terms: defaultdict[str, list[Term]] = defaultdict(list)
        for node in _flattened(nodes):
            if isinstance(node, Term) and not (ranks and node.ranks):
                terms[node.path].append(node)
            else:
                queries.append(self.query(node, ranks, depth))
        for path, group in terms.items():
            if len(group) < _FEWEST_MERGED:
                queries += (self.query(term, ranks, depth) for term in group)
                continue
            for batch in batched(group, _MOST_TERMS, strict=False):
                self.clauses += 1
                queries.append({"terms": {path: [term.value for term in batch]}})
        return queries


def _flattened(alternatives: Sequence[Node]) -> Iterator[Node]:
    for node in alternatives:
        if type(node) is Bool and node.should and not (node.must or node.must_not or node.filter):
            yield from _flattened(node.should)
        else:
            yield node
