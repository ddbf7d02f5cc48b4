"""What may be typed at the cursor: the grammar says which kind of thing, the schema which ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from laurus_dsl.diagnostics import quoted
from laurus_dsl.editor.reading import OPEN_QUOTE, read_to
from laurus_dsl.editor.signatures import POINT_SIZES, Argument, last_argument
from laurus_dsl.editor.stages import Scopes
from laurus_dsl.schema.fields import ORDERED_KINDS, Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.names import spelled
from laurus_dsl.schema.numbers import as_number
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics.columns import need_of
from laurus_dsl.semantics.fields import EXISTS
from laurus_dsl.syntax.functions import FUNCTIONS, METRES_PER_UNIT, Function
from laurus_dsl.syntax.quoting import literal, quote
from laurus_dsl.syntax.stages import AGGREGATES, BUCKET, STAGES
from laurus_dsl.syntax.tree import Word, unescape

Kind = Literal["field", "operator", "function", "value", "form", "unit", "parameter"]
#: Given a keyword field and the start of a value, some of its values with their document
#: counts, or 0 where those are not known.
type ValueSource = Callable[[str, str], Iterable[tuple[str, int]]]

_OPERATORS = (
    ("AND", "AND", "both must match"),
    ("OR", "OR", "either may match"),
    ("PREFIX", "NOT", "must not match"),
    ("TO", "TO", "then the upper bound"),
)
_RANGE_FORMS = (
    (">", ">", "above"),
    (">=", ">=", "at least"),
    ("<", "<", "below"),
    ("<=", "<=", "at most"),
    ("[", "[low TO high]", "between, bounds included"),
    ("{", "{low TO high}", "between, bounds left out"),
)
_KEYWORD_FORMS = (
    ("/", "/regex/", "matches this regular expression"),
    ("IN [", "IN [a b]", "is one of these"),
    ("[", "[low TO high]", "sorts between, bounds included"),
)
_RELATIVE_DATES = {
    "now": "this second",
    "now-1h": "an hour ago",
    "now-1d": "a day ago",
    "now-7d": "a week ago",
    "now-30d": "30 days ago",
    "now-1M": "a month ago",
    "now-1y": "a year ago",
    "now/d": "all of today",
    "now/M": "all of this month",
}
_DATE_SHAPES = {
    "%Y": "a whole year",
    "%Y-%m": "a whole month",
    "%Y-%m-%d": "a whole day",
    "%Y-%m-%dT00:00:00Z": "an instant",
}
_INTERVALS = ("1m", "15m", "1h", "1d", "1w", "1M", "1y")
_LENGTHS = frozenset(("radius", "altitude", "x", "y", "z"))


class Candidate(NamedTuple):
    """`text` replaces the query from `start` to the cursor. A menu shows `label` and `detail`."""

    text: str
    start: int
    label: str
    detail: str
    kind: Kind


def complete(
    text: str,
    cursor: int,
    schema: Schema | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    values: ValueSource | None = None,
    limit: int = 200,
) -> list[Candidate]:
    """The best candidates first. `values` is asked at most once, and should not wait."""
    return list(islice(_Completion(text, cursor, schema, params or {}, values), limit))


def matching[T](typed: str, choices: Iterable[T], name: Callable[[T], str] = str) -> list[T]:
    """The choices that start with `typed` in any case, or else those that hold it further in."""
    wanted = typed.casefold()
    holding = [choice for choice in choices if wanted in name(choice).casefold()]
    starting = [choice for choice in holding if name(choice).casefold().startswith(wanted)]
    return starting or (holding if len(wanted) > 1 else [])


class _Completion:
    def __init__(
        self,
        text: str,
        cursor: int,
        schema: Schema | None,
        params: Mapping[str, Any],
        values: ValueSource | None,
    ) -> None:
        self.reading = read_to(text, cursor, schema)
        self.step = self.reading.steps[-1]
        self.start = min(self.step.token.start, cursor)
        self.typed = text[self.start : cursor]
        self.following = text[cursor : cursor + 1]
        schema = Scopes(text, schema).at(self.step)
        self.schema, self.params, self.values = schema, params, values
        self.field = schema.queryable.get(self.step.field or "") if schema else None
        # After `"a"` or `(a)`, anything more needs a space first.
        before = self.reading.steps[-2].token if len(self.reading.steps) > 1 else None
        self.touches_clause = bool(
            before and before.end == self.start and "AND" in self.step.expected
        )
        self.is_bound = bool(before and before.type == "COMPARE")
        self.at_cursor = self.step.token.end > cursor

    def __iter__(self) -> Iterator[Candidate]:
        token, expected = self.step.token, self.step.expected
        if not self.at_cursor or self.touches_clause:
            return iter(())
        if self.step.names_columns:
            return self.in_stage()
        if token.type == OPEN_QUOTE:
            return self.keyword_values(unescape(self.typed[1:]))
        if not self.step.fits:
            return self.operators() if "TO" in expected else iter(())
        if token.type == "PARAM":
            return self.parameters()
        if not isinstance(token, Word):
            return iter(())
        if argument := last_argument(self.reading, self.params):
            return chain(self.arguments(argument), self.parameters())
        if self.step.field == EXISTS:
            return self.fields(colon="")
        if self.step.bracket and self.step.bracket.opener.type == "IN":
            return chain(self.literals(), self.parameters())
        if token.type == "ITEM" or self.is_bound:
            return chain(self.bounds(), self.parameters())
        if token.type == "VALUE":
            return chain(self.forms(), self.parameters())
        # In `country:(JP OR …` the group's field comes first, though a clause may name another.
        others = self.fields() if self.typed or not self.step.field else ()
        return chain(self.forms() if self.field else (), others, self.operators(), self.unfielded())

    def offer(self, kind: Kind, options: Iterable[tuple[str, str, str]]) -> Iterator[Candidate]:
        """Those of the (text, label, detail) options that go on from what is typed."""
        typed = self.typed.casefold()
        for text, label, detail in options:
            if text.casefold().startswith(typed):
                yield Candidate(text, self.start, label, detail, kind)

    def in_stage(self) -> Iterator[Candidate]:
        step, stage = self.step, self.step.stage
        assert stage is not None
        if "STAGE" in step.expected:
            forms = ((f"{name} ", form.signature, form.summary) for name, form in STAGES.items())
            yield from self.offer("operator", forms)
        elif argument := last_argument(self.reading, self.params):
            if argument.place == 0:
                yield from self.columns(argument.function.name)
            elif argument.name == "width":
                yield from self.offer("value", ((each, each, "") for each in _INTERVALS))
        elif "AS" in step.expected:
            words = ("as ", "by ")[: 1 if stage.is_key else 2] if stage.name == "stats" else ()
            yield from self.offer("operator", ((word, word.strip(), "") for word in words))
        elif "FUNCTION" in step.expected and stage.name == "stats" and not stage.is_key:
            yield from self.offer("function", [("count", "count", "How many rows")])
            yield from self.functions(AGGREGATES.values())
        elif "FUNCTION" in step.expected and stage.name != "limit":
            yield from self.columns(stage.name)
            yield from self.functions([BUCKET] if stage.is_key else [])

    def columns(self, user: str) -> Iterator[Candidate]:
        """Those that the stage or function `user` takes."""
        fields = self.schema.queryable if self.schema else {}
        fitting = [name for name, f in fields.items() if f.stored and f.kind in need_of(user).kinds]
        for name in matching(self.typed, sorted(fitting, key=lambda name: name.startswith("_"))):
            if name.isprintable():
                yield Candidate(spelled(name), self.start, name, fields[name].label, "field")

    def unfielded(self) -> Iterator[Candidate]:
        """The rarer ways to start a clause, once they are begun."""
        if len(self.typed) > 1 and not self.step.field:
            yield from self.functions(
                f for f in FUNCTIONS.values() if f.field_kind == FieldType.TEXT
            )
            yield from self.offer("field", [(f"{EXISTS}:", EXISTS, "the field has a value")])

    def fields(self, colon: str = ":") -> Iterator[Candidate]:
        if self.schema is None:
            return
        colon = "" if self.following in (":", "：") else colon
        for name in matching(self.typed, self.schema.queryable):
            field = self.schema.queryable[name]
            if field.indexed and name.isprintable():
                yield Candidate(spelled(name) + colon, self.start, name, field.label, "field")

    def operators(self) -> Iterator[Candidate]:
        fitting = (each for each in _OPERATORS if each[0] in self.step.expected)
        return self.offer("operator", ((f"{word} ", word, detail) for _, word, detail in fitting))

    def parameters(self) -> Iterator[Candidate]:
        return self.offer(
            "parameter",
            (
                (f"${name}", f"${name}", quoted(str(value), 30)[1:-1])
                for name, value in self.params.items()
            ),
        )

    def functions(self, functions: Iterable[Function]) -> Iterator[Candidate]:
        opener = "" if self.following == "(" else "("
        options = ((each.name + opener, each.signature, each.summary) for each in functions)
        return self.offer("function", options)

    def forms(self) -> Iterator[Candidate]:
        field = self.field
        if self.schema is None and self.typed:
            yield from self.functions(each for each in FUNCTIONS.values() if each.field_kind)
        if field is None or not field.indexed:
            return
        if field.is_vector:
            forms = [('"', '"text"', "similar to this text"), ("[", "[0.1, …]", "to this vector")]
            yield from self.offer("form", forms)
            yield from self.functions([FUNCTIONS["doc"]])
            return
        yield from self.literals()
        if field.is_analysed:
            yield from self.offer("form", [('"', '"a phrase"', "these words in this order")])
        if field.kind != FieldType.TEXT or len(self.typed) > 1:
            yield from self.functions(f for f in FUNCTIONS.values() if f.field_kind == field.kind)
        if field.kind in ORDERED_KINDS:
            yield from self.offer("form", _RANGE_FORMS)
        yield from self.offer("form", [("*", "*", "has any value")])
        if field.kind == FieldType.TEXT and self.step.token.type == "VALUE":
            yield from self.offer(
                "form", _KEYWORD_FORMS if field.is_keyword else _KEYWORD_FORMS[:1]
            )

    def literals(self) -> Iterator[Candidate]:
        yield from self.keyword_values(unescape(self.typed))
        if self.field and self.field.kind == FieldType.BOOLEAN:
            yield from self.offer("value", ((word, word, "") for word in ("true", "false")))
        elif self.field:
            yield from self.dates(self.field)

    def keyword_values(self, begun: str) -> Iterator[Candidate]:
        if self.values is None or self.field is None or not self.field.is_keyword:
            return
        in_quotes = self.step.token.type == OPEN_QUOTE
        known = self.values(self.field.name, begun)
        for value, count in matching(begun, known, lambda pair: pair[0]):
            if value.isprintable():
                text = quote(value) if in_quotes else literal(value)
                text = text[:-1] if in_quotes and self.following == '"' else text
                yield Candidate(text, self.start, value, f"{count:,}" if count else "", "value")

    def dates(self, field: Field) -> Iterator[Candidate]:
        if field.kind == FieldType.DATETIME:
            now = datetime.now(UTC)
            shapes = {now.strftime(shape): detail for shape, detail in _DATE_SHAPES.items()}
            dates = {**shapes, **_RELATIVE_DATES}
            yield from self.offer("value", ((date, date, detail) for date, detail in dates.items()))

    def bounds(self) -> Iterator[Candidate]:
        if self.field and (self.field.kind in ORDERED_KINDS or self.field.is_keyword):
            yield from self.literals()
            if not self.is_bound:
                yield from self.offer("form", [("*", "*", "no bound")])

    def arguments(self, argument: Argument) -> Iterator[Candidate]:
        function = argument.function
        is_centre = argument.place == 0 and not function.name.endswith("bbox")
        if is_centre and function.field_kind in POINT_SIZES:
            names = ("wgs84", "doc") if function.field_kind == FieldType.GEO3D else ("doc",)
            yield from self.functions(FUNCTIONS[name] for name in names)
        digits = self.typed.rstrip("abcdefghijklmnopqrstuvwxyz")
        number = as_number(digits)
        if number is not None and (argument.name or "").rpartition("_")[2] in _LENGTHS:
            lengths = {digits + unit: number * size for unit, size in METRES_PER_UNIT.items()}
            yield from self.offer(
                "unit", ((text, text, f"{metres:,.10g} m") for text, metres in lengths.items())
            )
