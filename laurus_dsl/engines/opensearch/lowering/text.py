"""Lowering clauses on text and keywords."""

import re
from collections.abc import Sequence
from itertools import pairwise

from laurus_dsl.diagnostics import quoted
from laurus_dsl.engines.opensearch.columns import INNER_SPACE, ITEM_GAP, LONGEST_TERM, joined
from laurus_dsl.engines.opensearch.layout import Column
from laurus_dsl.engines.opensearch.lowering.regexes import MOST_WIDE_ATOMS, to_lucene
from laurus_dsl.engines.opensearch.lowering.tree import Target, Term
from laurus_dsl.engines.opensearch.transport import Json
from laurus_dsl.plan.tree import NOTHING, Bool, Node, all_of
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import counts_stop_words, token_tests

#: The cluster silently reads a greater distance as this.
_MOST_EDITS = 2
_LONGEST_PATTERN = 200
#: The most that a regular expression may take up: by default, and in an index of ours.
LONGEST_REGEX, _LONGEST_FOREIGN_REGEX = 20_000, 1_000
_MOST_SPANS = 12
_MOST_WIDENING_WORDS = 32
_MOST_SLOP = 2**30


def lower_text(leaf: q.TextLeaf, target: Target) -> Node:
    column = target.column(leaf)
    if column.analyzer:
        return _lower_foreign_text(leaf, column, target)
    if isinstance(leaf, q.Term):
        return _term(leaf, leaf.token, column, target)
    if not column.is_whole:
        return target.checked(leaf)
    path = (counts_stop_words(leaf) and column.words_path) or column.path
    match leaf:
        case q.Forms() if column.stems_path:
            target.ranks = True
            return Term(leaf.field.key, column.stems_path, leaf.stem, True)
        case q.Phrase():
            return _phrase(leaf, leaf.words or leaf.tokens, leaf.slop, path, target)
        case q.Unanalysed():
            tokens = leaf.field.analyzer.tokens(leaf.text)
            if len(tokens) == 1:
                return _term(leaf, tokens[0], column, target)
            return _phrase(leaf, tokens, leaf.slop or 0, path, target)
        case q.Pattern() if len(leaf.globs) > 1:  # The cluster caps a wildcard inside a phrase.
            parts = (_wildcard(glob, path, column) for glob in leaf.globs[:_MOST_WIDENING_WORDS])
            return target.checked(leaf, all_of([target.native(leaf, p) for p in parts if p]))
    query = _one_token(leaf, path, column, target)
    if query is None:
        return target.checked(leaf)
    node = target.native(leaf, query, clauses=3 if isinstance(leaf, q.Fuzzy) else 1, depth=3)
    if column.type == "text" or not token_tests(leaf)[0][0](""):
        return node
    # An empty keyword has no token, but the cluster has a term for it.
    if leaf.field.multi_valued:
        return target.checked(leaf, node)
    return Bool([node], must_not=[target.term(leaf, "")])


def _term(leaf: q.Leaf, token: str, column: Column, target: Target) -> Node:
    if column.type == "_id":
        return Term("_id", "_id", token) if token else NOTHING
    if column.longest and len(token.encode("utf-16-le")) > 2 * column.longest:
        return target.checked(leaf)
    if len(token) > LONGEST_TERM:
        return NOTHING
    ranks = column.type == "text"
    target.ranks |= ranks
    return target.term(leaf, _indexed(token, column), ranks=ranks)


def _indexed(token: str, column: Column) -> str:
    return token.replace(" ", INNER_SPACE) if column.type == "text" else token


def _phrase(leaf: q.Leaf, tokens: Sequence[str], slop: int, path: str, target: Target) -> Node:
    column, name = target.column(leaf), leaf.field.key
    if not tokens or column.type != "text":
        return NOTHING
    target.ranks = True
    if not slop:
        return target.native(leaf, {"match_phrase": {path: joined([*tokens])}})
    words = [_indexed(token, column) for token in tokens]
    each: list[Node] = [Term(name, path, word, True) for word in dict.fromkeys(words)]
    spans = _spans(words, min(slop, _MOST_SLOP), path)
    if spans is None or (leaf.field.multi_valued and slop >= ITEM_GAP):
        return target.checked(leaf, all_of(each[:_MOST_WIDENING_WORDS]))
    return Bool(each, filter=[target.native(leaf, spans, 2 * len(words), 2 * len(words))])


def _spans(words: Sequence[str], slop: int, path: str) -> Json | None:
    """Up to `slop` others in each gap. The cluster's own slop is a total, and allows swaps.

    A word counts unless it is one of those that lack the phrase so far just before them. That
    fails for a word that repeats at once, which would stand before itself.
    """
    first, *rest = ({"span_term": {path: word}} for word in words)
    if len(words) == 2:
        return {"span_near": {"clauses": [first, *rest], "slop": slop, "in_order": True}}
    if len(words) > _MOST_SPANS or any(a == b for a, b in pairwise(words)):
        return None
    so_far: Json = first
    for word in rest:
        lacking = {"span_not": {"include": word, "exclude": so_far, "pre": slop + 1}}
        so_far = {"span_not": {"include": word, "exclude": lacking}}
    return so_far


def _one_token(leaf: q.TextLeaf, path: str, column: Column, target: Target) -> Json | None:
    """A clause that tests each token by itself, or None if the cluster cannot."""
    match leaf:
        case q.Pattern():
            return _wildcard(leaf.globs[0], path, column)
        case q.Fuzzy() if leaf.distance <= _MOST_EDITS and len(leaf.token) <= _LONGEST_PATTERN:
            return _fuzzy(_indexed(leaf.token, column), leaf.distance, path)
        case q.Regex():
            pattern = to_lucene(leaf.pattern, in_text=column.type == "text" and not column.analyzer)
            is_foreign = target.layout.has_undeclared_lists
            longest = _LONGEST_FOREIGN_REGEX if is_foreign else LONGEST_REGEX
            if pattern and len(pattern.encode("utf-16-le")) <= 2 * longest:
                return {"regexp": {path: {"value": pattern, "flags": "NONE"}}}
        case q.KeywordRange() if len(leaf.low or "") + len(leaf.high or "") <= _LONGEST_PATTERN:
            low = {"gte" if leaf.low_inclusive or leaf.low is None else "gt": leaf.low or ""}
            high = {} if leaf.high is None else {"lte" if leaf.high_inclusive else "lt": leaf.high}
            return {"range": {path: low | high}}
    return None


def _wildcard(glob: q.Glob, path: str, column: Column) -> Json | None:
    parts = [
        part if place % 2 else re.sub(r"[*?\\]", r"\\\g<0>", _indexed(part, column))
        for place, part in enumerate(glob)
    ]
    after_star = "".join(glob[1::2]).partition("*")[2]
    if sum(map(len, parts)) > _LONGEST_PATTERN or after_star.count("?") > MOST_WIDE_ATOMS:
        return None
    return {"wildcard": {path: {"value": "".join(parts)}}}


def _fuzzy(token: str, distance: int, path: str) -> Json:
    """Each edit halves the score. Scored by the cluster, it would keep only 50 spellings."""
    tiers = [
        {
            "fuzzy": {
                path: {
                    "value": token,
                    "fuzziness": edits,
                    "rewrite": "constant_score",
                    "boost": 0.5**edits,
                }
            }
        }
        for edits in range(distance + 1)
    ]
    return {"dis_max": {"queries": tiers}}


def _lower_foreign_text(leaf: q.TextLeaf, column: Column, target: Target) -> Node:
    """The cluster analyses this field, so the client can check nothing."""
    path, name = column.path, quoted(leaf.field.name)
    if isinstance(leaf, q.Unanalysed):
        target.ranks = True
        if not leaf.slop:
            return target.native(leaf, {"match_phrase": {path: leaf.text}})
        gaps = max(len(re.findall(r"\w+", leaf.text)) - 1, 1)
        if gaps > 1 or not _is_plain(leaf.text.replace(" ", ""), column):
            target.warn(leaf, f"in {name}, the cluster can only limit a phrase's gaps in total")
        rule = {"query": leaf.text, "ordered": True, "max_gaps": min(leaf.slop * gaps, _MOST_SLOP)}
        return target.native(leaf, {"intervals": {path: {"match": rule}}})
    typed = ""
    if isinstance(leaf, q.Pattern):
        leaf = leaf.__replace__(globs=(tuple(map(str.lower, leaf.globs[0])),))
        typed = "".join(leaf.globs[0][::2])
    elif isinstance(leaf, q.Fuzzy):
        leaf = leaf.__replace__(token=(typed := leaf.token.lower()))
    elif isinstance(leaf, q.Regex):
        leaf = leaf.__replace__(pattern=leaf.pattern.replace("(?s)", "(?si)", 1))
    query = _one_token(leaf, path, column, target)
    if query is None:
        return target.checked(leaf)
    if not _is_plain(typed, column):
        target.warn(leaf, f"this is compared with the tokens that the cluster made of {name}")
    return target.native(leaf, query, clauses=3, depth=3)


def _is_plain(word: str, column: Column) -> bool:
    """Whether the cluster's analyzer only puts these characters in lower case."""
    return column.analyzer == "standard" and re.fullmatch("[0-9A-Za-zÀ-ÖØ-öø-ԯ]*", word) is not None
