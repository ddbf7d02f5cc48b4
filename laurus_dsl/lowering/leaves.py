"""What the lowering of every kind of clause shares."""

from collections.abc import Callable
from typing import Any

from laurus_dsl.diagnostics import Diagnostic, Span, quoted
from laurus_dsl.lowering.tree import NOTHING, Checked, Node
from laurus_dsl.lowering.workarounds import Workaround
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q

#: The rule of the warning that comes with every result that may not be exact.
INCOMPLETE = "incomplete"


def incomplete(span: Span, reason: str, *hints: str) -> Diagnostic:
    return Diagnostic(INCOMPLETE, "warning", span, f"The result may not be exact: {reason}", hints)


class Target:
    """The schema that clauses are lowered for, and the doubts that this has raised."""

    __slots__ = ("deferred", "doubts", "schema")

    def __init__(self, schema: Schema, doubts: list[Diagnostic]) -> None:
        self.schema = schema
        self.doubts = doubts
        #: Whether any clause has been deferred, which spares ordinary queries a second walk.
        self.deferred = False

    def can_check(self, leaf: q.Leaf) -> bool:
        """Whether the client can tell from a hit's stored value if `leaf` matches it."""
        field = leaf.field
        stored = self.schema.is_always_stored(field)
        return stored and (field.kind != "Text" or field.analyzer.modelled)

    def doubt(self, leaf: q.Leaf) -> None:
        name = quoted(leaf.field.name)
        stored = self.schema.is_always_stored(leaf.field)
        cause = "has an analyzer that we do not model" if stored else "is not stored"
        reason = f"the engine may get this clause wrong, and {name} {cause}, so it goes unchecked"
        self.doubts.append(incomplete(leaf.span, reason))

    def checked(
        self,
        leaf: q.Leaf,
        workaround: Workaround,
        rough: Node,
        wide: Node,
        accepts: Callable[[Any], bool],
    ) -> Node:
        """Widen a clause to `wide`, and keep the hits whose stored value it `accepts`."""
        name = leaf.field.name
        if not leaf.field.addressable:
            rough = NOTHING
        if not self.can_check(leaf):
            self.doubt(leaf)
            return rough

        def test(document_id: str, document: dict[str, Any]) -> bool:
            value = document_id if name == "_id" else document.get(name)
            return value is not None and accepts(value)

        self.deferred = True
        step = f"widen the clause, then check each hit's stored {quoted(name)}"
        return Checked(rough, leaf.span, workaround, step, wide, test)
