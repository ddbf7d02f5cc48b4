"""The places where laurus 0.13 would refuse a query or read it otherwise, with their cures."""

import re
from typing import NamedTuple

from laurus_dsl.diagnostics import Edit, Span, insertion
from laurus_dsl.engines.laurus.raw.values import Reading, decimal, respelled, trouble
from laurus_dsl.lint.editing import removal
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, Refusal
from laurus_dsl.semantics.fields import EXISTS, assumed_field
from laurus_dsl.semantics.mistakes.operators import parentheses
from laurus_dsl.semantics.mistakes.rule import Place, operands, places
from laurus_dsl.semantics.text import has_wildcard
from laurus_dsl.semantics.trees import walk
from laurus_dsl.semantics.values import read_value
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.parser import tokens_of

_starts_like_operator = re.compile(r"(?i:and|or)(?:[\w*?-]|\s++[^\s)^~])").match
_is_boost = re.compile(r"\^[0-9]+(?:\.[0-9]+)?").fullmatch
_other_spaces = re.compile(r"[^\S \t\r\n]+").finditer


class Hazard(NamedTuple):
    span: Span
    #: What the engine does, to follow "laurus 0.13".
    trouble: str
    #: Empty if nothing is read alike by both. Curing one hazard may uncover another.
    cure: tuple[Edit, ...] = ()


class Survey:
    """The hazards in a query that has no error."""

    def __init__(
        self,
        syntax: tree.Query,
        typed: q.TypedQuery,
        schema: Schema | None,
    ) -> None:
        self.text, self.schema = syntax.text, schema
        self.vector_fields = schema.vector_fields if schema else None
        self.dropped = set(typed.dropped)
        self.vectors = {vector.span for vector in typed.vectors}
        self.hazards: list[Hazard] = []
        self.judge_spaces()
        self.judge_widths()
        self.judge_operators(syntax.chains)
        for place in places(syntax.chains, schema):
            # One hazard a clause, so that no two cures touch the same text.
            if hazard := self.in_surroundings(place) or self.in_clause(place):
                self.hazards.append(hazard)
        if typed.lexical and not self.hazards:
            self.judge_restrictions(typed, typed.lexical)
        self.hazards.sort(key=lambda hazard: hazard.span)

    def add(self, span: Span, trouble: str, *cure: Edit) -> None:
        self.hazards.append(Hazard(span, trouble, cure))

    def judge_spaces(self) -> None:
        # With a vector field in the schema, the engine turns every space into a plain one.
        if self.vector_fields or not any(_other_spaces(self.text)):
            return
        position = 0
        for token in tokens_of(self.text):
            gap_end = token.end if token.type == "FIELD" else token.start
            for space in _other_spaces(self.text, position, gap_end):
                span = Span(*space.span())
                if position or token.start < span.start:
                    self.add(span, "knows only ASCII spaces", Edit(span, " "))
            position = token.end

    def judge_widths(self) -> None:
        for token in () if self.text.isascii() else tokens_of(self.text):
            if token.text != self.text[token.start : token.end]:
                self.add(token.span, "knows no full-width syntax", Edit(token.span, token.text))

    def judge_operators(self, chains: list[tree.Chain]) -> None:
        for chain in chains:
            if not isinstance(chain, tree.Clause):
                self.judge_run(chain)
            for _, clause in operands(chain):
                if isinstance(clause.value, tree.Group):
                    self.judge_operators(clause.value.chains)

    def judge_run(self, run: tree.And | tree.Or) -> None:
        if isinstance(run, tree.And) and any(map(self.holds_vector, run.operands)):
            signs = [insertion(each.start, "+") for each in run.operands if not each.prefix]
            gone = [Edit(self.with_space(each), "") for each in run.operators]
            self.add(run.span, "ignores AND beside a vector clause", *gone, *signs)
            return
        for operator in run.operators:
            if operator.text in ("&&", "||"):
                before = "" if self.text[operator.start - 1].isspace() else " "
                after = "" if self.text[operator.end].isspace() else " "
                edit = Edit(operator.span, f"{before}{operator.type}{after}")
                self.add(operator.span, f"has no `{operator.text}`", edit)
        for operand in run.operands if isinstance(run, tree.Or) else ():
            if isinstance(operand, tree.And):
                self.add(operand.span, "does not bind AND tighter than OR", *parentheses(operand))
                self.judge_run(operand)

    def with_space(self, token: tree.Token) -> Span:
        """A token with the space after it, if another comes before it."""
        spaced = self.text[token.start - 1].isspace() and self.text[token.end] == " "
        return Span(token.start, token.end + spaced)

    def holds_vector(self, clause: tree.Clause) -> bool:
        return any(clause.start <= start < clause.end for start, _ in self.vectors)

    def is_dropped(self, clause: tree.Clause) -> bool:
        if not isinstance(clause.value, tree.Group):
            return clause.span in self.dropped
        inner = [pair for chain in clause.value.chains for pair in operands(chain)]
        positive = [c for holder, c in inner if not c.negated or isinstance(holder, tree.Or)]
        return all(map(self.is_dropped, positive or [each for _, each in inner]))

    def in_surroundings(self, place: Place) -> Hazard | None:
        """A hazard in how the clause is joined to the others."""
        clause, prefix, value = place.clause, place.clause.prefix, place.clause.value
        if self.dropped and self.is_dropped(clause):
            required = prefix.text == "+" if prefix else isinstance(place.holder, tree.And)
            if required:
                what = "finds nothing if a stop word is required"
                return Hazard(clause.span, what, removal(place))
            if isinstance(value, tree.Group) and "-" in self.text[value.start : value.end]:
                return Hazard(clause.span, "keeps a group of stop words", removal(place))
        if prefix:
            sign = Span(prefix.start, (clause.field or value).start)
            if prefix.text not in ("+", "-"):
                what = "has no `!`" if prefix.text == "!" else f"reads `{prefix.text}` as a word"
                return Hazard(prefix.span, what, (Edit(sign, "-"),))
            if clause.negated and isinstance(place.holder, tree.Or):
                what = "takes a prohibited clause out of the whole list, even after OR"
                return Hazard(clause.span, what, parentheses(clause))
        elif place.before and _starts_like_operator(self.text, clause.start):
            what = "reads the start of this word as AND or OR"
            return Hazard(clause.span, what, parentheses(clause))
        return None

    def in_clause(self, place: Place) -> Hazard | None:
        clause, value, field = place.clause, place.clause.value, place.clause.field
        if field and field.text.endswith("："):
            colon = Span(field.end - 1, field.end)
            return Hazard(colon, "knows no full-width colon", (Edit(colon, ":"),))
        if place.field_name == EXISTS:
            return Hazard(clause.span, f"has no `{EXISTS}`")
        if isinstance(value, tree.Group):
            return self.in_group(clause, value) or self.in_boost(clause)
        if field is None and place.field_name is not None:
            return None  # It is judged once it has its group's field.
        if field and self.vector_fields and (hazard := self.in_field(field, place)):
            return hazard
        return self.in_value(place) or self.in_fuzz(clause) or self.in_boost(clause)

    def in_group(self, clause: tree.Clause, group: tree.Group) -> Hazard | None:
        inner = [each for chain in group.chains for _, each in operands(chain)]
        if clause.fuzz:
            return Hazard(clause.fuzz.span, "takes no `~` after a group")
        if clause.field and self.text[group.start] in "IＩ":
            values = " ".join(f"{clause.field_name}:{self.text[c.start : c.end]}" for c in inner)
            cure = [Edit(Span(clause.field.start, group.end), f"({values})")]
            return Hazard(group.span, "has no IN", tuple(cure))
        if field := clause.field:
            named = f"{clause.field_name}:"
            cure = [insertion(each.value.start, named) for each in inner if each.field is None]
            edit = Edit(Span(field.start, group.start), "")
            return Hazard(field.span, "cannot apply a field to a group", (edit, *cure))
        if self.holds_vector(clause) or (self.vectors and clause.span in self.vectors):
            plain = not (clause.prefix or clause.boost)
            if not (plain and all(type(c.value) is tree.Quoted for c in inner)):
                ends = (Span(group.start, group.start + 1), Span(group.end - 1, group.end))
                cure = [Edit(end, "") for end in ends]
                return Hazard(clause.span, "cuts a vector clause out of its group", tuple(cure))
        while clause.boost and len(inner) == 1 and not inner[0].negated:
            (only,) = inner
            outer, factor = _factor(clause), _factor(only)
            if only.boost and outer not in (None, 1) and factor not in (None, 1):
                product = decimal(float(f"{(outer or 0) * (factor or 0):.12g}"))
                edits = (Edit(only.boost.span, ""), Edit(clause.boost.span, f"^{product}"))
                if not _loses_boost(only):
                    return Hazard(clause.boost.span, "keeps only the outer of two boosts", edits)
            if not isinstance(only.value, tree.Group):
                break
            inner = [each for chain in only.value.chains for _, each in operands(chain)]
        return None

    def in_field(self, field: tree.Token, place: Place) -> Hazard | None:
        clause, name = place.clause, place.field_name or ""
        tight = field.text == f"{name}:" and field.end == clause.value.start
        if place.field and place.field.is_vector and self.schema:
            if not self.schema.engine_embedder(place.field):
                return Hazard(clause.span, f"has no embedder for `{name}`")
            if not tight:
                span = Span(field.start, clause.value.start)
                what = "misses a vector field with a space at its colon"
                return Hazard(span, what, (Edit(span, f"{name}:"),))
        elif tight and name.endswith(self.vector_fields or ()):
            what = "takes the end of this name for a vector field"
            return Hazard(field.span, what, (insertion(field.end - 1, " "),))
        return None

    def readings(self, place: Place) -> list[Reading]:
        clause = place.clause
        fields: tuple[Field, ...]
        if self.schema is None:
            fields = (assumed_field(place.field_name or "", clause.value),)
        else:
            fields = (place.field,) if place.field else self.schema.searched_by_default
        found = []
        for field in fields:
            try:
                node = read_value(field, clause, None, Context(self.text, None))
            except Refusal as refused:
                if refused.diagnostics:
                    continue  # A default field of another type.
                node = q.Unknown(clause.start, clause.end)
            found.append(Reading(clause, field, node, self.vector_fields))
        return found

    def in_value(self, place: Place) -> Hazard | None:
        clause, value = place.clause, place.clause.value
        span = Span(value.start, (clause.fuzz or value).end)
        typed = self.text[span.start : span.end]
        if clause.field is None and typed in ("*", "*:*"):
            star = "refuses `*:*`" if ":" in typed else "reads `*` as a wildcard, not as everything"
            whole = Span(span.start, clause.end)
            # Beside other clauses `*` adds nothing to the score, and neither may this.
            unscored = "" if self.text.strip() == typed else "^0"
            return Hazard(span, star, (Edit(whole, f'(-_id:""){unscored}'),))
        readings = self.readings(place)
        unplaced = None if clause.field else self.lacks_field(value)
        what = next(filter(None, map(trouble, readings)), None) or unplaced
        if what is None:
            return None
        if clause.span in self.dropped:
            return Hazard(span, what, removal(place))
        if clause.field:
            whole = Span(clause.field.start, span.end)
            spelled = respelled(readings[0], self.text[whole.start : span.start])
            return Hazard(span, what, (Edit(whole, spelled),) if spelled else ())
        kept = [each for each in readings if each.node]
        spellings = {respelled(each, "") for each in kept}
        if not unplaced and len(spellings) == 1 and (spelled := spellings.pop()):
            return Hazard(span, what, (Edit(span, spelled),))
        if self.schema is None or not kept:
            return Hazard(span, what)
        named = " ".join(f"{each.field.name}:{typed}" for each in kept)
        return Hazard(span, what, (Edit(span, named if len(kept) == 1 else f"({named})"),))

    def lacks_field(self, value: tree.Value) -> str | None:
        if isinstance(value, tree.Call):
            return "needs a field before a function"
        if self.schema is None:
            return None
        if not self.schema.default_fields:
            return "needs a field here, since the schema has no default fields"
        known = all(name in self.schema.queryable for name in self.schema.default_fields)
        return None if known else "needs a field here, since a default field is not declared"

    def in_fuzz(self, clause: tree.Clause) -> Hazard | None:
        fuzz = clause.fuzz
        if fuzz is None or (fuzz.text[1:].isdigit() and fuzz.text.isascii()):
            return None
        if fuzz.text != "~":
            amount = as_number(fuzz.text[1:])
            cure = () if amount is None else (Edit(fuzz.span, f"~{int(amount)}"),)
            return Hazard(fuzz.span, "takes only digits after `~`", cure)
        if isinstance(clause.value, tree.Quoted):
            return Hazard(fuzz.span, "needs a slop after `~`", (Edit(fuzz.span, ""),))
        if re.compile(r"\s*+[0-9]").match(self.text, fuzz.end):
            what = "takes the next number for the edit distance"
            return Hazard(fuzz.span, what, (insertion(fuzz.end, "2"),))
        return None

    def in_boost(self, clause: tree.Clause) -> Hazard | None:
        boost, factor = clause.boost, _factor(clause)
        if boost is None:
            return None
        if not _is_boost(boost.text):
            cure = () if factor is None else (Edit(boost.span, f"^{decimal(abs(factor))}"),)
            return Hazard(boost.span, "takes only a plain decimal as a boost", cure)
        is_word = isinstance(clause.value, tree.Word)
        if _loses_boost(clause) and not (is_word and factor == 1):
            body = tree.Node(
                (clause.field or clause.value).start, (clause.fuzz or clause.value).end
            )
            what = "drops" if is_word else "refuses"
            return Hazard(boost.span, f"{what} a boost on this kind of clause", parentheses(body))
        return None

    def judge_restrictions(self, typed: q.TypedQuery, root: q.Node) -> None:
        """Where we narrow before choosing the best hits, and the engine does not."""
        if isinstance(root, q.Bool) and typed.vectors:
            if typed.vector_required:
                return
            first = typed.vectors[0]
            if root.must or root.must_not:
                what = "does not apply required or prohibited clauses to vector hits"
                self.add(first.span, what, insertion(first.start, "+"))
        for group in (node for node in walk(root) if isinstance(node, q.Bool)):
            if len(group.must or group.should) + len(group.must_not) > 1:
                for nearest in q.required_nearest(group)[:1]:
                    self.add(nearest.span, "picks the nearest before the other clauses apply")
                    return


def _factor(clause: tree.Clause) -> float | None:
    return as_number(clause.boost.text[1:]) if clause.boost else 1


def _loses_boost(clause: tree.Clause) -> bool:
    value = clause.value
    if isinstance(value, tree.Word):
        return clause.fuzz is not None or has_wildcard(value.text)
    return isinstance(value, (tree.Range, tree.Call))
