"""The stages of a pipeline, each checked against the columns before it."""

from collections.abc import Callable, Sequence
from functools import partial

from laurus_dsl.diagnostics import Diagnostic, Span, quoted, replacement
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import stages as st
from laurus_dsl.semantics.aggregates import default_name, read_aggregate, read_key
from laurus_dsl.semantics.columns import Columns, top_columns
from laurus_dsl.semantics.context import Context, Refusal, read_all, refusal
from laurus_dsl.semantics.matching import why_untestable
from laurus_dsl.semantics.numbers import read_whole
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.stages import STAGES

#: Checks the query of a `where` against a schema of the columns so far.
type CheckQuery = Callable[[tree.Query, Schema | None], tuple[q.TypedQuery, list[Diagnostic]]]

_MOST_ROWS = 2**31 - 1
_USUAL_TOP = 10
_TAKES_EXTRA = ("top", "collapse", "sort")


def read_pipeline(
    stages: Sequence[tree.Stage],
    query: q.TypedQuery,
    schema: Schema | None,
    context: Context,
    check: CheckQuery,
) -> st.Pipeline:
    """Problems go to `context`."""
    reader = _StageReader(query, schema, context, check)
    for stage in stages:
        try:
            reader.read(stage)
        except Refusal as refused:
            context.diagnostics += refused.diagnostics
            if stage.name in ("stats", "top", "fields"):
                reader.columns.known = None  # Later stages are not blamed for this one's fault.
    columns = reader.columns
    measures = frozenset(columns.used & {st.SCORE.name, st.DISTANCE.name})
    return st.Pipeline(reader.stages, reader.output, reader.highlights, measures, reader.is_table)


class _StageReader:
    def __init__(
        self, query: q.TypedQuery, schema: Schema | None, context: Context, check: CheckQuery
    ) -> None:
        self.query, self.context, self.check = query, context, check
        self.leaves = list(q.leaves(query.lexical, positive_only=True)) if query.lexical else []
        has_distance = any(
            isinstance(each, q.Within | q.Nearest | q.Unknown) for each in self.leaves
        )
        self.columns = Columns(schema, has_distance, context)
        self.stages: list[st.Stage] = []
        self.output: list[Field] | None = None
        self.highlights: list[Field] = []
        self.is_table = False
        self.is_endless = bool(query.vectors)

    def read(self, stage: tree.Stage) -> None:
        self.check_form(stage)
        if self.is_endless and stage.name in ("stats", "top", "sort"):
            self.is_endless = False
            message = f"A vector clause ranks every document, so `{stage.name}` needs a limit first"
            fix = replacement(Span(stage.start, stage.start), "| limit 100 ")
            raise refusal("needs-limit", stage.keyword.span, message, fix=fix)
        getattr(self, f"read_{stage.name}")(stage)

    def check_form(self, stage: tree.Stage) -> None:
        """The grammar gives all stages one shape, of which each uses a part."""
        name, terms = stage.name, [*stage.terms, *stage.keys]
        if not terms and name not in ("highlight", "where"):
            raise _misshapen(stage, stage.keyword.span, f"`{name}` needs something after it")
        extras: list[tree.Node | None] = [] if name == "stats" else [*stage.keys]
        extras += stage.terms[1:] if name in ("limit", "collapse") else ()
        for term in terms:
            extras.append(None if name in ("sort", "fields") else term.sign)
            extras.append(None if name == "stats" else term.alias)
            fits = name == "sort" or (name in _TAKES_EXTRA and term is terms[-1])
            extras.append(None if fits else term.extra)
        if extra := next(filter(None, extras), None):
            typed = quoted(self.context.typed(extra))
            raise _misshapen(stage, extra.span, f"{typed} does not fit in `{name}`")

    def read_stats(self, stage: tree.Stage) -> None:
        self.is_table = True
        given = self.columns, self.context
        parts = read_all(
            *(partial(read_key, term, *given) for term in stage.keys),
            *(partial(read_aggregate, term, *given) for term in stage.terms),
        )
        keys = [part for part in parts if isinstance(part, st.GroupKey)]
        aggregates = [part for part in parts if isinstance(part, st.Aggregate)]
        outputs = [key.output for key in keys] + [each.output for each in aggregates]
        names = set()
        for term, output in zip([*stage.keys, *stage.terms], outputs, strict=True):
            if output.name in names:
                message = f"Two columns are named {quoted(output.name)}"
                raise refusal("bad-stage", term.span, message, "Name one with `as`.")
            names.add(output.name)
        self.stages.append(st.Stats(aggregates, keys))
        self.reshape(outputs)

    def read_top(self, stage: tree.Stage) -> None:
        self.is_table = True
        found = read_all(*(partial(self.columns.find, t.value, "top") for t in stage.terms))
        fields = list({field.name: field for field in found}.values())
        self.stages.append(st.Top(fields, self.number(stage, stage.terms[-1].extra, _USUAL_TOP)))
        self.reshape(top_columns(fields))

    def read_where(self, stage: tree.Stage) -> None:
        assert stage.query is not None
        schema = self.columns.as_schema()
        typed, found = self.check(stage.query, schema)
        self.context.diagnostics += found
        leaves = [*typed.vectors, *(q.leaves(typed.lexical) if typed.lexical else ())]
        for leaf in (each for each in leaves if isinstance(each, q.Leaf)):
            is_relative = isinstance(leaf, q.Within) and isinstance(leaf.centre, q.DocumentValue)
            reason = "it needs a search" if isinstance(leaf, q.Similar | q.Nearest) else None
            if schema and (cause := why_untestable(leaf, schema)):
                reason = f"{quoted(leaf.field.name)} {cause}"
            if reason or is_relative:
                message = f"`where` cannot test this clause: {reason or 'it needs a search'}"
                raise refusal("bad-stage", leaf.span, message, "Put it before the first `|`.")
            self.columns.used.add(leaf.field.name)
        if typed.lexical:
            self.stages.append(st.Where(typed.lexical))

    def read_sort(self, stage: tree.Stage) -> None:
        self.stages.append(st.Sort(read_all(*(partial(self.key, stage, t) for t in stage.terms))))

    def key(self, stage: tree.Stage, term: tree.Term) -> st.SortKey:
        name, direction = self.column_name(term.value), "desc" if term.is_negated else "asc"
        if term.extra:
            direction = self.columns.name_of(term.extra).lower()
            if direction not in ("asc", "desc") or term.sign:
                raise _misshapen(stage, term.extra.span, "A comma goes between the keys of `sort`")
        elif name.lower().endswith((":asc", ":desc")) and name not in (self.columns.known or ()):
            name, _, direction = name.rpartition(":")
        field = self.columns.find(term.value, "sort", name)
        return st.SortKey(field, direction.lower() == "desc")

    def read_limit(self, stage: tree.Stage) -> None:
        self.is_endless = False
        self.stages.append(st.Limit(self.number(stage, stage.terms[0].value, 0)))

    def read_fields(self, stage: tree.Stage) -> None:
        terms, columns = stage.terms, self.columns
        if odd := next((t for t in terms if t.is_negated != terms[0].is_negated), None):
            raise _misshapen(stage, odd.span, "`fields` either keeps columns or drops them")
        used = columns.used.copy()
        found = read_all(
            *(partial(columns.find, t.value, "fields", self.column_name(t.value)) for t in terms)
        )
        named = {field.name: field for field in found}
        if terms[0].is_negated:
            columns.used = used
            known = (columns.known or {}).values()
            found = [field for field in known if field.name not in named and field.stored]
        self.reshape(list({field.name: field for field in found}.values()))

    def read_collapse(self, stage: tree.Stage) -> None:
        (term,) = stage.terms
        field = self.columns.find(term.value, "collapse")
        if field.multi_valued:
            message = f"`collapse` takes one value a row, and {quoted(field.name)} is a list"
            raise refusal("wrong-column", term.value.span, message)
        self.stages.append(st.Collapse(field, self.number(stage, term.extra, 1)))

    def read_highlight(self, stage: tree.Stage) -> None:
        if self.is_table:
            message = "`highlight` needs documents, and these rows are groups"
            raise refusal("bad-stage", stage.keyword.span, message, fix=replacement(stage.span, ""))
        find = self.columns.find
        named = read_all(*(partial(find, term.value, "highlight") for term in stage.terms))
        searched = {
            each.field.name: each.field for each in self.leaves if isinstance(each, q.TextLeaf)
        }
        self.highlights += named or [field for field in searched.values() if field.stored]

    def reshape(self, fields: list[Field]) -> None:
        self.output = fields
        self.columns.become(fields)

    def column_name(self, item: tree.Item) -> str:
        """After `stats avg(price)`, that call names its column too."""
        if isinstance(item, tree.Call):
            return default_name(item, self.context)
        return self.columns.name_of(item)

    def number(self, stage: tree.Stage, item: tree.Item | None, usual: int) -> int:
        if item is None:
            return usual
        if item is not stage.terms[0].value and self.context.typed(item) in (
            self.columns.known or ()
        ):
            raise _misshapen(stage, item.span, "Expected a number of rows, not another field")
        return read_whole(self.context.value(item), item.span, "A number of rows", 0, _MOST_ROWS)


def _misshapen(stage: tree.Stage, span: Span, message: str) -> Refusal:
    form = STAGES[stage.name]
    return refusal("bad-stage", span, message, f"Write `{form.signature}`, as in `{form.example}`.")
