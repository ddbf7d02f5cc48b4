"""Split a note into chunks: at headings, then at paragraphs, then finer until each fits."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

#: Whether a text under a heading is short enough.
type Fits = Callable[[str | None, str], bool]

# From coarse to fine: paragraphs, lines, sentences and words. Each match ends a piece.
_BREAKS = [re.compile(each) for each in (r"\n\s*\n", r"\n", r"[.!?]\s+|[。！？]", r"\s+")]
# A line of prose that cannot end an HTML block.
_PROSE = re.compile(r"^([^\W\d_])[^\n>]*+$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"---\n.*?\n(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)


class Chunk(NamedTuple):
    #: The line on which it starts, from 1.
    line: int
    heading: str | None
    text: str


def chunks(note: str, fits: Fits, *, markdown: bool) -> Iterator[Chunk]:
    """Every character but white space is in exactly one chunk. Lines must end in `\\n`."""
    headings = {0: None, **(_headings(note) if markdown else {})}
    line = 1
    for start, end in pairwise([*headings, len(note)]):
        heading = headings[start]
        for piece in _pieces(note[start:end], heading, fits, 0):
            if text := piece.strip():
                yield Chunk(line + piece.count("\n", 0, piece.index(text[0])), heading, text)
            line += piece.count("\n")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def _headings(note: str) -> dict[int, str | None]:
    """Each heading by the offset of its first line. A `#` in code starts none."""
    lines = note.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    if front := _FRONT_MATTER.match(note):  # Its closing dashes would make a heading of it.
        note = "\n" * front[0].count("\n") + note[front.end() :]
    outline = _PROSE.sub(r"\1", note)  # The parser's time goes by characters.
    return {
        offsets[token.map[0]]: _title(token, content, lines)
        for token, content in pairwise(_parser().parse(outline))
        if token.type == "heading_open" and token.map and token.level == 0
    }


def _title(heading: Token, content: Token, lines: list[str]) -> str | None:
    if heading.map and not heading.markup.startswith("#"):  # Underlined, and perhaps wrapped.
        return " ".join(line.strip() for line in lines[heading.map[0] : heading.map[1] - 1])
    return content.content or None


def _pieces(text: str, heading: str | None, fits: Fits, level: int) -> Iterator[str]:
    """`text` in consecutive pieces that fit, each ending at the coarsest break that allows it."""
    if len(text) <= 1 or fits(heading, text.strip()):
        yield text
        return
    if level < len(_BREAKS):
        ends = [found.end() for found in _BREAKS[level].finditer(text)]
        bounds: list[int] | range = list(dict.fromkeys([0, *ends, len(text)]))
    else:
        bounds = range(len(text) + 1)
    first = 0
    while first < len(bounds) - 1:
        # Take as many parts as fit, in steps that double and then halve.
        taken, step, growing = 0, 1, True
        while step:
            last = first + taken + step
            if last < len(bounds) and fits(heading, text[bounds[first] : bounds[last]].strip()):
                taken += step
                step = step * 2 if growing else step // 2
            else:
                step, growing = step // 2, False
        piece = text[bounds[first] : bounds[first + max(taken, 1)]]
        yield from (piece,) if taken else _pieces(piece, heading, fits, level + 1)
        first += max(taken, 1)
