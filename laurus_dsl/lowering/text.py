"""Lowering clauses on text."""

import fnmatch
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from laurus_dsl.lowering.leaves import Target
from laurus_dsl.lowering.spelling import is_bare, quote_prose, unquotable
from laurus_dsl.lowering.tree import (
    EVERYTHING,
    NOTHING,
    Bool,
    Expansion,
    Node,
    Separate,
    Spelled,
    Token,
    Tokens,
)
from laurus_dsl.lowering.workarounds import Workaround
from laurus_dsl.schema.analysis import KEYWORD
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q

# In a fuzzy term, each copy of this letter, which real text never holds, costs one edit. So it
# stands for a character that the engine cannot be sent.
FILLER = "\N{CYRILLIC LETTER MULTIOCULAR O}"
_MOST_EDITS = 255
_LONGEST_PATTERN = 200
# Past this distance a word matches much of the vocabulary, which the engine scores very slowly.
_MOST_EDITS_TO_SEND = 2

_TokenTest = Callable[[str], object]


def lower_term(leaf: q.Term, target: Target) -> Node:
    field, token = leaf.field, leaf.token
    if field.addressable and is_bare(token):
        return Token(field.name, token)
    return _sequence(leaf, (token,), 0, target)


def lower_phrase(leaf: q.Phrase, target: Target) -> Node:
    return _sequence(leaf, leaf.tokens, leaf.slop, target)


def _sequence(leaf: q.Leaf, tokens: Sequence[str], slop: int, target: Target) -> Node:
    field, text = leaf.field, " ".join(tokens)
    if field.addressable and text and not unquotable(target.schema.vector_fields).search(text):
        return Tokens(field.name, tokens, slop)
    if not text:
        return target.checked(leaf, Workaround.NO_ESCAPES, NOTHING, EVERYTHING, lambda v: v == "")
    globs = [(token,) for token in tokens]
    tests: list[_TokenTest] = [token.__eq__ for token in tokens]
    wide = _all_of([_cover(field, token, target) for token in tokens])
    rough = _all_of([_wildcard(field, glob) for glob in globs])
    return target.checked(leaf, Workaround.NO_ESCAPES, rough, wide, _holds(field, tests, slop))


def lower_unanalysed(leaf: q.Unanalysed, target: Target) -> Node:
    if not leaf.field.addressable:
        target.doubt(leaf)
        return NOTHING
    if leaf.slop is None and is_bare(leaf.text):
        return Spelled(leaf.field.name, leaf.text)
    phrase = quote_prose(leaf.text, target.schema.vector_fields)
    return Spelled(leaf.field.name, f"{phrase}~{leaf.slop}" if leaf.slop else phrase)


def lower_fuzzy(leaf: q.Fuzzy, target: Target, negated: bool) -> Node:
    field, token, distance = leaf.field, leaf.token, leaf.distance
    written = _fill(token, FILLER, keep="-")
    edits = distance + written.count(FILLER)
    sent = Spelled(field.name, f"{written}~{min(edits, _MOST_EDITS)}")
    trusted = field.addressable and not target.schema.newer_engine and edits <= _MOST_EDITS
    too_loose = distance > _MOST_EDITS_TO_SEND and target.can_check(leaf)
    if trusted and written == token and not too_loose:
        if not negated:
            return sent
        target.deferred = True
        step = "search for the fuzzy word by itself, then take its hits out"
        return Separate(sent, leaf.span, Workaround.IGNORED_EXCLUSION, step, sent)

    def is_near(other: str) -> bool:
        return edit_distance(token, other, score_cutoff=distance) <= distance

    from rapidfuzz.distance.OSA import distance as edit_distance

    wide = sent if trusted and not too_loose else EVERYTHING
    reason = Workaround.EXPANSION_CAP if written == token else Workaround.NO_ESCAPES
    return target.checked(leaf, reason, sent, wide, _holds(field, [is_near]))


def lower_pattern(leaf: q.Pattern, target: Target) -> Node:
    field, globs = leaf.field, leaf.globs
    tests = [glob_test(glob) for glob in globs]
    rough = _all_of([_wildcard(field, glob) for glob in globs])
    literals = [glob[0] for glob in globs if len(glob) == 1 and is_bare(glob[0])]
    wide = _all_of([Token(field.name, token) for token in literals if field.addressable])
    clue = max((part for glob in globs for part in glob[::2]), key=len)
    accepts = _holds(field, tests, clue=clue)
    scan = target.checked(leaf, Workaround.EXPANSION_CAP, rough, wide, accepts)
    # The engine's wildcards pass over a keyword that holds a line break.
    if len(globs) > 1 or field.is_keyword or not (field.addressable and target.can_check(leaf)):
        return scan
    if (
        not all(map(is_bare, filter(None, globs[0][::2])))
        or len("".join(globs[0])) > _LONGEST_PATTERN
    ):
        return scan
    step = (
        "find every word that it matches and search for those, or check each hit if they are many"
    )
    return Expansion(rough, leaf.span, Workaround.EXPANSION_CAP, step, leaf, tests[0], scan)


def lower_has_text(leaf: q.Exists, target: Target) -> Node:
    if leaf.field.name == "_id":
        return EVERYTHING
    # Whatever the analyzer, a stored value shows that there is one.
    plain = replace(leaf.field, analyzer=KEYWORD)
    rough = Spelled(plain.name, "*")
    stored = q.Exists(leaf.start, leaf.end, plain)
    return target.checked(stored, Workaround.EXPANSION_CAP, rough, EVERYTHING, bool)


def _all_of(nodes: Sequence[Node]) -> Node:
    return EVERYTHING if not nodes else nodes[0] if len(nodes) == 1 else Bool(must=nodes)


def _fill(literal: str, stand_in: str, keep: str = "") -> str:
    """`literal` with `stand_in` for each character that the engine's bare words cannot hold."""
    return "".join(char if is_bare(char) or char in keep else stand_in for char in literal)


def _wildcard(field: Field, glob: q.Glob) -> Node:
    """The nearest wildcard of the engine's own: capped, and looser about punctuation."""
    text = "".join(part if place % 2 else _fill(part, "?") for place, part in enumerate(glob))
    if len(text) > 2 * _LONGEST_PATTERN:
        text = text[: 2 * _LONGEST_PATTERN] + "*"
    return Spelled(field.name, text)


def _cover(field: Field, token: str, target: Target) -> Node:
    """An uncapped clause for `token`, whatever characters it holds, and for a few more."""
    if not field.addressable or target.schema.newer_engine or len(token) > _LONGEST_PATTERN:
        return EVERYTHING
    text = _fill(token, FILLER, keep="-")
    return Spelled(field.name, f"{text}~{text.count(FILLER)}")


def glob_test(glob: q.Glob) -> _TokenTest:
    if len(glob) == 1:
        return glob[0].__eq__
    if glob[0] == glob[-1] == "" and glob[1::2] == ("*", "*"):
        return lambda token: glob[2] in token
    # fnmatch writes the regex so that many stars cannot make it backtrack without end.
    parts = (p if place % 2 else re.sub(r"[*?[]", r"[\g<0>]", p) for place, p in enumerate(glob))
    pattern = "".join(parts)
    return lambda token: fnmatch.fnmatchcase(token, pattern)


def _holds(
    field: Field, tests: Sequence[_TokenTest], slop: int = 0, clue: str = ""
) -> Callable[[object], bool]:
    """A test for text that has tokens passing `tests` in order. Every such text holds `clue`."""
    analyzer = field.analyzer
    first, *rest = tests

    def continues(tokens: list[str], place: int) -> bool:
        for test in rest:
            window = range(place + 1, min(place + slop + 2, len(tokens)))
            place = next((later for later in window if test(tokens[later])), -1)
            if place < 0:
                return False
        return True

    def holds(value: object) -> bool:
        text = str(value)
        if text.isascii() and clue not in (text.lower() if analyzer.lowercase else text):
            return False
        tokens = analyzer.tokens(text)
        if not rest:
            return any(map(first, tokens))
        return any(first(token) and continues(tokens, place) for place, token in enumerate(tokens))

    return holds
