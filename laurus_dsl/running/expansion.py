"""Finding every token that a wildcard matches (`expansion-cap`).

The engine keeps the 50 rarest. Seeing fewer proves nothing, since tokens that only deleted
documents held take up places unseen. So what it shows us is confirmed with an uncapped cover.
"""

from collections.abc import Iterable
from contextlib import suppress

from laurus_dsl.backends.base import Row
from laurus_dsl.errors import EngineError
from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.text import lower_term
from laurus_dsl.lowering.tree import EVERYTHING, Bool, Expansion, Node, any_of, is_exact, unscored
from laurus_dsl.running.run import Run
from laurus_dsl.semantics import query as q

# The engine scores each hit against every token, so for many tokens a scan is the quicker.
_MOST_TOKENS_AT_FIRST = 45
_MOST_TOKENS = 200
_SAMPLE = 30
_PAGES = (200, 500, 2_000)


def expand(run: Run, wildcard: Expansion) -> Node:
    """The wildcard as a list of its tokens, or as a checked clause."""
    pattern = wildcard.pattern
    field, target = pattern.field, run.target
    found: dict[str, Node] = {}

    def tokens_in(rows: Iterable[Row]) -> set[str]:
        values = (row.id if field.name == "_id" else row.document.get(field.name) for row in rows)
        return {token for value in values if value for token in field.analyzer.tokens(str(value))}

    def gather(node: Node, limit: int) -> bool:
        """Add the tokens of some hits that hold no known one. True if those were all the hits."""
        known = [term for term in found.values() if is_exact(term)]
        rows = run.fetch(Search(unscored(Bool(must=[node], must_not=known)), limit))
        for token in filter(wildcard.accepts, tokens_in(rows)):
            found[token] = lower_term(q.Term(pattern.start, pattern.end, field, token), target)
        return len(rows) < limit

    def too_long(tokens: Iterable[str]) -> bool:
        return wildcard.overlong is not None and any(len(t) > wildcard.longest for t in tokens)

    # Where another tool has stored Bytes, the engine cannot list documents (`stored-bytes`).
    with suppress(EngineError):
        if wildcard.overlong and too_long(tokens_in(run.fetch(Search(EVERYTHING, _SAMPLE)))):
            return wildcard.scan
    assert wildcard.rough is not None
    gather(wildcard.rough, _PAGES[0])
    if len(found) > _MOST_TOKENS_AT_FIRST or too_long(found):
        return wildcard.scan
    if wildcard.overlong and run.fetch(Search(unscored(wildcard.overlong), 1)):
        return wildcard.scan
    for limit in _PAGES[1:]:
        finished = gather(wildcard.cover, limit)
        if len(found) > _MOST_TOKENS:
            break
        if finished:
            return any_of([found[token] for token in sorted(found)])
    return wildcard.scan
