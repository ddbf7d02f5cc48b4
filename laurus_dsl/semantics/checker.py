"""A syntax tree and a schema to a typed query, with all of its problems."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from laurus_dsl.diagnostics import Diagnostic, Span, quoted, replacement
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import fields
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.at_least import at_least
from laurus_dsl.semantics.context import Context, Refusal, refusal, shown
from laurus_dsl.semantics.mistakes.finder import COMPILER_RULES, MISREADINGS, merged
from laurus_dsl.semantics.mistakes.operators import mixed_and_or
from laurus_dsl.semantics.regexes import set_in_wildcard
from laurus_dsl.semantics.search_box import every_word
from laurus_dsl.semantics.values import read_value
from laurus_dsl.semantics.vectors import split_hybrid
from laurus_dsl.syntax import tree

MAX_BOOST = 1e9
PARTLY_DROPPED = "Keyword fields are still searched for it, but it is not required."
#: More words than this, side by side, are taken for a sentence.
LONGEST_FORMULA = 8
_MAX_DIAGNOSTICS = 100
NO_BOOSTS: Mapping[str, float] = {}


def check(
    query: tree.Query,
    schema: Schema | None,
    params: Mapping[str, Any] | None = None,
    field_boosts: Mapping[str, float] = NO_BOOSTS,
    embeddable: Container[str] | None = None,
    outer: Context | None = None,
) -> tuple[q.TypedQuery, list[Diagnostic]]:
    """Resolve every clause. The typed query can be lowered only if no diagnostic is an error.

    Three arguments take None to mean "not known here": without a schema each field is taken to
    suit its clause, without `params` any parameter is accepted, and without `embeddable` any
    vector field takes text. What cannot be read becomes an `Unknown` node. The query of a
    `where` shares the limits on parameters with the `outer` one.
    """
    checker = _Checker(query.text, params)
    checker.schema, checker.field_boosts, checker.embeddable = schema, field_boosts, embeddable
    checker.dropped, checker.is_sentence = [], len(query.chains) > LONGEST_FORMULA
    if outer:
        checker.take_counts(outer)
    root = checker.read_list(query.chains, query, None, 1.0)
    if outer:
        outer.take_counts(checker)
    if root is None:
        checker.refuse_empty(query)
        root = q.Unknown(query.start, query.end)
    typed = split_hybrid(root, checker) if checker.has_vectors else q.TypedQuery(root)
    if checker.has_centres or checker.dropped:
        typed = replace(typed, has_centres=checker.has_centres, dropped=checker.dropped)
    if query.stages:
        from laurus_dsl.semantics.pipeline import read_pipeline  # Plain searches do without it.

        check_where = partial(check, params=params, outer=checker)
        pipeline = read_pipeline(query.stages, typed, schema, checker, check_where)
        typed = replace(typed, pipeline=pipeline)
    found = checker.diagnostics
    mistakes = COMPILER_RULES.find(query, schema) if COMPILER_RULES.has_sign(query.text) else ()
    if not (found or mistakes or checker.dropped):
        return typed, found
    found = merged(found, mistakes)
    explained = [f.span for f in found if f.severity == "error" or f.rule in MISREADINGS]
    if dropped := [span for span in checker.dropped if not any(map(span.overlaps, explained))]:
        found.append(_dropped_note(query.text, dropped, checker.made_optional))
    # A group's field is looked up for each clause in it, and may be refused each time.
    found = sorted(dict.fromkeys(found), key=lambda each: each.severity != "error")
    return typed, sorted(found[:_MAX_DIAGNOSTICS], key=lambda each: each.span)


def _listed(text: str, spans: Sequence[Span]) -> str:
    words = list(dict.fromkeys(text[start:end] for start, end in spans))
    return ", ".join(quoted(word, 30) for word in words[:6]) + ", …" * (len(words) > 6)


def _dropped_note(text: str, dropped: Sequence[Span], made_optional: bool) -> Diagnostic:
    message = f"{_listed(text, dropped)} cannot be searched for: no stop word or symbol is indexed"
    hints = [PARTLY_DROPPED] if made_optional else []
    if any(text[start:end] in ("and", "or") for start, end in dropped):
        hints.append("Among other words, only `AND` and `OR` in capitals are operators.")
    return Diagnostic("dropped-clause", "warning", dropped[0], message, tuple(hints))


class _Checker(Context):
    schema: Schema | None
    field_boosts: Mapping[str, float]
    embeddable: Container[str] | None
    is_sentence: bool
    has_vectors = False
    has_centres = False
    errors = 0
    dropped: list[Span]
    made_optional = False
    #: The last unfielded word that is a stop word in some default fields but not in all.
    partly_dropped: q.Node | None = None

    def read_list(
        self, chains: Sequence[tree.Chain], at: tree.Node, scope: tree.Token | None, weight: float
    ) -> q.Node | None:
        """One list of clauses, or None if it is dropped. `scope` is an enclosing group's field."""
        if len(chains) == 1 and type(only := chains[0]) is tree.Clause and only.prefix is None:
            return self.read_clause(only, scope, weight)
        must: list[q.Node] = []
        should: list[q.Node] = []
        must_not: list[q.Node] = []
        lost_positive = False
        for chain in chains:
            plain = must if type(chain) is tree.And else should
            in_or = False
            if type(chain) is tree.Or:
                in_or = True
                if tree.And in map(type, chain.operands):
                    self.diagnostics.append(mixed_and_or(chain))
            for operand in (chain,) if type(chain) is tree.Clause else chain.operands:  # type: ignore[union-attr]
                if type(operand) is tree.And:
                    node, into = self.read_list((operand,), operand, scope, weight), should
                elif operand.prefix is None:
                    node, into = self.read_clause(operand, scope, weight), plain
                elif operand.prefix.text == "+":
                    node, into = self.read_clause(operand, scope, weight), must
                    if in_or:
                        self.warn_required_in_or(operand.prefix)
                else:
                    node, into = self.read_clause(operand, scope, weight), must_not
                    if in_or:
                        into = should
                        node = node and q.Bool(operand.start, operand.end, must_not=[node])
                if node is None:
                    lost_positive = lost_positive or into is not must_not
                elif into is must and node is self.partly_dropped:
                    self.dropped.append(operand.span)
                    self.made_optional = True
                    should.append(node)
                else:
                    into.append(node)
        positives = len(must) + len(should)
        if positives == 0 and (lost_positive or not must_not):
            return None
        if positives == 1 and not must_not:
            return (must or should)[0]
        group = q.Bool(at.start, at.end, must, should, must_not)
        if self.has_centres and len(must) > 1:
            self.refuse_two_nearest(group)
        return group

    def read_clause(
        self, clause: tree.Clause, scope: tree.Token | None, weight: float
    ) -> q.Node | None:
        value, factor = clause.value, 1.0
        if self.errors >= _MAX_DIAGNOSTICS:
            return q.Unknown(clause.start, clause.end)
        if clause.boost is not None:
            factor = self.read_boost(clause.boost, weight)
        try:
            if type(value) is tree.Group:
                node = self.read_list(value.chains, clause, clause.field or scope, weight * factor)
                if clause.fuzz is not None:
                    node = at_least(node, value, clause, clause.fuzz, self)
            elif clause.field is not None:
                node = self.read_fielded(clause, clause.field)
            elif scope is not None:
                node = self.read_fielded(clause, scope)
            else:
                node = self.read_unfielded(clause)
        except Refusal as refused:
            self.report(
                (type(value) is tree.Vector and set_in_wildcard(value, self.text)) or refused
            )
            return q.Unknown(clause.start, clause.end)
        if node is None:
            if type(value) is not tree.Group:
                self.dropped.append(clause.span)
            return None
        if factor == 1:
            return node
        boosted = q.Boost(clause.start, clause.end, node, factor)
        if node is self.partly_dropped:
            self.partly_dropped = boosted
        return boosted

    def read_fielded(self, clause: tree.Clause, token: tree.Token) -> q.Node | None:
        name = tree.name_in(token)
        field = None if self.schema is None else self.schema.queryable.get(name)
        if field is None:
            if name == fields.EXISTS:
                field, clause = fields.exists_clause(self.schema, clause, self)
            elif self.schema is None:
                field = fields.assumed_field(name, clause.value)
            elif self.is_sentence and fields.is_label(self.schema, clause, token):
                return self.read_label(clause, token)
            else:
                raise fields.unknown_field(
                    self.schema, name, Span(token.start, token.start + len(name))
                )
        if clause.prefix is not None and clause.field is None:
            self.refuse_ambiguous_minus(clause, clause.prefix, field)
        node = self.read_on(field, clause)
        if type(node) is q.Nothing and type(clause.value) is tree.Param:
            self.warn_empty(clause.value)
        return node

    def read_label(self, clause: tree.Clause, token: tree.Token) -> q.Node | None:
        """`Examples: troff` in a sentence, as two words."""
        name = tree.name_in(token)
        message = f"There is no field {quoted(name)}, so it is searched for as a word"
        self.warn("label-as-word", token.span, message)
        word = tree.Word(token.start, token.end, "WORD", name)
        clauses = tree.Clause(word.start, word.end, word), replace(clause, field=None)
        nodes = [*filter(None, map(self.read_unfielded, clauses))]
        return q.any_of(clause.start, clause.end, nodes) if nodes else None

    def read_unfielded(self, clause: tree.Clause) -> q.Node | None:
        value, schema = clause.value, self.schema
        if type(value) is tree.Word and not value.text.isalnum():
            if value.text in ("*", "*:*") and clause.fuzz is None:
                return q.Everything(clause.start, clause.end)
            if schema is not None:
                fields.check_disguised_field(schema, value, clause, self)
        if schema is None:
            return self.read_on(fields.assumed_field("", value), clause)
        searched: Sequence[Field] = schema.searched_by_default
        if not isinstance(value, tree.Token):
            texts = [field for field in searched if field.kind == FieldType.TEXT]
            if texts and type(value) is tree.Call and value.name.lower() in ("all", "typeahead"):
                return every_word(texts, value, clause, self, self.boosted)
            # Any text fits a range of keywords, so one is never taken to be meant.
            searched = [field for field in searched if not field.is_keyword]
        nodes: list[q.Node] = []
        dropped = False
        refused: Refusal | None = None
        for field in searched:
            try:
                node = self.read_on(field, clause)
            except Refusal as error:
                # A default field of another type is passed over, unless none is left.
                refused = refused if refused and error.diagnostics else error
                continue
            if node is None:
                dropped = True
            elif type(node) is not q.Nothing:
                nodes.append(node)
        if nodes:
            node = nodes[0] if len(nodes) == 1 else q.Bool(clause.start, clause.end, (), nodes)
            if dropped and not q.ranks_by_text(node):
                self.partly_dropped = node
            return node
        if dropped:
            return None
        if not searched or (refused and _is_about_form(refused, value)):
            raise fields.needs_field(schema, value, clause)
        if refused:
            raise refused
        if type(value) is tree.Param:
            self.warn_empty(value)
        return q.Nothing(clause.start, clause.end)

    def read_on(self, field: Field, clause: tree.Clause) -> q.Node | None:
        node = read_value(field, clause, self.embeddable, self)
        kind = type(node)
        if kind is q.Similar:
            self.has_vectors = True
        elif kind is q.Within or kind is q.Nearest:
            self.has_centres = True
        return self.boosted(field, node) if self.field_boosts and node else node

    def boosted(self, field: Field, node: q.Node) -> q.Node:
        if field.name in self.field_boosts and type(node) is not q.Nothing:
            return q.Boost(node.start, node.end, node, self.field_boosts[field.name])
        return node

    def read_boost(self, token: tree.Token, weight: float) -> float:
        try:
            amount = self.amount(token)
            factor = as_number(amount)
            if factor is None or factor < 0:
                found = f", not {shown(amount)}" if amount != "" else ""
                message = f"A boost is a number of zero or more{found}"
                raise refusal("bad-boost", token.span, message, "As in `rust^2` or `rust^0.5`.")
            if max(factor, factor * weight) > MAX_BOOST:
                message = f"Multiplied together, boosts have a limit of {MAX_BOOST:,.0f}"
                raise refusal("bad-boost", token.span, message, "Only their ratios matter.")
        except Refusal as refused:
            self.report(refused)
            return 1.0
        return float(factor)

    def report(self, refused: Refusal) -> None:
        self.diagnostics += refused.diagnostics
        self.errors += len(refused.diagnostics)

    def warn_required_in_or(self, prefix: tree.Token) -> None:
        message = "`+` makes this clause required, although it stands beside OR"
        fix = replacement(prefix.span, "")
        self.warn("required-in-or", prefix.span, message, "Remove the `+` or the OR.", fix=fix)

    def refuse_ambiguous_minus(self, clause: tree.Clause, prefix: tree.Token, field: Field) -> None:
        value = clause.value
        is_number = isinstance(value, tree.Word) and as_number(value.text) is not None
        if prefix.text == "-" and is_number and field.kind in (FieldType.INTEGER, FieldType.FLOAT):
            number = self.typed(value)[:30]
            message = f"In a group, `-{number}` may be a negative number or a prohibited one"
            hint = f'Write `"-{number}"` for the number, or `NOT {number}` to prohibit it.'
            raise refusal("ambiguous-minus", clause.span, message, hint)

    def refuse_two_nearest(self, group: q.Bool) -> None:
        for extra in q.required_nearest(group)[1:]:
            message = "Only one nearest clause can be required"
            hint = "Each would be the nearest among the other's hits. Use a distance for one."
            self.report(refusal("two-nearest", extra.span, message, hint))

    def refuse_empty(self, query: tree.Query) -> None:
        dropped, self.dropped = self.dropped, []
        message = f"Nothing is left to search for without {_listed(self.text, dropped)}"
        hint = "The analyzer indexes no stop words, punctuation or symbols."
        span = Span(dropped[0].start, dropped[-1].end) if dropped else query.span
        self.report(refusal("nothing-to-search", span, message, hint))


def _is_about_form(refused: Refusal, value: tree.Value) -> bool:
    is_word = isinstance(value, (tree.Word, tree.Quoted, tree.Param))
    return not is_word and any(found.rule == "wrong-form" for found in refused.diagnostics)
