"""The grammar's actions: each method builds the node for the rule that bears its name."""

from operator import itemgetter
from typing import Any

from laurus_dsl.diagnostics import Span
from laurus_dsl.syntax.tree import (
    And,
    Call,
    Chain,
    Clause,
    Comparison,
    Group,
    Item,
    Or,
    Query,
    Range,
    Stage,
    Term,
    Token,
    Vector,
)


class TwoPrefixes(Exception):
    """`a and not -b`: the one pair of prefixes that the grammar's rules let through."""

    def __init__(self, span: Span) -> None:
        self.span = span


class Builder:
    first = unpiped = list
    scalar = itemgetter(0)

    def piped(self, parts: list[Any]) -> list[Any]:
        """The search's chains, and then each stage."""
        return self.next_item(parts)

    def where(self, parts: list[Any]) -> Stage:
        pipe, keyword, chains = parts
        query = Query(chains[0].start, chains[-1].end, "", chains)
        return Stage(pipe.start, query.end, keyword, query=query)

    def stage(self, parts: list[Any]) -> Stage:
        end = parts[-1][-1].end if len(parts) > 2 else parts[1].end
        return Stage(parts[0].start, end, parts[1], *parts[2::2])

    def term(self, parts: list[Any]) -> Term:
        sign = parts[0] if type(parts[0]) is Token else None
        value, *rest = parts[1:] if sign else parts
        alias, extra = (rest[1], None) if rest[1:] else (None, next(iter(rest), None))
        return Term(parts[0].start, parts[-1].end, value, sign, alias, extra)

    def clause(self, parts: list[Any]) -> Clause:
        first = parts[0]
        if len(parts) == 1:
            return Clause(first.start, first.end, first)
        if len(parts) == 2 and type(first) is Token and first.type == "FIELD":
            return Clause(first.start, parts[1].end, parts[1], None, first)
        clause = Clause(first.start, parts[-1].end, first)
        for part in parts:
            if type(part) is not Token:
                clause.value = part
            elif part.type == "FIELD":
                clause.field = part
            elif part.type == "PREFIX":
                clause.prefix = part
            elif part.type == "BOOST":
                clause.boost = part
            else:
                clause.fuzz = part
        return clause

    def beside(self, parts: list[Any]) -> list[Chain]:
        chains: list[Chain] = parts[0]
        chains.append(parts[1])
        return chains

    def conjoined(self, parts: list[Any]) -> list[Chain]:
        chains, operator, clause = parts
        holder = chains
        if type(chains[-1]) is Or:
            chains[-1].end = clause.end
            holder = chains[-1].operands
        left = holder[-1]
        if type(left) is And:
            left.end = clause.end
            left.operands.append(clause)
            left.operators.append(operator)
        else:
            holder[-1] = And(left.start, clause.end, [left, clause], [operator])
        return chains  # type: ignore[no-any-return]

    def conjoined_negated(self, parts: list[Any]) -> list[Chain]:
        chains, operator, negation, clause = parts
        if clause.prefix is not None:
            raise TwoPrefixes(clause.prefix.span)
        clause.prefix, clause.start = negation, negation.start
        return self.conjoined([chains, operator, clause])

    def disjoined(self, parts: list[Any]) -> list[Chain]:
        chains, operator, clause = parts
        left = chains[-1]
        if type(left) is Or:
            left.end = clause.end
            left.operands.append(clause)
            left.operators.append(operator)
        else:
            chains[-1] = Or(left.start, clause.end, [left, clause], [operator])
        return chains  # type: ignore[no-any-return]

    def group(self, parts: list[Any]) -> Group:
        return Group(parts[0].start, parts[2].end, parts[1])

    def one_of(self, parts: list[Any]) -> Group:
        opener, members, closer = parts
        return Group(opener.start, closer.end, [Clause(m.start, m.end, m) for m in members])

    def range(self, parts: list[Any]) -> Range:
        opener, low, _, high, closer = parts
        return Range(opener.start, closer.end, low, high, opener.text == "[", closer.text == "]")

    def comparison(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[0].start, parts[1].end, parts[0], parts[1])

    def vector(self, parts: list[Any]) -> Vector:
        return Vector(parts[0].start, parts[2].end, parts[1])

    def call(self, parts: list[Any]) -> Call:
        return Call(parts[0].start, parts[-1].end, parts[0], parts[1] if len(parts) == 3 else [])

    def next_item(self, parts: list[Any]) -> list[Item]:
        items: list[Item] = parts[0]
        items.append(parts[-1])
        return items
