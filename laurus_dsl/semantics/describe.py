"""A typed query in plain words."""

from math import inf, nextafter
from typing import assert_never

from laurus_dsl.diagnostics import counted, quoted
from laurus_dsl.geodesy import ecef_to_wgs84
from laurus_dsl.schema.dates import SECOND, format_instant
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q


def describe(node: q.Node) -> str:
    """What one node asks for; a list's own clauses are left to the caller."""
    match node:
        case q.Bool():
            return "all of" if node.must else "any of" if node.should else "every document"
        case q.AtLeast():
            return f"at least {node.count} of"
        case q.Boost():
            return f"{describe(node.node)}, counting {node.factor:g} times"
        case q.Everything():
            return "every document"
        case q.Nothing():
            return "no document"
        case q.Unknown():
            return "not known"
    return f"{node.field.name} {_condition(node)}"


def _condition(
    leaf: q.TextLeaf | q.GeoLeaf | q.Range | q.Flag | q.Exists | q.Similar,
) -> str:
    match leaf:
        case q.Term():
            return f"{'is' if leaf.field.is_keyword else 'has the word'} {quoted(leaf.token)}"
        case q.Forms():
            return f"has a form of the word {quoted(leaf.token)}"
        case q.Phrase():
            gaps = f", with up to {leaf.slop} more in each gap" if leaf.slop else ""
            return f"has the words {quoted(' '.join(leaf.words or leaf.tokens))} in a row{gaps}"
        case q.Unanalysed():
            form = "the word" if leaf.slop is None else "the phrase"
            return f"has {form} {quoted(leaf.text)}, as the engine analyses it"
        case q.Fuzzy():
            edits = counted(leaf.distance, "edit")
            subject = "is" if leaf.field.is_keyword else "has a word"
            return f"{subject} within {edits} of {quoted(leaf.token)}"
        case q.Pattern():
            pattern = quoted(" ".join("".join(glob) for glob in leaf.globs))
            return f"{'is' if leaf.field.is_keyword else 'has words'} like {pattern}"
        case q.Regex():
            subject = "matches" if leaf.field.is_keyword else "has a word that matches"
            return f"{subject} the regular expression {quoted(leaf.pattern.partition(')')[2])}"
        case q.KeywordRange():
            low = ("at or after" if leaf.low_inclusive else "after", leaf.low)
            high = ("at or before" if leaf.high_inclusive else "before", leaf.high)
            sides = (f"{side} {quoted(bound)}" for side, bound in (low, high) if bound is not None)
            return "sorts " + " and ".join(sides)
        case q.Range():
            return "is " + _range(leaf)
        case q.Flag():
            return "is true" if leaf.value else "is false"
        case q.Exists():
            return "has a value"
        case q.Within():
            return f"is within {length(leaf.radius)} of {_place(leaf.centre)}"
        case q.Nearest():
            return f"is among the {leaf.count} nearest to {_place(leaf.centre)}"
        case q.Box():
            return f"is in the box from {_numbers(leaf.low)} to {_numbers(leaf.high)}"
        case q.Similar():
            weight = "" if leaf.weight == 1 else f", with weight {leaf.weight:g}"
            if isinstance(leaf.source, q.DocumentValue):
                return f"is similar to {_place(leaf.source)}{weight}"
            is_text = isinstance(leaf.source, str)
            return f"is similar to {quoted(str(leaf.source)) if is_text else 'a vector'}{weight}"
    assert_never(leaf)


def length(metres: float) -> str:
    return f"{metres / 1000:,.6g} km" if metres >= 1000 else f"{metres:.6g} m"


def _numbers(point: q.Point) -> str:
    return f"({', '.join(f'{number:.10g}' for number in point)})"


def _place(centre: q.Point | q.DocumentValue) -> str:
    if isinstance(centre, q.DocumentValue):
        return f"that of the document {quoted(centre.id)}"
    if len(centre) == 2:
        return f"latitude {centre[0]:g}, longitude {centre[1]:g}"
    lat, lon, altitude = ecef_to_wgs84(*centre)
    return f"latitude {lat:g}, longitude {lon:g}, altitude {round(altitude):,} m"


def _range(leaf: q.Range) -> str:
    if leaf.low is not None and leaf.low == leaf.high:
        return (
            format_instant(int(leaf.low))
            if leaf.field.kind == FieldType.DATETIME
            else str(leaf.low)
        )
    sides = ((leaf.low, True), (leaf.high, False))
    return " and ".join(_bound(leaf, value, low) for value, low in sides if value is not None)


def _bound(leaf: q.Range, value: float, is_low: bool) -> str:
    """Bounds are stored inclusive; one that reads better as exclusive is shown so."""
    if leaf.field.kind == FieldType.DATETIME:
        outside = int(value) + (-1 if is_low else 1)
        if outside % SECOND == 0:
            return f"{'after' if is_low else 'before'} {format_instant(outside)}"
        return f"{'at or after' if is_low else 'at or before'} {format_instant(int(value))}"
    beyond = nextafter(value, -inf if is_low else inf)
    if leaf.field.kind == FieldType.FLOAT and len(repr(beyond)) < len(repr(value)) - 2:
        return f"{'above' if is_low else 'below'} {beyond}"
    return f"{'at least' if is_low else 'at most'} {value}"
