"""Fitting documents into a model's context, and saying what that cost."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, takewhile
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from laurus_dsl.display.problems import listed
from laurus_dsl.execute.highlight import Highlighter

type Fields = dict[str, Any]
type MaxChars = Annotated[
    int, Meta(ge=1_000, le=10_000_000, description="Roughly the most characters to return")
]
type IncludeVectors = Annotated[bool, Meta(description="Also return the vector fields")]
type FieldNames = Annotated[
    list[str] | str | None, Meta(description="The fields to return. By default all but vectors")
]
DEFAULT_MAX_CHARS = 20_000

_MARK = "…[{} more characters cut]"
_MARK_LENGTH = len(_MARK.format(10**9))
_ENDS_IN_MARK = re.compile(r"…\[\d+ more characters cut]\Z")
_MOST_NAMES_LISTED = 10
_MOST_PIECES = 3
_SHORTEST_PIECE = 150
_GAP = " … "


class Fitted(NamedTuple):
    #: The leading documents that fit.
    documents: list[Fields]
    #: The length to which texts were cut, if any was.
    cut_at: int | None = None
    #: The fields that had to go for even one document to fit.
    dropped: tuple[str, ...] = ()


def fit(documents: list[Fields], overheads: list[int], budget: int, shortest: int) -> Fitted:
    """Cut the longest texts, down to `shortest` characters, and then give up the last documents.

    `overheads` are the characters that each document brings with it. The first always stays.
    Ten texts of 5,000 characters and a budget of 20,000 give ten texts cut to about 1,950; with a
    budget of 1,000 and `shortest` 200, four are left.
    """
    if not documents or size_of(documents) + sum(overheads) <= budget:
        return Fitted(documents)
    # Bytes become base64 text, which can be cut.
    documents = msgspec.to_builtins(documents)
    sizes = (size_of(_cut(one, shortest)) + n for one, n in zip(documents, overheads, strict=True))
    count = max(1, len(list(takewhile(lambda total: total <= budget, accumulate(sizes)))))
    documents, budget = documents[:count], budget - sum(overheads[:count])
    dropped = _excess_fields(documents[0], budget) if count == 1 else ()
    if dropped:
        gone = set(dropped)
        documents = [{name: value for name, value in documents[0].items() if name not in gone}]
    if size_of(documents) <= budget:
        return Fitted(documents, None, dropped)
    length = bisect_right(
        range(1, budget), budget, key=lambda n: size_of([_cut(one, n) for one in documents])
    )
    cut = [_cut(one, length) for one in documents]
    return Fitted(cut, None if cut == documents else length, dropped)


def cut_round_matches(cut: Fields, whole: Fields, length: int, highlighter: Highlighter) -> None:
    """In each text of `cut` that is only a start, put the pieces round the matches instead."""
    most = max(1, min(_MOST_PIECES, length // _SHORTEST_PIECE))
    for name, text in whole.items():
        if type(text) is str and cut.get(name, text) != text:
            pieces = highlighter.snippets(name, text, length // most - len(_GAP), most)
            if any(piece.start + piece.matches[-1].end > length for piece in pieces):
                kept = "".join(_GAP * bool(piece.start) + piece.text for piece in pieces)[:length]
                cut[name] = kept + _MARK.format(len(text) - len(kept))


def is_cut(value: object) -> bool:
    """Whether `value` is a text as we shortened it."""
    return isinstance(value, str) and _ENDS_IN_MARK.search(value[-_MARK_LENGTH:]) is not None


def leave_out(documents: Iterable[Fields], names: tuple[str, ...]) -> list[str] | None:
    """Remove these fields in place. Returns the names that were there, if any was."""
    found = {name for one in documents for name in names if one.pop(name, None) is not None}
    return sorted(found) or None


def notes_on(fitted: Fitted) -> list[str]:
    """What became of the documents that were kept, and how to get the rest."""
    notes = []
    if fitted.cut_at is not None:
        notes.append(
            f"Texts were cut to {fitted.cut_at} characters to fit `max_chars`. For the rest, raise "
            "it, or call get_documents with the id, one of the `fields` and `text_offset`."
        )
    if fitted.dropped:
        names = listed(fitted.dropped, _MOST_NAMES_LISTED)
        notes.append(f"Left out to fit `max_chars`: {names}. Raise it, or ask for fewer `fields`.")
    return notes


def size_of(value: object) -> int:
    return len(msgspec.json.encode(value).decode())


def _cut(document: Fields, length: int) -> Fields:
    return {
        name: value[:length] + _MARK.format(len(value) - length)
        if type(value) is str and len(value) > length + _MARK_LENGTH
        else value
        for name, value in document.items()
    }


def _excess_fields(document: Fields, budget: int) -> tuple[str, ...]:
    """The largest fields, as many as must go for the rest to fit with a line of each text."""
    sizes = {name: size_of({name: value}) for name, value in _cut(document, 80).items()}
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    kept = bisect_right(list(accumulate(sizes[name] for name in smallest_first)), budget - 3)
    return tuple(reversed(smallest_first[kept:]))
