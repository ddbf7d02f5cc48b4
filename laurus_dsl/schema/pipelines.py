"""Any analyzer, run part by part as the engine runs it. `analysis` is quicker for simple ones."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any
from unicodedata import normalize

import regex
from msgspec import json

from laurus_dsl.schema.stemming import STEMMERS
from laurus_dsl.schema.stop_words import ENGLISH_STOP_WORDS

type _Part = Mapping[str, Any]

_VOICED = dict(
    zip(
        "かきくけこさしすせそたちつてとはひふへほ",
        "がぎぐげござじずぜぞだぢづでどばびぶべぼ",
        strict=True,
    )
)
_VOICED |= {chr(ord(plain) + 0x60): chr(ord(voiced) + 0x60) for plain, voiced in _VOICED.items()}
_UNVOICED = {voiced: plain for plain, voiced in _VOICED.items()}


class Pipeline:
    """Raises `KeyError` or `regex.error` for a definition with a part that is not known."""

    def __init__(self, definition: _Part) -> None:
        tokenizer = definition["tokenizer"]
        self._char_filters = [_char_filter(part) for part in definition.get("char_filters") or ()]
        self._tokenize = _tokenizer(tokenizer)
        self._filters = [
            (part["type"], _token_filter(part)) for part in definition.get("token_filters") or ()
        ]
        #: False for Lindera, whose dictionary may be on another machine. Its tokens here are whole
        #: words, which the dictionary may split further.
        self.is_exact = tokenizer["type"] != "lindera"
        #: The slop that a phrase needs: in a longer text, more n-grams stand among its last ones.
        self.slack = max(tokenizer.get("max_gram", 0) - tokenizer.get("min_gram", 0) - 1, 0)

    def filter_characters(self, text: str) -> str:
        for char_filter in self._char_filters:
            text = char_filter(text)
        return text

    def tokens(self, text: str, *, keep_stop_words: bool = False) -> list[str]:
        tokens = self._tokenize(self.filter_characters(text))
        for name, token_filter in self._filters:
            if not (keep_stop_words and name == "stop"):
                tokens = token_filter(tokens)
        return tokens


@lru_cache(maxsize=64)
def build_pipeline(definition: bytes) -> Pipeline | None:
    try:
        return Pipeline(json.decode(definition))
    except KeyError, TypeError, ValueError, AttributeError, regex.error:
        return None


def _rust_regex(pattern: str) -> regex.Pattern[str]:
    def respelled(found: regex.Match[str]) -> str:
        return f"\\U{found[1]:0>8}" if found[1] else r"\Z" if found[0] == r"\z" else found[0]

    # Version 1 has the set operations, such as `[\w&&[^\d]]`.
    return regex.compile(regex.sub(r"\\[xuU]\{(\w+)\}|\\.", respelled, pattern), regex.V1)


def _char_filter(part: _Part) -> Callable[[str], str]:
    match part["type"]:
        case "unicode_normalization":
            normalize(part["form"].upper(), "a")
            return partial(normalize, part["form"].upper())
        case "pattern_replace":  # The replacement is plain text: `$1` is not expanded.
            return partial(_rust_regex(part["pattern"]).sub, lambda _: str(part["replacement"]))
        case "mapping":
            longest_first = sorted(part["mapping"], key=len, reverse=True)
            keys = regex.compile("|".join(map(regex.escape, longest_first)) or "(?!)")
            return partial(keys.sub, lambda found: str(part["mapping"][found[0]]))
        case "japanese_iteration_mark":
            marks = "々" * part.get("kanji", True) + "ゝゞヽヾ" * part.get("kana", True)
            return partial(regex.compile(f"[{marks}]+" if marks else "(?!)").sub, _repeated)
    raise KeyError(part["type"])


def _repeated(marks: regex.Match[str]) -> str:
    """The characters that a run of iteration marks stands for: `いすゞ` is `いすず`."""
    start = max(marks.start() - len(marks[0]), 0)
    letters = []
    for mark, letter in zip(marks[0], marks.string[start : marks.end()], strict=False):
        same_script = (letter < "ァ") == (mark < "ァ")
        table = {} if mark == "々" or not same_script else _VOICED if mark in "ゞヾ" else _UNVOICED
        letters.append(table.get(letter, letter))
    return "".join(letters)


def _tokenizer(part: _Part) -> Callable[[str], list[str]]:
    match part["type"]:
        case "whole":
            return lambda text: [text] if text else []
        case "whitespace" | "lindera":
            return regex.compile(r"\P{White_Space}+").findall
        case "unicode_word":
            pieces = regex.compile(r"(?sw).+?\b|.+").findall
            has_letter = regex.compile(r"[\p{Alphabetic}\p{N}]").search
            return lambda text: [*filter(has_letter, pieces(text))]
        case "ngram":
            least, most = part["min_gram"], part["max_gram"]
            return lambda text: [
                text[start:end]
                for start in range(len(text))
                for end in range(start + least, min(start + most, len(text)) + 1)
            ]
        case "regex":
            pattern = _rust_regex(part.get("pattern", r"\w+"))
            if part.get("gaps"):
                return lambda text: [*filter(None, pattern.split(text)[:: pattern.groups + 1])]
            return lambda text: [found[0] for found in pattern.finditer(text)]
    raise KeyError(part["type"])


def _token_filter(part: _Part) -> Callable[[list[str]], list[str]]:
    match part["type"]:
        case "lowercase":
            return lambda tokens: [token.lower() for token in tokens]
        case "stop":
            words = ENGLISH_STOP_WORDS if part.get("words") is None else frozenset(part["words"])
            return lambda tokens: [token for token in tokens if token not in words]
        case "stem":
            stem = STEMMERS[part.get("stem_type") or "porter"]
            return lambda tokens: [*map(stem, tokens)]
        case "limit":
            return lambda tokens: tokens[: part["limit"]]
        case "strip":
            return lambda tokens: [token.strip() or token for token in tokens]
        case "remove_empty":
            return lambda tokens: [*filter(None, tokens)]
        case "boost" | "flatten_graph":
            return list
    raise KeyError(part["type"])
