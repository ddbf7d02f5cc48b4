"""Whether a clause matches a stored value, and where: for filtering and for highlighting."""

import fnmatch
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from math import inf
from operator import le, lt
from typing import Any

from laurus_dsl.geodesy import distance_between
from laurus_dsl.schema.dates import calendar_span
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.languages import has_forms, stems_of
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.types import FieldType
from laurus_dsl.semantics import query as q

type TokenTest = Callable[[str], object]

_UNICODE = {
    r"\w": r"\pL\pM\p{Nd}\p{Pc}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\pZ\t-\r\x85",
}


def why_untestable(leaf: q.Leaf, schema: Schema) -> str | None:
    """What keeps `value_test` from judging this clause, to follow the field's name."""
    if not schema.is_always_stored(leaf.field):
        return "is not stored"
    if isinstance(leaf, q.TextLeaf) and not leaf.field.analyzer.has_tokens:
        return "has an analyzer that we do not model"
    return None


def document_test(node: q.Spanned) -> Callable[[Mapping[str, Any]], object]:
    """A test of whether `node` matches a document, by its stored values."""
    if isinstance(node, q.Boost):
        return document_test(node.node)
    if isinstance(node, q.Leaf):
        name, test = node.field.name, value_test(node)
        return lambda document: (value := document.get(name)) is not None and test(value)
    if isinstance(node, q.AtLeast):
        tests, least = list(map(document_test, node.should)), node.count
        return lambda document: sum(1 for test in tests if test(document)) >= least
    if not isinstance(node, q.Bool):
        return lambda _: isinstance(node, q.Everything)
    must, should, must_not = (
        list(map(document_test, nodes)) for nodes in (node.must, node.should, node.must_not)
    )
    return lambda document: (
        all(test(document) for test in must)
        and (must or not should or any(test(document) for test in should))
        and not any(test(document) for test in must_not)
    )


def is_testable(node: q.Node, schema: Schema) -> bool:
    if schema.is_transparent:
        return True
    leaves = (leaf for leaf in q.leaves(node) if isinstance(leaf, q.Leaf))
    return not any(why_untestable(leaf, schema) for leaf in leaves)


def value_test(leaf: q.Leaf) -> Callable[[Any], object]:
    """A test of whether `leaf` matches a stored value of its field."""
    test = _item_test(leaf)
    if leaf.field.multi_valued and not isinstance(leaf, (q.Range, q.Exists)):
        return lambda value: any(map(test, value if isinstance(value, list) else [value]))
    return test


def _item_test(leaf: q.Leaf) -> Callable[[Any], object]:
    field = leaf.field
    match leaf:
        case q.Exists():
            return lambda value: value not in ("", [], [""])
        case q.Flag():
            return lambda value: value == leaf.value
        case q.Range():
            low, high = (
                -inf if leaf.low is None else leaf.low,
                inf if leaf.high is None else leaf.high,
            )
            return lambda value: any(low <= number <= high for number in ordinals(field, value))
        case q.Within():
            centre: Any = leaf.centre
            return lambda point: distance_between(centre, point) <= leaf.radius
        case q.Box(low=(south, west), high=(north, east)) if west > east:
            return lambda at: south <= at[0] <= north and not east < at[1] < west
        case q.Box():
            return lambda at: all(map(_is_between, leaf.low, at, leaf.high, strict=True))
        case q.Term(token=""):
            return lambda value: value == ""
    assert isinstance(leaf, q.TextLeaf)
    analyzer, (tests, slop) = field.analyzer, token_tests(leaf)
    # Looking for a literal part first saves splitting most texts.
    parts = leaf.words if isinstance(leaf, q.Phrase) else ()
    if isinstance(leaf, q.Pattern):
        parts = [part for glob in leaf.globs for part in glob[::2]]
    clue = max(parts, key=len, default="") if analyzer.modelled else ""
    tokenize = analyzer.split if counts_stop_words(leaf) else analyzer.tokens

    def holds(value: Any) -> object:
        text = str(value)
        if text.isascii() and clue not in (text.lower() if analyzer.lowercase else text):
            return False
        tokens = tokenize(text)
        return matched_places(tokens, tests, slop) if tests[1:] else any(map(tests[0], tokens))

    return holds


def _is_between(low: float, number: float, high: float) -> bool:
    return low <= number <= high


def ordinals(field: Field, value: Any) -> list[float]:
    """A stored value as the numbers that ranges compare; a multi-valued field has several."""
    values = value if isinstance(value, list) else [value]
    return (
        [calendar_span(each)[0] for each in values] if field.kind == FieldType.DATETIME else values
    )


def counts_stop_words(leaf: q.TextLeaf) -> bool:
    """Whether `token_tests` is for the tokens with the stop words left among them."""
    is_phrase = isinstance(leaf, q.Phrase) and bool(leaf.words)
    return is_phrase or (isinstance(leaf, q.Pattern) and leaf.with_stop_words)


def token_tests(leaf: q.TextLeaf) -> tuple[list[TokenTest], int]:
    """The tests that tokens must pass in order, and how many others may stand in each gap."""
    match leaf:
        case q.Term():
            return [leaf.token.__eq__], 0
        case q.Forms(stem=stem):
            stems = stems_of(leaf.field.analyzer.language or "")
            return [lambda token: stems[token] == stem and has_forms(token)], 0
        case q.Phrase():
            return [token.__eq__ for token in leaf.words or leaf.tokens], leaf.slop
        case q.Pattern():
            return list(map(glob_test, leaf.globs)), 0
        case q.Fuzzy(token=token, distance=most):
            from rapidfuzz.distance.OSA import distance

            return [lambda other: distance(token, other, score_cutoff=most) <= most], 0
        case q.Regex():
            return [_regex_test(leaf.pattern)], 0
        case q.KeywordRange(low=low, high=high):
            above, below = le if leaf.low_inclusive else lt, le if leaf.high_inclusive else lt
            return [
                lambda it: (low is None or above(low, it)) and (high is None or below(it, high))
            ], 0
        case q.Unanalysed() if leaf.field.analyzer.has_tokens:
            return [token.__eq__ for token in leaf.field.analyzer.tokens(leaf.text)], leaf.slop or 0
        case q.Unanalysed():  # A guess, which is good enough to highlight by.
            return [word.__eq__ for word in re.findall(r"\w+", leaf.text.lower())], leaf.slop or 0


def _regex_test(pattern: str) -> TokenTest:
    import re2  # It matches in linear time, and its classes know only ASCII.

    def widened(found: re.Match[str]) -> str:
        if found[0][0] == "[":
            return re.sub(r"(?s)\\.", lambda inner: _UNICODE.get(inner[0], inner[0]), found[0])
        members = _UNICODE.get(found[0].lower())
        return f"[{'^' * found[0].isupper()}{members}]" if members else found[0]

    options = re2.Options()
    options.max_mem, options.log_errors = 256 << 20, False
    test: TokenTest = re2.compile(
        re.sub(r"(?s)\[(?:\\.|[^]])*]|\\.", widened, pattern), options
    ).fullmatch
    return test


def glob_test(glob: q.Glob) -> TokenTest:
    if len(glob) == 1:
        return glob[0].__eq__
    if glob[0] == glob[-1] == "" and glob[1::2] == ("*", "*"):
        return lambda token: glob[2] in token
    # fnmatch writes the regex so that many stars cannot make it backtrack without end.
    parts = (p if place % 2 else re.sub(r"[*?[]", r"[\g<0>]", p) for place, p in enumerate(glob))
    return re.compile(fnmatch.translate("".join(parts))).match


def matched_places(tokens: Sequence[str], tests: Sequence[TokenTest], slop: int) -> set[int]:
    """The places of the tokens that belong to some match.

    For `"red fox dog"~1` in "red fox fox big dog", the first pass finds that the tests can be
    reached at 0, at 1 or 2, and at 4. The second keeps what leads on to the end: 0, 2 and 4.
    """

    def has_between(places: list[int], low: int, high: int) -> bool:
        return bisect_left(places, low) < bisect_right(places, high)

    reached: list[list[int]] = []
    for test in tests:
        places = [place for place, token in enumerate(tokens) if test(token)]
        if reached:
            places = [at for at in places if has_between(reached[-1], at - slop - 1, at - 1)]
        if not places:
            return set()
        reached.append(places)
    for step in reversed(range(len(reached) - 1)):
        after = reached[step + 1]
        reached[step] = [at for at in reached[step] if has_between(after, at + 1, at + slop + 1)]
    return set().union(*reached)
