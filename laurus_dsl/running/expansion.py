"""Finding every token that a wildcard matches (`expansion-cap`).

The engine keeps the 50 rarest. Seeing fewer proves that none was left out only if no document has
been deleted: their tokens take up places, and nothing shows them.
"""

from laurus_dsl.lowering.search import Search
from laurus_dsl.lowering.text import lower_term
from laurus_dsl.lowering.tree import Bool, Expansion, Node, any_of, is_exact, unscored
from laurus_dsl.running.run import Run
from laurus_dsl.semantics import query as q

_CAP = 50
_PAGE = 200


def expand(run: Run, wildcard: Expansion) -> Node:
    """The wildcard as a list of its tokens, or as a checked clause."""
    pattern, field = wildcard.pattern, wildcard.pattern.field
    found: dict[str, Node] = {}
    assert wildcard.rough is not None
    while not run.backend.may_hold_deleted:
        known = list(found.values())
        rows = run.fetch(Search(unscored(Bool(must=[wildcard.rough], must_not=known)), _PAGE))
        for row in rows:
            text = row.document.get(field.name, "")
            for token in filter(wildcard.accepts, field.analyzer.tokens(text)):
                found[token] = lower_term(q.Term(*pattern.span, field, token), run.target)
        if len(found) >= _CAP or not all(map(is_exact, found.values())):
            break
        if len(rows) < _PAGE:
            return any_of([found[token] for token in sorted(found)])
        if len(found) == len(known):
            break
    return wildcard.scan
