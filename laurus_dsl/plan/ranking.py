"""What a query's clauses weigh when the client ranks its hits, and which hits to look at first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from laurus_dsl.plan.steps import Action, Step
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.languages import Stems, has_forms, stems_of
from laurus_dsl.schema.model import Schema
from laurus_dsl.schema.stop_words import ENGLISH_STOP_WORDS
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import is_testable

# What is left of "I'd", "I'm", "we'll", "we're" and "I've" weighs as little as "I" and "we".
_WEIGHTLESS = ENGLISH_STOP_WORDS | {"d", "m", "ll", "re", "ve"}
_ENDINGS = ("", "s", "e", "es", "y", "ies", "ed", "ing")
_ending = re.compile(r"(?:i?es|s|ed|ing|e|y)$")
#: With more words than this, many a good hit has most of them in another form.
_FEW_WORDS = 2
#: A query that needs more tests than this on each hit keeps the engine's order.
_MOST_TESTS = 200
_HITS_A_WORD, _FEWEST_HITS, _MOST_HITS = 12, 20, 150


class Word(Struct):
    """All the places where a query asks for one stem."""

    token: str
    stem: str
    #: The boosts, added up for each field.
    weights: dict[str, float]
    #: An optional clause that the word is only a part of, and which must match for it to count.
    within: q.Node | None


class Weights:
    """The words of a query in order, and the optional clauses that are not about words."""

    def __init__(self, query: q.Node) -> None:
        self.fields: dict[str, Field] = {}
        self.others: list[tuple[q.Node, float, q.Node]] = []
        self._tests_left = _MOST_TESTS
        #: False if a clause has scores that only the engine can work out.
        self.are_known = True
        self._words: dict[tuple[str, int], Word] = {}
        self._read(query, 1.0, None, True)
        words = list(self._words.values())
        self.words = [word for word in words if not self._is_weightless(word)] or words
        self._has_weightless = len(self.words) < len(words)

    @property
    def window(self) -> int:
        """How many hits are rescored at first. The engine's order is worse for longer queries."""
        return min(max(_HITS_A_WORD * len(self.words), _FEWEST_HITS), _MOST_HITS)

    def without_stop_words(self, query: q.Node) -> q.Node:
        """The matches of `query` that owe something to a word with weight. Often all of them."""
        return (self._has_weightless and _pruned(query)) or query

    def with_forms(self, query: q.Node) -> q.Node:
        """The same matches, which the engine then ranks by other forms of the words too."""
        if len(self.words) <= _FEW_WORDS:
            return query
        forms: list[q.Node] = []
        for word in self.words:
            for name, weight in word.weights.items():
                if not (field := self.fields[name]).analyzer.language:
                    terms = (q.Term(0, 0, field, each) for each in other_forms(word.token))
                    is_boosted = not weight.is_integer() or weight > len(self.words)
                    forms += (q.Boost(0, 0, t, weight) for t in terms) if is_boosted else terms
        return q.Bool(*query.span, [query], forms) if forms else query

    def _read(self, node: q.Node, boost: float, within: q.Node | None, is_binding: bool) -> None:
        if isinstance(node, q.Term | q.Forms) and not node.field.is_keyword:
            self._add(node.field, node.token, boost * node.repeats, within)
        elif isinstance(node, q.Bool | q.AtLeast):
            is_list = isinstance(node, q.Bool)
            if not is_binding and (not is_list or node.must or node.must_not):  # type: ignore[union-attr]
                within = self._tested(node, within)
            binding = len(q.binding_clauses(node)) if is_binding else 0
            for place, child in enumerate(q.positive_children(node)):
                self._read(child, boost, within, place < binding)
        elif isinstance(node, q.Boost):
            if node.factor:
                self._read(node.node, boost * node.factor, within, is_binding)
        elif isinstance(node, q.Phrase) and not node.field.is_keyword:
            if not (is_binding or node.is_compound):
                within = self._tested(node, within)
            for token in node.tokens:
                self._add(node.field, token, boost, within)
        elif isinstance(node, q.Fuzzy | q.Unanalysed):
            self.are_known = False
        elif not (is_binding or isinstance(node, q.Everything)):
            self.are_known &= not isinstance(node, q.Within | q.Nearest)
            self.others.append((node, boost, self._tested(node, within)))

    def _tested(self, node: q.Node, within: q.Node | None) -> q.Node:
        """What each hit must be tested for, to see whether `node` counts."""
        test = node if within is None else q.Bool(*node.span, [within, node])
        if self.are_known:
            self._tests_left -= sum(1 for _ in q.leaves(test))
            self.are_known = self._tests_left >= 0
        return test

    def _add(self, field: Field, token: str, weight: float, within: q.Node | None) -> None:
        self.fields[field.name] = field
        stem = stems_for(field)[token]
        if (word := self._words.get((stem, id(within)))) is None:
            word = self._words[stem, id(within)] = Word(token, stem, defaultdict(float), within)
        word.weights[field.name] += weight

    def _is_weightless(self, word: Word) -> bool:
        return _is_stop_word(self.fields[next(iter(word.weights))], word.token)


def stems_for(field: Field) -> Stems:
    return stems_of(field.analyzer.language or "en")


@lru_cache(maxsize=10_000)
def other_forms(token: str) -> Sequence[str]:
    """The regular English forms that share the token's stem. Some will be no words at all."""
    if not (token.isascii() and has_forms(token)):
        return ()
    root, stems = _ending.sub("", token), stems_of("en")
    forms = (root + ending for ending in _ENDINGS)
    return [form for form in forms if form != token and stems[form] == stems[token]]


def _is_stop_word(field: Field, token: str) -> bool:
    return token in _WEIGHTLESS and field.analyzer.language in (None, "en")


def _pruned(node: q.Node) -> q.Node | None:
    if isinstance(node, q.Term | q.Forms):
        return None if node.field.is_analysed and _is_stop_word(node.field, node.token) else node
    if isinstance(node, q.Boost):
        return (inner := _pruned(node.node)) and replace(node, node=inner)
    if not isinstance(node, q.Bool):
        return node
    should = [*filter(None, map(_pruned, node.should))]
    if node.should and not (should or node.must):
        return None
    return replace(node, must=[_pruned(each) or each for each in node.must], should=should)


def with_plain_filters(query: q.Node) -> q.Node:
    """A required range or keyword adds the same to each hit, and runs sooner without a boost."""
    if not isinstance(query, q.Bool) or q.Boost not in map(type, query.must):
        return query

    def plain(node: q.Node) -> q.Node:
        inner = node.node if isinstance(node, q.Boost) else node
        is_keyword = isinstance(inner, q.Term) and inner.field.is_keyword
        return inner if is_keyword or isinstance(inner, q.Range | q.Flag) else node

    return replace(query, must=list(map(plain, query.must)))


def read_weights(query: q.Node, schema: Schema) -> Weights | None:
    """None if the client cannot rank this query from stored values."""
    weights = Weights(query)
    is_usable = weights.words and weights.are_known and is_testable(query, schema)
    return weights if is_usable else None


class Rescore(Step, frozen=True):
    """The matches of `query` by the client's BM25, for an engine whose own scores rank badly.

    Compiling stays quick because the clauses are only weighed when the step is run or described.
    """

    query: q.Node
    schema: Schema
    #: At least this many are rescored at first.
    first_page: int
    #: The steps for the engine's own order, which stands where the client cannot rank.
    unchanged: Sequence[Step]

    def describe(self) -> Iterator[Action]:
        actions = [action for step in self.unchanged for action in step.describe()]
        if (weights := read_weights(self.query, self.schema)) is None:
            yield from actions
            return
        size = max(weights.window, self.first_page)
        defects = tuple(name for each in actions if not each.clause for name in each.defects)
        yield Action(f"Fetch the best {size} matches, and more as far as they are needed", defects)
        yield from (action for action in actions if action.clause)
        yield Action("Rescore them by BM25, with word forms and the fields taken together")
