"""argparse's parser, able to take `-spam` and `--sort -year` as values."""

import argparse
import re
import sys
from collections.abc import Iterable
from typing import Any, NoReturn

from laurus_dsl.diagnostics import abridged

# No argument of a process can hold a NUL.
_MASK = "\0"
# argparse takes negative numbers as values by itself.
_looks_like_option = re.compile(r"-(?!-|\d*\Z)").match


class Parser(argparse.ArgumentParser):
    #: Once this is set, any other word that starts with one dash is a value. argparse has no such
    #: setting, so the word is masked while it parses: `-spam` passes through as `\0-spam`.
    short_options: tuple[str, ...] | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.suggest_on_error = True

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        words = sys.argv[1:] if args is None else args
        if (known := self.short_options) is None:
            return super().parse_known_args(words, namespace)
        masked = [_MASK + w if _looks_like_option(w) and w not in known else w for w in words]
        parsed, rest = super().parse_known_args(masked, namespace)
        vars(parsed).update({name: _unmasked(value) for name, value in vars(parsed).items()})
        return parsed, _unmasked(rest)

    def error(self, message: str) -> NoReturn:
        from laurus_dsl.display.problems import printable

        message = message.replace(repr(f"{_MASK}-")[1:-1], "-").replace(_MASK, "")
        super().error(abridged(printable(message)))


def _unmasked(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_unmasked, value))
    return value.removeprefix(_MASK) if isinstance(value, str) else value
