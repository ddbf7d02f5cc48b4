"""Lowering clauses on text."""

from collections.abc import Sequence
from copy import replace

from laurus_dsl.engines.laurus.companions import STEMS
from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.leaves import Target
from laurus_dsl.engines.laurus.lowering.spelling import is_bare, quote_prose, unquotable
from laurus_dsl.engines.laurus.lowering.tree import (
    Spelled,
    Token,
    Tokens,
)
from laurus_dsl.engines.laurus.stored_schema import is_newer
from laurus_dsl.plan.tree import (
    EVERYTHING,
    NOTHING,
    Bool,
    Boosted,
    Checked,
    Node,
    Separate,
    all_of,
)
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.model import Schema
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import why_untestable

# In a fuzzy term, each copy of this letter, which real text never holds, costs one edit. So it
# stands for a character that the engine cannot be sent.
FILLER = "\N{CYRILLIC LETTER MULTIOCULAR O}"
_MOST_EDITS = 255
LONGEST_PATTERN = 200
# Past this distance a word matches much of the vocabulary, which the engine scores very slowly.
_MOST_EDITS_TO_SEND = 2
_TIE_BREAK = 0.02


def lower_term(leaf: q.Term, target: Target) -> Node:
    field, token = leaf.field, leaf.token
    if field.addressable and (token.isalnum() or is_bare(token)):
        return Token(field.key, token)
    return _sequence(leaf, (token,), 0, target)


def lower_forms(leaf: q.Forms, target: Target) -> Node:
    """The word as written scores too, and finds the documents that other tools wrote."""
    key = leaf.field.key
    pairs = (key, leaf.token), (key + STEMS, leaf.stem)
    return Bool(
        should=[Token(at, each) if is_bare(each) else Tokens(at, [each]) for at, each in pairs]
    )


def lower_phrase(leaf: q.Phrase, target: Target, negated: bool) -> Node:
    tokens, slop = leaf.tokens, leaf.slop
    node = _sequence(leaf, tokens, slop, target)
    # The engine takes the first token that fits each place, and sees no stop words.
    may_miss = slop and len(leaf.words or tokens) > 2
    may_cross_items = slop and leaf.field.multi_valued
    if type(node) is not Tokens or not (leaf.words or may_miss or may_cross_items):
        return node
    if why_untestable(leaf, target.schema):
        if may_miss or may_cross_items:
            target.warn_unchecked(leaf)
        return node
    if may_miss:
        each = [Tokens(node.field, [token]) for token in dict.fromkeys(tokens)]
        node = Bool(should=[node], filter=each)
    return target.overmatching(leaf, Defect.LOOSE_PHRASE, node, negated)


def is_sendable(field: Field, text: str, schema: Schema) -> bool:
    return field.addressable and bool(text) and not unquotable(schema.vector_fields).search(text)


def _sequence(leaf: q.Leaf, tokens: Sequence[str], slop: int, target: Target) -> Node:
    field, text = leaf.field, " ".join(tokens)
    if is_sendable(field, text, target.schema):
        return Tokens(field.key, tokens, slop)
    if not text:
        return target.checked(leaf, Defect.NO_ESCAPES, NOTHING, EVERYTHING)
    globs = [(token,) for token in tokens]
    wide = all_of([_cover(field, token, target) for token in tokens])
    rough = all_of([_wildcard(field, glob) for glob in globs])
    return target.checked(leaf, Defect.NO_ESCAPES, rough, wide)


def lower_unanalysed(leaf: q.Unanalysed, target: Target) -> Node:
    if not leaf.field.addressable:
        target.warn_unchecked(leaf)
        return NOTHING
    if leaf.slop is None and is_bare(leaf.text):
        return Spelled(leaf.field.key, leaf.text)
    phrase = quote_prose(leaf.text, target.schema.vector_fields)
    return Spelled(leaf.field.key, f"{phrase}~{leaf.slop}" if leaf.slop else phrase)


def lower_fuzzy(leaf: q.Fuzzy, target: Target, negated: bool) -> Node:
    field, token, distance = leaf.field, leaf.token, leaf.distance
    written = _fill(token, FILLER, keep="-")
    edits = distance + written.count(FILLER)
    sent = Spelled(field.key, f"{written}~{min(edits, _MOST_EDITS)}")
    trusted = field.addressable and not is_newer(target.schema) and edits <= _MOST_EDITS
    too_loose = distance > _MOST_EDITS_TO_SEND and not why_untestable(leaf, target.schema)
    if trusted and written == token and not too_loose:
        if not negated:
            return _by_edits(sent, leaf) if target.scored else sent
        target.inexact = True
        return Separate(leaf, Defect.IGNORED_EXCLUSION, sent)
    wide = sent if trusted and not too_loose else EVERYTHING
    reason = Defect.EXPANSION_CAP if written == token else Defect.NO_ESCAPES
    node = target.checked(leaf, reason, sent, wide)
    if not (target.scored and isinstance(node, Checked)):
        return node
    nearer = (replace(leaf, distance=edits) for edits in range(min(distance, 3)))
    return Bool([node], [Checked(each, reason, NOTHING, EVERYTHING) for each in nearer])


def _by_edits(sent: Spelled, leaf: q.Fuzzy) -> Node:
    """Rank by fewer edits. The engine scores each spelling as a word, so a rare typo would win.

    Each distance that a hit is within adds the same, about a rare word's score in all.
    """
    share = Boosted(EVERYTHING, 1 / (leaf.distance + 1))
    nearer = (Spelled(sent.field, f"{leaf.token}~{edits}") for edits in range(1, leaf.distance))
    exact = Tokens(sent.field, [leaf.token])
    bonuses = [Bool([share], filter=[each]) for each in (exact, *nearer)]
    return Bool([Boosted(sent, _TIE_BREAK), share], bonuses)


def lower_pattern(leaf: q.Pattern, target: Target) -> Node:
    field, globs = leaf.field, leaf.globs
    rough = all_of([_wildcard(field, glob) for glob in globs])
    literals = [glob[0] for glob in globs if len(glob) == 1 and is_bare(glob[0])]
    are_indexed = field.addressable and field.analyzer.modelled and not leaf.with_stop_words
    wide = all_of([Token(field.key, token) for token in literals if are_indexed])
    return target.checked(leaf, Defect.EXPANSION_CAP, rough, wide)


def lower_has_text(leaf: q.Exists, target: Target) -> Node:
    if leaf.field.key == "_id":
        return EVERYTHING
    return target.checked(leaf, Defect.EXPANSION_CAP, Spelled(leaf.field.key, "*"), EVERYTHING)


def _fill(literal: str, stand_in: str, keep: str = "") -> str:
    """`literal` with `stand_in` for each character that the engine's bare words cannot hold."""
    return "".join(char if is_bare(char) or char in keep else stand_in for char in literal)


def _wildcard(field: Field, glob: q.Glob) -> Node:
    """The nearest wildcard of the engine's own: capped, and looser about punctuation."""
    text = "".join(part if place % 2 else _fill(part, "?") for place, part in enumerate(glob))
    if len(text) > 2 * LONGEST_PATTERN:
        text = text[: 2 * LONGEST_PATTERN] + "*"
    return Spelled(field.key, text)


def _cover(field: Field, token: str, target: Target) -> Node:
    """An uncapped clause for `token`, whatever characters it holds, and for a few more."""
    if not field.addressable or is_newer(target.schema) or len(token) > LONGEST_PATTERN:
        return EVERYTHING
    text = _fill(token, FILLER, keep="-")
    return Spelled(field.key, f"{text}~{text.count(FILLER)}")
