"""The one record in which every stage reports a problem with a query."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

Severity = Literal["error", "warning"]
_LONGEST_WORD, _LONGEST_LINE, _LONGEST_MESSAGE = 240, 700, 1_800
_MOST_LINES = 30


class Span(NamedTuple):
    """Character offsets into the query text; `end` is exclusive."""

    start: int
    end: int

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end


class Edit(Struct, frozen=True):
    span: Span
    text: str


class Fix(Struct, frozen=True):
    """Edits that cure a problem. A fix is safe only if hits and scores stay the same."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Diagnostic(Struct, frozen=True):
    rule: str
    severity: Severity
    span: Span
    message: str
    hints: tuple[str, ...] = ()
    fix: Fix | None = None


def replacement(span: Span, text: str, *, safe: bool = False) -> Fix:
    """The fix that puts `text` in place of `span`."""
    title = f"Write {quoted(text)}" if text else "Remove it"
    return Fix(title, (Edit(span, text),), safe)


def insertion(position: int, text: str) -> Edit:
    return Edit(Span(position, position), text)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits from left to right, skipping any that overlaps an earlier one."""
    pieces: list[str] = []
    position = 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        if edit.span.start >= position:
            pieces += (text[position : edit.span.start], edit.text)
            position = edit.span.end
    return "".join(pieces) + text[position:]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(text: str, limit: int = 60) -> str:
    """Users' text for a message: in backticks, of bounded length, with no control characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return f"`{text}`"


def abridged(message: str) -> str:
    """A message of bounded length, whatever input it echoes.

    An overlong word, line or whole loses its middle, so the cause at either end stays.
    """
    lines = _without_middle(message, _LONGEST_MESSAGE).split("\n")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : 1 - _MOST_LINES // 2] = ["…"]
    lines = [re.sub(r"[^ ]+", lambda w: _without_middle(w[0], _LONGEST_WORD), one) for one in lines]
    return "\n".join(_without_middle(line, _LONGEST_LINE) for line in lines)


def _without_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells, if any is near enough."""
    return _closest(word[:100].casefold(), tuple(choices))


@lru_cache(maxsize=32)  # An editor asks again at every keystroke.
def _closest(wanted: str, choices: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches  # Only mistakes pay for this import.

    by_folded = {choice.casefold(): choice for choice in choices}
    near = list(by_folded)
    if len(near) > 100:  # difflib is slow on this many.
        from rapidfuzz import fuzz, process

        near = [found[0] for found in process.extract(wanted, near, scorer=fuzz.ratio, limit=3)]
    matches = get_close_matches(wanted, near, n=1, cutoff=0.6)
    return by_folded[matches[0]] if matches else None


#: The rule of the warning that comes with every result that may not be exact.
INCOMPLETE = "incomplete"


def incomplete(span: Span, reason: str, *hints: str) -> Diagnostic:
    return Diagnostic(INCOMPLETE, "warning", span, f"The result may not be exact: {reason}", hints)


def unchecked(span: Span, field: str, cause: str = "is not stored") -> Diagnostic:
    reason = f"the engine may get this clause wrong, and {quoted(field)} {cause}"
    return incomplete(span, f"{reason}, so it goes unchecked")
