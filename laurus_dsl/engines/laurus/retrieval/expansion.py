"""Finding every token that a wildcard matches (`expansion-cap`).

The engine keeps the 50 rarest. Seeing fewer proves that none was left out only if no document has
been deleted: their tokens take up places, and nothing shows them.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from laurus_dsl.engines.laurus.defects import Defect
from laurus_dsl.engines.laurus.lowering.search import Search
from laurus_dsl.engines.laurus.lowering.spelling import is_bare
from laurus_dsl.engines.laurus.lowering.text import LONGEST_PATTERN
from laurus_dsl.engines.laurus.lowering.tree import Token
from laurus_dsl.execute.engine import Rewrite
from laurus_dsl.plan.steps import (
    Action,
    Step,
)
from laurus_dsl.plan.tree import (
    Bool,
    Checked,
    Node,
    unscored,
)
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import glob_test
from laurus_dsl.semantics.trees import walk

if TYPE_CHECKING:
    from laurus_dsl.engines.laurus.retrieval.reader import Reader
    from laurus_dsl.execute.run import Run

_CAP = 50
_PAGE = 200


class Expand(Rewrite, frozen=True):
    clause: q.Pattern
    wildcard: Node

    def describe(self) -> Iterator[Action]:
        words = "search for its words instead, if the engine can list them all"
        yield Action(words, (Defect.EXPANSION_CAP,), self.clause)

    def answer(self, run: Run[Reader]) -> q.Node:
        pattern, field = self.clause, self.clause.field
        accepts = glob_test(pattern.globs[0])
        found: set[str] = set()
        while not run.reader.backend.may_hold_deleted:
            known = [Token(field.name, token) for token in found]
            rows = run.reader.fetch(Search(unscored(Bool([self.wildcard], (), known)), _PAGE))
            for row in rows:
                found.update(
                    filter(accepts, field.analyzer.tokens(row.document.get(field.name, "")))
                )
            if len(found) >= _CAP or not all(map(is_bare, found)):
                break
            if len(rows) < _PAGE:
                terms = [q.Term(*pattern.span, field, token) for token in sorted(found)]
                return q.any_of(*pattern.span, terms)
            if len(found) == len(known):
                break
        return pattern


def expansions(node: Node) -> list[Step]:
    return [
        Expand(each.clause, each.rough)
        for each in walk(node)
        if isinstance(each, Checked)
        and isinstance(each.clause, q.Pattern)
        and _is_sent_whole(each.clause)
    ]


def _is_sent_whole(pattern: q.Pattern) -> bool:
    # The engine's wildcards pass over a keyword that holds a line break.
    if len(pattern.globs) > 1 or pattern.field.is_keyword or not pattern.field.addressable:
        return False
    if pattern.with_stop_words or not pattern.field.analyzer.modelled:
        return False
    (glob,) = pattern.globs
    return all(map(is_bare, filter(None, glob[::2]))) and len("".join(glob)) <= LONGEST_PATTERN
