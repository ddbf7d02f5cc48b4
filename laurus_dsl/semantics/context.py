"""What the parts of the checker share while they read one query."""

from collections.abc import Callable, Mapping
from typing import Any

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, closest, quoted, replacement
from laurus_dsl.nesting import content_size
from laurus_dsl.syntax import tree
from laurus_dsl.syntax.limits import MAX_BOUND_CLAUSES, MAX_BOUND_SIZE


class Refusal(Exception):
    """A clause cannot be read. With no diagnostics, there is nothing more to report."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = diagnostics


def refusal(rule: str, span: Span, message: str, *hints: str, fix: Fix | None = None) -> Refusal:
    return Refusal(Diagnostic(rule, "error", span, message, hints, fix))


def read_all[T](*readers: Callable[[], T]) -> list[T]:
    """Run every reader, so that the faults of all a clause's arguments are reported together."""
    values: list[T] = []
    refusals: list[Refusal] = []
    for reader in readers:
        try:
            values.append(reader())
        except Refusal as refused:
            refusals.append(refused)
    if refusals:
        raise Refusal(*(found for refused in refusals for found in refused.diagnostics))
    return values


class Context:
    """The parameters of one query, and the problems found in it so far."""

    __slots__ = (
        "areas",
        "bound_clauses",
        "bound_size",
        "diagnostics",
        "is_past_limit",
        "now",
        "params",
        "text",
    )

    def __init__(self, text: str, params: Mapping[str, Any] | None) -> None:
        self.text = text
        #: None accepts any parameter without a value, as the linter does.
        self.params = params
        self.diagnostics: list[Diagnostic] = []
        self.now: int | None = None
        #: The areas read so far, by their text, since one may be big and named many times.
        self.areas: dict[str, Any] = {}
        self.bound_clauses = self.bound_size = 0
        self.is_past_limit = False

    def typed(self, node: tree.Node) -> str:
        return self.text[node.start : node.end]

    def warn(
        self, rule: str, span: Span, message: str, *hints: str, fix: Fix | None = None
    ) -> None:
        self.diagnostics.append(Diagnostic(rule, "warning", span, message, hints, fix))

    def warn_empty(self, value: tree.Node) -> None:
        typed = quoted(self.typed(value))
        message = f"{typed} holds nothing to search for, so it matches no document"
        self.warn("empty-parameter", value.span, message)

    def bound(self, param: tree.Param, *, on_text: bool = False) -> Any:
        """A parameter's value, with NumPy's types turned into Python's."""
        if not on_text and param.text[-1] == "*":
            message = f"{quoted(param.text)} is a prefix, which only a clause on text can be"
            raise refusal("bad-parameter", param.span, message, "Remove the `*`.")
        if self.params is None:
            raise Refusal
        value = self.params.get(param.name)
        if value is None and param.text[0] != "$":
            raise refusal("unbound-parameter", param.span, f"{quoted(param.text)} is None")
        if value is None:
            meant = None if param.name in self.params else closest(param.name, self.params)
            raise refusal(
                "unbound-parameter",
                param.span,
                f"The parameter {quoted(param.text)} has no value",
                f"Did you mean {quoted('$' + meant)}?" if meant else "Pass one beside the query.",
                "To search for the text itself, write `\\$`.",
                fix=replacement(param.span, "$" + meant) if meant else None,
            )
        if self.is_past_limit:
            raise Refusal
        if type(value) is int or type(value) is float:
            return value
        size = len(value) if type(value) is str else content_size(value, MAX_BOUND_SIZE)
        self.count_bound(param, 0, size)
        if not hasattr(value, "tolist"):
            return value
        from laurus_dsl.schema.values import plain

        return plain(value)

    def count_bound(self, item: tree.Node, clauses: int, size: int = 0) -> None:
        """Refuse a parameter before it adds more than the limits allow, and every later one."""
        if type(item) is not tree.Param:
            return
        self.bound_clauses += clauses
        self.bound_size += size
        if self.bound_clauses > MAX_BOUND_CLAUSES:
            limit = f"{MAX_BOUND_CLAUSES:,} clauses"
        elif self.bound_size > MAX_BOUND_SIZE:
            limit = f"{MAX_BOUND_SIZE:,} characters and items"
        else:
            return
        self.is_past_limit = True
        message = f"The query's parameters add more than the limit of {limit}"
        hint = "Each use of a parameter counts, on each field that it searches."
        # Not in the refusal, which is dropped if another default field takes the clause.
        self.diagnostics.append(Diagnostic("limit-exceeded", "error", item.span, message, (hint,)))
        raise Refusal

    def take_counts(self, other: Context) -> None:
        self.bound_clauses, self.bound_size = other.bound_clauses, other.bound_size
        self.is_past_limit = other.is_past_limit

    def amount(self, token: tree.Token) -> Any:
        """What follows a `^` or a `~`: its text, or the value of a parameter."""
        text = token.text[1:]
        if text.startswith(("$", "{")):
            return self.bound(tree.Param(token.start + 1, token.end, "PARAM", text))
        return text

    def value(self, item: tree.Item) -> Any:
        """The text of a word or a quoted string, or the value of a parameter."""
        if type(item) is tree.Word:
            return tree.unescape(item.text)
        if isinstance(item, tree.Param):
            return self.bound(item)
        if isinstance(item, tree.Call):
            message = f"{quoted(item.name + '(…)')} cannot stand here"
            raise refusal("bad-arguments", item.span, message)
        return item.content


def shown(value: object) -> str:
    """A typed or bound value, for a message."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "This number"
    return quoted(value if isinstance(value, str) else repr(value))
