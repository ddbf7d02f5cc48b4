"""Vector clauses, and their place in a hybrid query."""

from collections.abc import Container, Iterable, Sequence
from math import isfinite
from typing import Any

from laurus_dsl.diagnostics import Diagnostic, Edit, Fix, Span, quoted
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.context import Context, refusal, shown
from laurus_dsl.semantics.geo import document_value
from laurus_dsl.semantics.numbers import read_number
from laurus_dsl.semantics.text import bound_text
from laurus_dsl.syntax import tree

_LARGEST_COMPONENT = 1e18  # Its square still fits the engine's 32-bit floats.


def similar(
    field: Field,
    value: tree.Scalar | tree.Vector | tree.Call,
    clause: tree.Node,
    embeddable: Container[str] | None,
    context: Context,
) -> q.Similar:
    """`embeddable` names the fields that can be searched by text; None means all of them."""
    source: Any
    if isinstance(value, tree.Call):
        source = document_value(value, field, context)
    elif isinstance(value, tree.Vector):
        numbers = [read_number(context.value(item), item.span) for item in value.items]
        source = _vector(field, numbers, value.span)
    elif isinstance(source := context.value(value), (list, tuple)):
        span = value.span
        are_floats = {*map(type, source)} == {float} and isfinite(sum(source))
        numbers = list(source) if are_floats else [read_number(each, span) for each in source]
        source = _vector(field, numbers, span)
    elif not isinstance(source, str):
        message = f"Expected text or a list of numbers, not {shown(source)}"
        raise refusal("bad-parameter", value.span, message)
    elif not bound_text(source, value.span).strip():
        raise refusal("bad-vector", value.span, "There is no text to embed")
    elif embeddable is not None and field.name not in embeddable:
        raise refusal(
            "no-embedder",
            clause.span,
            f"{quoted(field.name)} has no embedder to turn text into a vector",
            f"Name the model that filled it: `--embedder {field.name}=MODEL` (needs the `embed` "
            "extra), or `embedders=` in the library.",
            'Or give a vector: `[0.1, 0.2, …]`, `$name` or `doc("id")`.',
        )
    return q.Similar(clause.start, clause.end, field, source)


def vector_fault(field: Field, numbers: Sequence[float]) -> str | None:
    """Why `numbers` cannot be searched for in `field`, if there is a reason."""
    if len(numbers) != field.options.get("dimension", len(numbers)):
        return (
            f"{quoted(field.name)} holds vectors of {field.dimension} numbers, not {len(numbers)}"
        )
    if not all(map(_LARGEST_COMPONENT.__ge__, map(abs, numbers))):
        return f"A vector's numbers must be within ±{_LARGEST_COMPONENT:.0e}"
    if field.options.get("distance") in ("Cosine", "Angular") and not any(numbers):
        return "A vector of zeros has no direction, so nothing is similar to it"
    return None


def _vector(field: Field, numbers: Sequence[float], span: Span) -> list[float]:
    if fault := vector_fault(field, numbers):
        raise refusal(
            "bad-vector", span, fault, "Use a vector from the model that filled the field."
        )
    return list(map(float, numbers))


def _only_vectors(node: q.Node, weight: float = 1.0) -> list[q.Similar] | None:
    """The weighted vector clauses that `node` consists of, or None if it has other parts."""
    if isinstance(node, q.Similar):
        return [q.Similar(node.start, node.end, node.field, node.source, weight)]
    if isinstance(node, q.Boost):
        return _only_vectors(node.node, weight * node.factor)
    if not isinstance(node, q.Bool) or node.must_not:
        return None
    found: list[q.Similar] = []
    for child in (*node.must, *node.should):
        if (vectors := _only_vectors(child, weight)) is None:
            return None
        found += vectors
    return found


def split_hybrid(root: q.Node, context: Context) -> q.TypedQuery:
    """Take the vector clauses out of the top-level list, and refuse any that stand elsewhere."""
    top = root if isinstance(root, q.Bool) else q.Bool(root.start, root.end, should=[root])
    vectors: list[q.Similar] = []

    def lexical_of(nodes: Iterable[q.Node]) -> list[q.Node]:
        rest = []
        for node in nodes:
            if (found := _only_vectors(node)) is None:
                rest.append(node)
            else:
                vectors.extend(found)
        return rest

    must = lexical_of(top.must)
    required = bool(vectors)
    lexical = q.Bool(top.start, top.end, must, lexical_of(top.should), top.must_not)
    _refuse_misplaced(lexical, context)
    for vector in vectors:
        if vector.weight == 0:
            message = "A vector clause cannot have the weight 0"
            context.diagnostics.append(Diagnostic("bad-boost", "error", vector.span, message))
    if vectors and not required:
        _warn_of_optional_filters(lexical, context)
    is_empty = not (lexical.must or lexical.should or lexical.must_not)
    return q.TypedQuery(None if is_empty else lexical, vectors, required)


def _refuse_misplaced(lexical: q.Bool, context: Context) -> None:
    positive = {leaf.span for leaf in q.leaves(lexical, positive_only=True)}
    for leaf in q.leaves(lexical):
        if not isinstance(leaf, q.Similar):
            continue
        if leaf.span in positive:
            message = "A vector clause cannot be nested among lexical clauses"
            hint = 'Move it to the top level, as in `(a OR b) AND embedding:"x"`.'
        else:
            message = "A vector clause cannot be prohibited"
            hint = "It ranks every document, so there is nothing for it to take out."
        found = Diagnostic("misplaced-vector", "error", leaf.span, message, (hint,))
        context.diagnostics.append(found)


def _warn_of_optional_filters(lexical: q.Bool, context: Context) -> None:
    for node in lexical.should:
        if not q.ranks_by_text(node) and not any(
            isinstance(leaf, (q.Unknown, q.Similar)) for leaf in q.leaves(node)
        ):
            context.warn(
                "optional-filter",
                node.span,
                "Beside a vector clause, this only ranks: other documents are found too",
                "Put `+` before it to make it a filter.",
                fix=Fix("Require it", (Edit(Span(node.start, node.start), "+"),)),
            )
