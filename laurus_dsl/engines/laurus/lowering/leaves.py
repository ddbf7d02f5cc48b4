"""What the lowering of every kind of clause shares."""

from laurus_dsl.diagnostics import Diagnostic, unchecked
from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.plan.post_filter import widened
from laurus_dsl.plan.tree import EVERYTHING, NOTHING, Bool, Checked, Node
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import why_untestable


class Target:
    """The schema that clauses are lowered for, and the warnings that this has raised."""

    __slots__ = ("check", "inexact", "may_overmatch", "schema", "scored", "warnings")

    def __init__(self, schema: Schema, warnings: list[Diagnostic], scored: bool = False) -> None:
        self.schema = schema
        self.warnings = warnings
        #: Whether any clause is left to the client, which spares ordinary queries a second walk.
        self.inexact = False
        self.scored = scored
        #: Whether a clause may be sent in a form that matches too much, for `check` to put right.
        self.may_overmatch = False
        #: The check of the whole query that follows from that.
        self.check: Checked | None = None

    def overmatching(
        self, clause: q.Spanned, defect: Defect | None, wide: Node, negated: bool
    ) -> Node:
        """A testable clause for which the engine finds and scores a little too much.

        Checking the whole query afterwards leaves all the scoring to the engine, and needs no
        side search. It cannot bring back what a prohibited clause took out.
        """
        if self.may_overmatch and not negated:
            self.check = Checked(clause, defect, EVERYTHING, EVERYTHING)
            return wide
        self.inexact = True
        checked = Checked(clause, defect, wide, widened(wide))
        return Bool([wide], filter=[checked]) if self.scored and not negated else checked

    def warn_unchecked(self, leaf: q.Leaf) -> None:
        cause = why_untestable(leaf, self.schema) or "cannot be named in a query"
        if (found := unchecked(leaf.span, leaf.field.name, cause)) not in self.warnings:
            self.warnings.append(found)

    def checked(self, leaf: q.Leaf, defect: Defect | None, rough: Node, wide: Node) -> Node:
        """Widen a clause to `wide`, for the client to test. If it cannot, `rough` has to do."""
        if not leaf.field.addressable:
            rough = NOTHING
        if why_untestable(leaf, self.schema):
            self.warn_unchecked(leaf)
            return rough
        self.inexact = True
        return Checked(leaf, defect, rough, wide)
