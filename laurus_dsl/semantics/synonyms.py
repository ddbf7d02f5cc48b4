"""Synonyms, read from Solr's format, and added to the words of a typed query."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from laurus_dsl.diagnostics import Span
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.analysis import Analyzer
from laurus_dsl.schema.fields import Field
from laurus_dsl.schema.languages import stems_of
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics import text
from laurus_dsl.syntax.tree import unescape

type _Key = tuple[str, ...]
#: For each field that a clause searches: the field, the clause's tokens there, and its boost.
type _Words = dict[str, tuple[Field, _Key, float]]

_pieces = re.compile(r"(?:\\.|(?!=>)[^,])++|=>").findall
_is_quoted = re.compile(r'["”」](?:[~^][^\s"]*)?\Z').search


class Synonyms:
    """`sofa, couch` finds each by the other. `tv => television` searches only for the latter."""

    def __init__(self, rules: str, source: str = "The synonyms") -> None:
        self._rules = [
            _read_rule(line, f"{source}, line {number}")
            for number, line in enumerate(map(str.strip, rules.splitlines()), 1)
            if line.strip(", ") and not line.startswith("#")
        ]
        self._tables: dict[Analyzer, tuple[dict[_Key, dict[_Key, str]], int]] = {}

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls(Path(path).expanduser().read_text("utf-8-sig"), os.fspath(path))
        except OSError as error:
            raise UsageError(f"Cannot read the synonyms {path}: {error.strerror}.") from None
        except UnicodeError:
            raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None

    def expand(self, query: q.TypedQuery, typed: str) -> q.TypedQuery:
        if query.lexical is None:
            return query
        expansion = _Expansion(self, typed)
        lexical = expansion.expand(query.lexical)
        found = [(span, list(words)) for span, words in expansion.found.items()]
        return replace(query, lexical=lexical, synonyms=found) if found else query

    def table(self, analyzer: Analyzer) -> tuple[dict[_Key, dict[_Key, str]], int]:
        """What to search for in the place of each run of tokens, and the longest run."""
        if analyzer not in self._tables:
            table: dict[_Key, dict[_Key, str]] = defaultdict(dict)
            for sources, targets in self._rules:
                keyed = {_key(analyzer, analyzer.tokens(each)): each for each in targets}
                keyed.pop((), None)
                for source in sources if keyed else ():
                    table[_key(analyzer, analyzer.tokens(source))] |= keyed
            self._tables[analyzer] = dict(table), max(map(len, table), default=0)
        return self._tables[analyzer]


def _read_rule(line: str, where: str) -> tuple[list[str], list[str]]:
    sides: list[list[str]] = [[]]
    for piece in filter(None, map(str.strip, _pieces(line))):
        if piece == "=>":
            sides.append([])
        else:
            sides[-1].append(unescape(piece))
    if len(sides) > 2 or not all(sides):
        raise UsageError(f"{where}: a rule has at most one `=>`, with words on both sides.")
    if len(sides) == 1 and len(sides[0]) == 1 and re.search("[;\t]", line):
        raise UsageError(f"{where}: separate synonyms with commas.")
    return sides[0], sides[-1]


def _key(analyzer: Analyzer, tokens: Sequence[str]) -> _Key:
    language = analyzer.language
    return tuple(map(stems_of(language).__getitem__, tokens) if language else tokens)


class _Expansion:
    def __init__(self, synonyms: Synonyms, typed: str) -> None:
        self._synonyms, self._typed = synonyms, typed
        self.found: dict[Span, dict[str, None]] = defaultdict(dict)

    def expand(self, node: q.Node) -> q.Node:
        if isinstance(node, q.Bool):
            must, should = self._list(node.must, True), self._list(node.should, False)
            return q.Bool(*node.span, [*must], [*should], list(map(self.expand, node.must_not)))
        if isinstance(node, q.Branch):
            return node.with_children(list(map(self.expand, node.children)))
        return self._replacement([node], [self._words(node)], False) or node

    def _list(self, clauses: Sequence[q.Node], is_required: bool) -> Iterator[q.Node]:
        """Clauses side by side may spell a synonym of several words. The longest is taken."""
        words, start = list(map(self._words, clauses)), 0
        while start < len(clauses):
            tables = (self._synonyms.table(each[0].analyzer) for each in words[start].values())
            longest = max((longest for _, longest in tables), default=0)
            for end in range(min(start + longest, len(clauses)), start + 1, -1):
                if found := self._replacement(clauses[start:end], words[start:end], is_required):
                    yield found
                    start = end
                    break
            else:
                yield self.expand(clauses[start])
                start += 1

    def _words(self, node: q.Node, boost: float = 1.0) -> _Words:
        """Empty unless `node` is one unquoted word, in one field or in several."""
        if isinstance(node, q.Boost):
            return self._words(node.node, boost * node.factor)
        if isinstance(node, q.Bool) and not (node.must or node.must_not):
            parts = [self._words(child, boost) for child in node.should]
            words = {name: found for part in parts for name, found in part.items()}
            return words if len(words) == len(parts) else {}
        if not isinstance(node, q.Term | q.Forms | q.Phrase) or node.field.is_keyword:
            return {}
        if _is_quoted(self._typed[node.start : node.end][-40:]):
            return {}
        tokens = node.tokens if isinstance(node, q.Phrase) else [node.token]
        return {node.field.name: (node.field, _key(node.field.analyzer, tokens), boost)}

    def _replacement(
        self, run: Sequence[q.Node], words: Sequence[_Words], is_required: bool
    ) -> q.Node | None:
        span = Span(run[0].start, run[-1].end)
        others: list[q.Node] = []
        is_kept = False
        for name, (field, _, boost) in words[0].items():
            if not all(name in each for each in words):
                return None
            key = tuple(token for each in words for token in each[name][1])
            targets = self._synonyms.table(field.analyzer)[0].get(key, {key: ""})
            is_kept |= key in targets
            for written in (written for other, written in targets.items() if other != key):
                is_word = len(field.analyzer.split(written)) == 1
                node = text.word(field, written, *span) if is_word else None
                if node := node or text.phrase(field, written, 0, *span):
                    others.append(node if boost == 1 else q.Boost(*span, node, boost))
                    self.found[span][written] = None
        if not others:
            return None
        # Each word of a longer run keeps the synonyms that it has by itself.
        kept = list(map(self.expand, run)) if is_kept and len(run) > 1 else run if is_kept else []
        return q.any_of(
            *span, [q.Bool(*span, kept), *others] if is_required and kept else [*kept, *others]
        )
