"""BM25 over stored values, for the best hits of an engine whose own scores rank badly.

Each text becomes a string with one mark for each token: a letter for each word of the query, and a
space for any other. Counting a word, or two words side by side, is then one call to `str.count`.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, repeat
from math import inf, log, prod
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from laurus_dsl.execute.rows import Document, Row
from laurus_dsl.plan.ranking import (
    Rescore,
    Weights,
    Word,
    other_forms,
    read_weights,
    stems_for,
    with_plain_filters,
)
from laurus_dsl.schema.languages import has_forms
from laurus_dsl.schema.universal import SEPARATOR
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.describe import describe
from laurus_dsl.semantics.matching import document_test

if TYPE_CHECKING:
    from laurus_dsl.execute.run import Run

K1, B = 2.0, 0.75
#: What two of the query's words gain by standing side by side, as a share of the commoner's idf.
PROXIMITY = 0.25
#: A field whose texts are at most a third as long as another's is a title, and counts twice.
TITLE_LENGTH, TITLE_WEIGHT = 1 / 3, 2.0
_LATER_WINDOWS = (100, 1_000)
_FIRST_MARK = ord("!")
#: A token that the engine cannot find counts as if one document in a million held it.
_RAREST = 1e-6


class Frequencies(Protocol):
    def shares_holding(self, leaves: Sequence[q.Term | q.Forms]) -> list[float]:
        """The share of all documents that match each leaf, from 0 to 1."""


class Rescored(Struct):
    id: str
    score: float
    document: Document
    #: What each word and clause added to the score of each hit of the window, and this one's place.
    parts: Sequence[tuple[str, Sequence[float]]]
    place: int

    @property
    def shares(self) -> dict[str, float]:
        shares: dict[str, float] = {}
        for label, scores in self.parts:
            if score := scores[self.place]:
                shares[label] = shares.get(label, 0.0) + score
        return shares


def rescored(run: Run[Any], step: Rescore) -> Iterator[Row]:
    if (weights := read_weights(step.query, run.schema)) is None:
        return run.execute(step.unchanged)
    return _windows(run, step, weights)


def _windows(run: Run[Any], step: Rescore, weights: Weights) -> Iterator[Row]:
    """Each window of the engine's hits is put in order by itself, so no page changes another."""
    query, size = step.query, max(weights.window, step.first_page)
    weighty = weights.without_stop_words(query)
    rows = run.ranked(weights.with_forms(with_plain_filters(weighty)), size)
    if weighty is not query:
        rows = chain(rows, _later(run, q.Bool(*query.span, [query], (), [weighty])))
    scorer, ceiling = _Scorer(weights, run.reader), inf
    for count in chain([size], _LATER_WINDOWS, repeat(_LATER_WINDOWS[-1])):
        if not (window := list(islice(rows, count))):
            return
        documents = [row.document for row in window]
        parts = scorer.parts(documents)
        totals = list(map(sum, zip(*(scores for _, scores in parts), strict=True)))
        order = sorted(range(len(window)), key=lambda at: (-totals[at], window[at].id))
        for at in order:
            # A later window may hold a better hit than an earlier one's worst. Scores never rise.
            yield Rescored(window[at].id, min(totals[at], ceiling), documents[at], parts, at)
        ceiling = min(totals[order[-1]], ceiling)


def _later(run: Run[Any], query: q.Node) -> Iterator[Row]:
    yield from run.ranked(query, _LATER_WINDOWS[0])


class _Scorer:
    """The average length of each field is that of the first window."""

    def __init__(self, weights: Weights, frequencies: Frequencies) -> None:
        self._weights, self._frequencies = weights, frequencies
        stems = dict.fromkeys(word.stem for word in weights.words)
        self._marks = {stem: chr(_FIRST_MARK + place) for place, stem in enumerate(stems)}
        self._lengths: dict[str, float] = {}
        #: By field, the window's tokens that are forms of the query's words, with their stems.
        self._forms: dict[str, dict[str, str]] = {}

    def parts(self, documents: Sequence[Document]) -> list[tuple[str, Sequence[float]]]:
        words = self._weights.words
        texts = {name: self._marked(name, documents) for name in self._weights.fields}
        if not self._lengths:
            self._lengths = {n: sum(map(len, each)) / len(each) for n, each in texts.items()}
        window = _Window(documents, texts, self._lengths)
        parts: list[tuple[str, Sequence[float]]] = []
        if len(words) > 1 or self._weights.others:
            idfs = self._idfs([self._spellings(word, window) for word in words])
        else:  # It would only scale the scores, and costs a request.
            idfs = [1.0]
        for word, idf in zip(words, idfs, strict=True):
            parts.append((word.token, window.scores(self._marks[word.stem], word, idf)))
        for (first, one), (second, other) in pairwise(zip(words, idfs, strict=True)):
            marks = self._marks[first.stem] + self._marks[second.stem]
            if first.within is second.within and any(
                marks in each for each in window.joined.values()
            ):
                lighter = min(first, second, key=lambda word: max(word.weights.values()))
                scores = window.scores(marks, lighter, PROXIMITY * min(one, other))
                parts.append((f"{first.token} {second.token}", scores))
        for clause, boost, test in self._weights.others:
            matches = window.matching(test)
            if any(matches):
                weight = boost * (self._idfs([[clause]])[0] if isinstance(clause, q.Term) else 1.0)
                parts.append((describe(clause), [weight * each for each in matches]))
        return parts

    def _marked(self, name: str, documents: Sequence[Document]) -> list[str]:
        field = self._weights.fields[name]
        texts = list(map(field.analyzer.split, _texts(name, documents)))
        forms = self._forms[name] = stems_for(field).forms_among(set().union(*texts), self._marks)
        mark = {token: self._marks[stem] for token, stem in forms.items()}.get
        return ["".join(map(mark, tokens, repeat(" "))) for tokens in texts]

    def _spellings(self, word: Word, window: _Window) -> list[q.Term | q.Forms]:
        """In the longest field that has the word, which stands for all the fields together."""
        mark = self._marks[word.stem]
        names = (name for name in word.weights if mark in window.joined[name])
        if (name := max(names, key=self._lengths.__getitem__, default=None)) is None:
            return []
        if (field := self._weights.fields[name]).analyzer.language and has_forms(word.token):
            return [q.Forms(0, 0, field, word.token, word.stem)]
        # Each form can cost a request, and one that no hit has is too rare to matter.
        forms = [
            form
            for form, stem in self._forms[name].items()
            if stem == word.stem and form != word.token and form in other_forms(word.token)
        ]
        return [q.Term(0, 0, field, form) for form in (word.token, *sorted(forms))]

    def _idfs(self, words: Sequence[Sequence[q.Term | q.Forms]]) -> list[float]:
        """Rounded, so that it makes no difference which hit the engine worked a share out from."""
        shares = iter(self._frequencies.shares_holding([*chain.from_iterable(words)]))
        missing = [prod(1 - share for share in islice(shares, len(word))) for word in words]
        return [round(-log(1 - each or _RAREST), 4) for each in missing]


def _texts(name: str, documents: Sequence[Document]) -> list[str]:
    values = [document.get(name, "") for document in documents]
    return [each if type(each) is str else SEPARATOR.join(map(str, each)) for each in values]


class _Window:
    def __init__(
        self, documents: Sequence[Document], texts: dict[str, list[str]], lengths: dict[str, float]
    ) -> None:
        self._documents, self._texts, self._lengths = documents, texts, lengths
        self.joined = {name: " ".join(each) for name, each in texts.items()}
        self._scopes: dict[tuple[str, ...], tuple[dict[str, float], list[float]]] = {}
        self._matches: dict[int, list[bool]] = {}

    def scores(self, marks: str, word: Word, idf: float) -> list[float]:
        """BM25F: a word's strongest boost scales its score, and the others its count."""
        names, boost = tuple(word.weights), max(word.weights.values())
        if names not in self._scopes:
            self._scopes[names] = self._scope(names)
        field_weights, norms = self._scopes[names]
        counts: list[float] = [0.0] * len(norms)
        for name, weight in word.weights.items():
            weight *= field_weights[name] / boost
            pairs = zip(counts, self._texts[name], strict=True)
            counts = [count + weight * text.count(marks) for count, text in pairs]
        if (clause := word.within) is not None:
            if id(clause) not in self._matches:
                self._matches[id(clause)] = self.matching(clause)
            counts = [n * each for n, each in zip(counts, self._matches[id(clause)], strict=True)]
        most = boost * idf * (K1 + 1)
        return [most * count / (count + norm) for count, norm in zip(counts, norms, strict=True)]

    def matching(self, clause: q.Node) -> list[bool]:
        return list(map(bool, map(document_test(clause), self._documents)))

    def _scope(self, names: Sequence[str]) -> tuple[dict[str, float], list[float]]:
        """The weights of fields that are searched together, and what each hit's length costs."""
        short = TITLE_LENGTH * max(map(self._lengths.__getitem__, names))
        weights = {name: TITLE_WEIGHT if self._lengths[name] <= short else 1.0 for name in names}
        average = sum(self._lengths[name] * weights[name] for name in names) or 1.0
        norms = [K1 * (1 - B)] * len(self._documents)
        for name in names:
            cost = K1 * B * weights[name] / average
            pairs = zip(norms, self._texts[name], strict=True)
            norms = [norm + cost * len(text) for norm, text in pairs]
        return weights, norms
