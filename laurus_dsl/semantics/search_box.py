"""`all(…)` and `typeahead(…)`: every word of a text, each in any of the fields."""

from collections.abc import Callable, Sequence

from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import text
from laurus_dsl.semantics.context import Context
from laurus_dsl.semantics.geo import wrong_count
from laurus_dsl.syntax import tree


def every_word(
    fields: Sequence[Field],
    call: tree.Call,
    clause: tree.Node,
    context: Context,
    boosted: Callable[[Field, q.Node], q.Node] = lambda _, node: node,
) -> q.Node:
    """A keyword field also matches the text as a whole. With no word, nothing matches."""
    if len(call.arguments) != 1:
        raise wrong_count(call)
    (item,) = call.arguments
    typed = text.bound_text(context.value(item), item.span)
    start, end = clause.start, clause.end
    last = text.prefix if call.name.lower() == "typeahead" else text.word
    words = text.words_in(typed) if any(field.is_analysed for field in fields) else []
    readers = {**dict.fromkeys(words, text.word), **dict.fromkeys(words[-1:], last)}
    if words and words[-1] in words[:-1]:
        readers[words[-1]] = text.word
    context.count_bound(item, clauses=len(readers) * len(fields))
    required: list[q.Node] = []
    for word, read in readers.items():
        nodes = [(field, read(field, word, start, end)) for field in fields]
        context.count_bound(item, clauses=sum(text.further_tokens(node) for _, node in nodes))
        # A word that some field does not index may be in that field, so it cannot be required.
        if all(node for field, node in nodes if field.is_analysed):
            required.append(q.any_of(start, end, [boosted(f, node) for f, node in nodes if node]))
    options = [q.Bool(start, end, required)] if len(required) > 1 else required
    for field in fields if typed and (len(words) != 1 or not required) else ():
        if field.is_keyword and (node := last(field, typed, start, end)):
            options = [*options, boosted(field, node)]
    if not options:
        context.warn_empty(item)
    return q.any_of(start, end, options)
