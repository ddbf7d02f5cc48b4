"""How deep and how large JSON, TOML and Python values are, and parsers that limit the depth.

Within the limit, any code may recurse over a value, print it or pickle it.
"""

import sys
from collections import deque
from collections.abc import Callable, Mapping, Sized
from types import NoneType
from typing import Any

import msgspec

MAX_DEPTH = 100
TOO_DEEP = f"Lists and objects are nested too deeply: the limit is {MAX_DEPTH} levels"

_SCALARS = frozenset({str, int, float, bool, NoneType})
_NUMBERS = frozenset({int, float})
_CONTAINERS = (dict, list, tuple, set, frozenset, deque, Mapping)


class NestingError(ValueError):
    """Like a parser's error, it is for the caller to say which input this was."""


def check_nesting(value: object, error: Callable[[str], Exception] = NestingError) -> None:
    """Raise `error` if `value` is too deep, as one that contains itself always is."""
    if type(value) is dict and _SCALARS.issuperset(map(type, value.values())):
        return
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # By identity, or a list that holds itself twice would double at each level.
        containers = {
            id(item): item
            for item in level
            if type(item) not in _SCALARS and isinstance(item, _CONTAINERS)
        }
        if not containers:
            return
        level = []
        for container in containers.values():
            items = container.values() if isinstance(container, (dict, Mapping)) else container
            if not _SCALARS.issuperset(map(type, items)):
                level += items
    raise error(TOO_DEEP)


def content_size(value: object, most: int) -> int:
    """The characters, bytes and items in `value`. Counting stops once it is past `most`."""
    size, pending = 0, [value]
    seen: set[int] = set()  # A list may contain itself.
    for item in pending:
        if type(item) is str:
            size += len(item)
        elif type(item) in _SCALARS:
            continue
        elif not isinstance(item, _CONTAINERS):
            size += _length(item)
        elif id(item) not in seen:
            seen.add(id(item))
            size += len(item)
            if size > most:
                break
            if isinstance(item, (dict, Mapping)):
                pending += item.values()
            elif not _NUMBERS.issuperset(map(type, item)):
                pending += item
    return size


def _length(value: object) -> int:
    try:
        return len(value) if isinstance(value, Sized) else 0
    except TypeError:  # An array of no dimensions.
        return 0
    except OverflowError:  # A range.
        return sys.maxsize


def parse_json(text: str | bytes, decode: Callable[[Any], Any] = msgspec.json.decode) -> Any:
    """Raises a `ValueError`: the decoder's own, or a `NestingError`."""
    value = _run_parser(decode, text)
    if len(text) > 2 * MAX_DEPTH and (isinstance(text, bytes) or _has_many_brackets(text)):
        check_nesting(value)
    return value


def parse_json_at(
    text: str, start: int, raw_decode: Callable[[str, int], tuple[Any, int]]
) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    value, end = _run_parser(raw_decode, text, start)
    if end - start > 2 * MAX_DEPTH and _has_many_brackets(text[start:end]):
        check_nesting(value)
    return value, end


def parse_toml(text: str) -> Any:
    value = _run_parser(msgspec.toml.decode, text)
    check_nesting(value)
    return value


def _has_many_brackets(text: str) -> bool:
    """Counting is much quicker than walking the value, and clears nearly every row of a file."""
    return text.count("[") + text.count("{") > MAX_DEPTH


def _run_parser(parse: Callable[..., Any], *arguments: object) -> Any:
    try:
        return parse(*arguments)
    except RecursionError:  # The parsers have no limit of their own but the size of the stack.
        raise NestingError(TOO_DEEP) from None
