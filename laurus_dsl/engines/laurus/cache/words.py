"""A field's vocabulary, with the rows that hold each word."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from itertools import groupby

import numpy as np
import polars as pl
from numpy.typing import NDArray

from laurus_dsl.execute.frames import BATCH
from laurus_dsl.execute.masks import Mask
from laurus_dsl.schema.analysis import KEYWORD
from laurus_dsl.schema.fields import Field
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.matching import counts_stop_words


class Words:
    """`table` has a `word`, in order, and its `rows`, all before `end`. It has stop words too."""

    def __init__(self, table: pl.DataFrame, end: int) -> None:
        self.table, self.end = table, end
        self._words: list[str] = table["word"].to_list()
        self._rows = table["rows"].explode(empty_as_null=False).to_numpy()
        self._starts = np.concatenate(([0], table["rows"].list.len().to_numpy().cumsum(dtype=int)))

    @classmethod
    def of(cls, field: Field, values: pl.Series, start: int) -> Words:
        """The words of `values` from the row `start` on."""
        batches = range(start, len(values) + 1, BATCH)
        return cls.merged(
            [_table(field, values.slice(at, BATCH), at) for at in batches], len(values)
        )

    @classmethod
    def merged(cls, tables: Sequence[pl.DataFrame], end: int) -> Words:
        rows = pl.col("rows").explode(empty_as_null=False)
        return cls(pl.concat(tables).group_by("word").agg(rows).sort("word"), end)

    def renumbered(self, live: Mask, places: NDArray[np.uint32]) -> pl.DataFrame:
        """The table without the rows that are gone, and with the rest at their new `places`."""
        kept = live[self._rows]
        owners = np.repeat(np.arange(len(self._words)), np.diff(self._starts))[kept]
        pairs = pl.DataFrame({"word": owners, "rows": places[self._rows[kept]]})
        table = pairs.group_by("word").agg("rows")
        return table.with_columns(self.table["word"].gather(table["word"]))

    def mark(self, found: Mask, runs: list[range]) -> None:
        for run in runs:
            found[self._rows[self._starts[run.start] : self._starts[run.stop]]] = True

    def spelled(self, runs: list[range]) -> Iterator[str]:
        return (self._words[place] for run in runs for place in run)

    def matching(self, leaf: q.TextLeaf, place: int, test: Callable[[str], object]) -> list[range]:
        """The runs of words that pass `test`, which is for the token at `place` in `leaf`."""
        words, glob = self._words, _glob(leaf, place)
        first = bisect_left(words, glob[0])
        if len(glob) == 1:
            past = min(first + 1, len(words))
        else:
            past = bisect_left(words, True, first, key=lambda word: not word.startswith(glob[0]))
        stop_words = () if counts_stop_words(leaf) else leaf.field.analyzer.stop_words
        if isinstance(leaf, q.Pattern) and glob[1:] == ("*", ""):
            begun = (word for word in stop_words if word.startswith(glob[0]))
            gaps = sorted(at for w in begun if words[(at := bisect_left(words, w)) : at + 1] == [w])
            edges = zip([first, *(at + 1 for at in gaps)], [*gaps, past], strict=True)
            return [range(start, stop) for start, stop in edges]
        passing = [
            at for at in range(first, past) if test(words[at]) and words[at] not in stop_words
        ]
        groups = (list(run) for _, run in groupby(enumerate(passing), lambda p: p[1] - p[0]))
        return [range(run[0][1], run[-1][1] + 1) for run in groups]


def _glob(leaf: q.TextLeaf, place: int) -> q.Glob:
    """A pattern that covers the token at `place`, so that not every word need be tested."""
    match leaf:
        case q.Term():
            return (leaf.token,)
        case q.Phrase():
            return ((leaf.words or leaf.tokens)[place],)
        case q.Pattern():
            return leaf.globs[place]
        case q.Unanalysed():
            return (leaf.field.analyzer.tokens(leaf.text)[place],)
    return ("", "*", "")


def _table(field: Field, values: pl.Series, start: int) -> pl.DataFrame:
    pairs = values.alias("word").to_frame().with_row_index("rows", start)
    if field.multi_valued:
        pairs = pairs.explode("word", empty_as_null=False)
    pairs, analyzer = pairs.filter(pl.col("word") != ""), field.analyzer
    if replace(analyzer, is_list=False) != KEYWORD:
        tokenize = analyzer.split if analyzer.stop_words else analyzer.tokens
        tokens = list(map(tokenize, pairs["word"].to_list()))
        rows = np.repeat(pairs["rows"].to_numpy(), list(map(len, tokens)))
        flat = pl.Series([token for each in tokens for token in each], dtype=pl.String)
        pairs = pl.DataFrame({"word": flat, "rows": rows})
    return pairs.group_by("word").agg("rows")
