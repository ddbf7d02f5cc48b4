"""What a rule is, and what it is given to look at."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from laurus_dsl.diagnostics import Diagnostic, Fix, Severity, Span
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics.query import TypedQuery
from laurus_dsl.syntax import tree


class Rule(NamedTuple):
    """A rule's documentation. `bad` breaks it and `good` does not, under the example schema."""

    name: str
    summary: str
    explanation: str
    bad: str
    good: str
    severity: Severity = "warning"
    #: For a rule that applies only when a query is run: the parameters of its examples.
    params: Mapping[str, Any] | None = None
    #: Off until it is selected by name.
    opt_in: bool = False

    def at(self, span: Span, message: str, *hints: str, fix: Fix | None = None) -> Diagnostic:
        return Diagnostic(self.name, self.severity, span, message, hints, fix)


class TargetRules(NamedTuple):
    """Rules for queries that go to an engine uncompiled."""

    rules: tuple[Rule, ...]
    inspect: Callable[[tree.Query, TypedQuery, Schema | None], Iterator[Diagnostic]]


class Place(Struct, gc=False):
    """A clause and its surroundings."""

    clause: tree.Clause
    #: Its own field or else that of a group around it, by name and as the schema has it.
    field_name: str | None
    field: Field | None
    #: Its list, its chain in that list, and the run or chain that holds it directly.
    chains: Sequence[tree.Chain]
    chain: tree.Chain
    holder: tree.Chain
    #: The clause before it, if no operator stands between them.
    before: tree.Clause | None
    schema: Schema | None

    def may_be_field(self, name: str) -> bool:
        return self.schema is None or name in self.schema.queryable


def places(
    chains: Sequence[tree.Chain], schema: Schema | None, scope: str | None = None
) -> list[Place]:
    """Every clause in order, each group before its contents."""
    found: list[Place] = []
    fields = schema.queryable if schema else {}
    before = None
    for chain in chains:
        for holder, clause in operands(chain):
            name = scope if clause.field is None else clause.field_name
            field = fields.get(name or "")
            found.append(Place(clause, name, field, chains, chain, holder, before, schema))
            if type(clause.value) is tree.Group:
                found += places(clause.value.chains, schema, name)
            before = None
        before = clause
    return found


def operands(chain: tree.Chain) -> Iterator[tuple[tree.Chain, tree.Clause]]:
    """The clauses of a chain, each after the node that holds it."""
    for operand in (chain,) if isinstance(chain, tree.Clause) else chain.operands:
        if isinstance(operand, tree.And):
            yield from operands(operand)
        else:
            yield chain, operand


type Inspect = Callable[[Rule, Place, str], Diagnostic | None]


class ClauseRule(NamedTuple):
    """A rule about one clause as it was typed."""

    rule: Rule
    #: Two regexes that every query that breaks the rule matches, so that ordinary queries pass
    #: without a walk. Each alternative of `sign` starts with a literal, which `re` finds quickly.
    sign: str
    narrowed: str
    inspect: Inspect
    #: Whether a finding means that the whole query is not read as its author meant.
    misread: bool


def clause_rule(
    rule: Rule, *, sign: str, narrowed: str = "", misread: bool = False
) -> Callable[[Inspect], ClauseRule]:
    return lambda inspect: ClauseRule(rule, sign, narrowed, inspect, misread)
