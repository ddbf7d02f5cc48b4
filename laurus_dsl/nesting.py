"""The limit on how deeply JSON, TOML and Python values may nest, and the parsers that keep it.

Within the limit, any code may recurse over a value, print it or pickle it.
"""

from collections import deque
from collections.abc import Callable, Mapping
from types import NoneType
from typing import Any

import msgspec

MAX_DEPTH = 100
TOO_DEEP = f"Lists and objects are nested too deeply: the limit is {MAX_DEPTH} levels"

_SCALARS = frozenset({str, int, float, bool, NoneType})
_CONTAINERS = (dict, list, tuple, set, frozenset, deque, Mapping)


class NestingError(ValueError):
    """Like a parser's error, it is for the caller to say which input this was."""


def check_nesting(value: object, error: Callable[[str], Exception] = NestingError) -> None:
    """Raise `error` if `value` is too deep, as one that contains itself always is."""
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
