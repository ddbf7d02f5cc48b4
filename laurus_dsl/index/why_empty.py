"""Naming the clause that leaves a query without hits."""

from collections import Counter
from collections.abc import Iterator
from copy import replace
from itertools import islice
from typing import Any

from laurus_dsl.diagnostics import Diagnostic, Fix, Span, closest, counted, quoted, replacement
from laurus_dsl.execute.run import Run
from laurus_dsl.geodesy import ecef_to_wgs84, wgs84_to_ecef
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.syntax.quoting import literal

_SAMPLE = 200
_MOST_VALUES = 8


def why_empty(run: Run[Any], uncommitted: int) -> Diagnostic | None:
    if next(run.start(), None) is not None:
        return None
    query, whole = run.compiled.query, Span(0, len(run.compiled.text))
    if not _has_hits(run, q.Everything(*whole)):
        found = _finding(whole, "The index has no committed documents")
    elif query.lexical is not None and not _has_hits(run, query.lexical):
        found = _blame(run, query.lexical)
    elif not query.vectors:
        return None  # Another thread or client has committed a match since the first look.
    else:
        field = quoted(query.vectors[0].field.name)
        found = _finding(query.vectors[0].span, f"No matching document has a vector in {field}")
    if not uncommitted:
        return found
    hints = (*found.hints, "There are uncommitted writes, which searches see after a commit.")
    return _finding(found.span, found.message, *hints, fix=found.fix)


def _finding(span: Span, message: str, *hints: str, fix: Fix | None = None) -> Diagnostic:
    return Diagnostic("no-hits", "warning", span, message, hints, fix)


def _has_hits(run: Run[Any], node: q.Node) -> bool:
    return next(run.rows(node, first_page=1), None) is not None


def _documents(run: Run[Any], node: q.Node) -> str:
    return counted(run.count(node), "document")


def _blame(run: Run[Any], node: q.Node) -> Diagnostic:
    """`node` has no hits."""
    while isinstance(node, q.Boost):
        node = node.node
    typed = quoted(run.compiled.text[node.start : node.end])
    # An unfielded word is a list too, whose clauses all have its span.
    if not isinstance(node, q.Bool) or all(leaf.span == node.span for leaf in q.leaves(node)):
        return _no_match(run, node, f"No document matches {typed}")
    positive = node.must or ([q.any_of(node.start, node.end, node.should)] if node.should else [])
    clauses = [(clause, False) for clause in positive] + [(each, True) for each in node.must_not]

    def first(number: int) -> q.Node:
        chosen = clauses[:number]
        must = [clause for clause, negated in chosen if not negated]
        must_not = [clause for clause, negated in chosen if negated]
        return q.Bool(node.start, node.end, must or [q.Everything(0, 0)], (), must_not)

    low, high = 0, len(clauses)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _has_hits(run, first(middle)) else (low, middle)
    culprit, negated = clauses[low]
    typed = quoted(run.compiled.text[culprit.start : culprit.end])
    if negated:
        message = f"{typed} takes out all that the rest matches ({_documents(run, first(low))})"
    elif not node.must and len(node.should) > 1:
        message = f"None of the alternatives in {typed} matches any document"
    elif low == 0 or not _has_hits(run, culprit):
        return _blame(run, culprit)
    else:
        message = (
            f"{typed} matches {_documents(run, culprit)}, but none of the "
            f"{_documents(run, first(low))} that the required clauses before it match"
        )
    return _finding(culprit.span, message)


def _near_misses(run: Run[Any], term: q.Term) -> Iterator[str]:
    """Tokens in the index that `term` may have meant."""
    field, token = term.field, term.token
    for cased in dict.fromkeys((token.upper(), token.lower(), token.title())):
        differs = cased != token and not field.analyzer.lowercase
        if differs and _has_hits(run, q.Term(term.start, term.end, field, cased)):
            yield cased
    fuzzy = q.Fuzzy(term.start, term.end, field, token, 1 + (len(token) > 5))
    if len(token) > 3 and (token.isalnum() or field.is_keyword):
        for row in islice(run.rows(fuzzy, first_page=20), 20):
            yield from field.analyzer.tokens(row.document.get(field.name, ""))


def _turned_round(leaf: q.Node) -> tuple[q.Node, str] | None:
    """The clause with its parts the other way round, and the hint for when only that matches."""
    swapped = "Some do with latitude and longitude swapped. Latitude comes first."
    match leaf:
        case q.Phrase(slop=slop) if slop:
            turned = replace(leaf, tokens=leaf.tokens[::-1], words=leaf.words[::-1])
            return turned, "The words are found in the reverse order, and slop never reorders them."
        case q.Within(centre=(lat, lon)) if abs(lon) <= 90:
            return replace(leaf, centre=(lon, lat)), swapped
        case q.Box(low=(south, west), high=(north, east)) if -90 <= west <= east <= 90:
            return replace(leaf, low=(west, south), high=(east, north)), swapped
        case q.Within(centre=(x, y, z)):
            lat, lon, altitude = ecef_to_wgs84(x, y, z)
            if abs(lon) <= 90:
                return replace(leaf, centre=wgs84_to_ecef(lon, lat, altitude)), swapped
    return None


def _no_match(run: Run[Any], node: q.Node, message: str) -> Diagnostic:
    for leaf in islice(q.leaves(node), 3):
        if (other := _turned_round(leaf)) and _has_hits(run, other[0]):
            return _finding(node.span, message, other[1])
    terms = [leaf for leaf in q.leaves(node) if isinstance(leaf, q.Term)]
    for term in terms[:3]:
        meant = closest(term.token, _near_misses(run, term))
        if meant is None:
            continue
        hints = [f"Did you mean {quoted(meant)}?"]
        if term.field.is_keyword:
            hints.append(f"{quoted(term.field.name)} matches whole values, letter case included.")
        word = Span(term.end - len(term.token), term.end)
        is_as_typed = run.compiled.text[slice(*word)].lower() == term.token.lower()
        fix = replacement(word, literal(meant)) if is_as_typed else None
        return _finding(node.span, message, *hints, fix=fix)
    keywords = (term.field for term in terms if term.field.is_keyword and term.field.stored)
    if (field := next(keywords, None)) and (values := _some_values(run, field, node.span)):
        return _finding(node.span, message, f"Values of {quoted(field.name)} include {values}.")
    return _finding(node.span, message)


def _some_values(run: Run[Any], field: Field, span: Span) -> str:
    """The commonest in a sample of documents, which costs the same on an index of any size."""
    rows = islice(run.rows(q.Everything(*span), first_page=_SAMPLE), _SAMPLE)
    stored = (row.id if field.name == "_id" else row.document.get(field.name) for row in rows)
    counts = Counter(
        value for each in stored for value in (each if isinstance(each, list) else [each]) if value
    )
    return ", ".join(quoted(value, 40) for value, _ in counts.most_common(_MOST_VALUES))
