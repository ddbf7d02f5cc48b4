"""The cluster's own nodes of a lowered tree, and what all lowering shares."""

from collections.abc import Sequence

from laurus_dsl.diagnostics import Diagnostic, incomplete, quoted
from laurus_dsl.engines.opensearch.layout import Column, Layout
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.plan.tree import EVERYTHING, Checked, Native, Node
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import why_untestable


class Clause(Native, frozen=True):
    query: Json
    #: What it counts for against the cluster's limits.
    clauses: int = 1
    depth: int = 1


class Term(Native, frozen=True):
    """One value of a field. Many of them can be sent as one clause, which does not rank."""

    path: str
    value: object
    ranks: bool = False


class AtLeast(Node, frozen=True):
    should: Sequence[Node]
    count: int

    @property
    def children(self) -> Sequence[Node]:
        return self.should


class Target:
    """The layout that clauses are lowered for, and what lowering has found out."""

    __slots__ = ("inexact", "layout", "ranks", "warnings")

    def __init__(self, layout: Layout, warnings: list[Diagnostic]) -> None:
        self.layout, self.warnings = layout, warnings
        #: Whether any clause is left to the client.
        self.inexact = False
        #: Whether any clause is scored by how rare its words are.
        self.ranks = False

    def column(self, leaf: q.Leaf) -> Column:
        return self.layout.columns[leaf.field.name]

    def native(self, leaf: q.Leaf, query: Json, clauses: int = 1, depth: int = 1) -> Clause:
        if nested := self.column(leaf).nested:  # Without this, it would silently match nothing.
            query = {"nested": {"path": nested, "query": query, "score_mode": "max"}}
        return Clause(leaf.field.key, query, clauses, depth + bool(nested))

    def term(self, leaf: q.Leaf, value: object, *, ranks: bool = False) -> Node:
        column = self.column(leaf)
        if column.nested:
            return self.native(leaf, {"term": {column.path: value}})
        return Term(leaf.field.key, column.path, value, ranks)

    def has_value(self, leaf: q.Leaf) -> Node:
        """At least the documents that have a value."""
        column = self.column(leaf)
        if column.longest or not column.is_searchable or column.type == "_id":
            return EVERYTHING
        return self.native(leaf, {"exists": {"field": column.path}})

    def checked(self, leaf: q.Leaf, wide: Node | None = None) -> Node:
        """The cluster finds `wide`, which matches at least as much, and the client tests it."""
        wide = wide or self.has_value(leaf)
        if cause := why_untestable(leaf, self.layout):
            name = quoted(leaf.field.name)
            self.warn(leaf, f"the cluster finds too much for this clause, and {name} {cause}")
            return wide
        self.inexact = True
        return Checked(leaf, None, wide, wide)

    def warn(self, clause: q.Spanned, reason: str) -> None:
        if (found := incomplete(clause.span, reason)) not in self.warnings:
            self.warnings.append(found)
