"""The client's model of the engine's analyzers: how text becomes tokens."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, cast

from msgspec import Struct

ENGLISH_STOP_WORDS = frozenset(
    """a about above after again against all am an and any are as at be because been before being
    below between both but by can did do does doing don down during each few for from further had
    has have having he her here hers herself him himself his how i if in into is it its itself just
    me more most my myself no nor not now of off on once only or other our ours ourselves out over
    own s same she should so some such t than that the their theirs them themselves then there
    these they this those through to too under until up very was we were what when where which
    while who whom why will with you your yours yourself yourselves""".split()  # noqa: SIM905
)

Tokenizer = Literal["words", "whitespace", "whole", "opaque"]
NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]

_ascii_words = re.compile(r"\w+").findall
# Unicode's White_Space: Python's own idea of a space also takes in U+001C to U+001F.
_between_spaces = re.compile(r"[\S\x1c-\x1f]+").findall


@cache
def _unicode_words() -> Callable[[str], list[str]]:
    # Unlike `re`, this agrees with the engine that marks are word characters and ½ is not.
    import regex

    return regex.compile(r"\w+").findall


class Analyzer(Struct, frozen=True):
    """An analyzer made of simple parts. Under an "opaque" tokenizer only `fold` is known."""

    tokenizer: Tokenizer
    lowercase: bool = False
    stop_words: frozenset[str] = frozenset()
    normal_form: NormalForm | None = None
    strip: bool = False

    @property
    def modelled(self) -> bool:
        return self.tokenizer != "opaque"

    def fold(self, text: str) -> str:
        """Change characters as the analyzer does, without splitting or dropping anything."""
        text = self._normalized(text)
        return text.lower() if self.lowercase else text

    def split(self, text: str) -> list[str]:
        """The folded tokens of `text`, stop words included."""
        if self.tokenizer == "words" and text.isascii():
            text = text.lower() if self.lowercase else text
            return [text] if text.isalnum() else _ascii_words(text)
        text = self._normalized(text)
        if self.tokenizer == "words":
            tokens = _unicode_words()(text)
        elif self.tokenizer == "whitespace":
            tokens = _between_spaces(text)
        else:
            value = (text.strip() or text) if self.strip else text
            tokens = [value] if value else []
        return [token.lower() for token in tokens] if self.lowercase else tokens

    def tokens(self, text: str) -> list[str]:
        """What the engine indexes for `text`."""
        tokens, stop_words = self.split(text), self.stop_words
        if stop_words.isdisjoint(tokens):
            return tokens
        return [token for token in tokens if token not in stop_words]

    def _normalized(self, text: str) -> str:
        if self.normal_form is None:
            return text
        from unicodedata import normalize

        return normalize(self.normal_form, text)


STANDARD = Analyzer("words", lowercase=True, stop_words=ENGLISH_STOP_WORDS)
KEYWORD = Analyzer("whole")
OPAQUE = Analyzer("opaque")
BUILT_IN = {
    "standard": STANDARD,
    "english": STANDARD,
    "keyword": KEYWORD,
    "simple": Analyzer("words"),
    "noop": OPAQUE,
}
_SIMPLE_FILTERS = {"lowercase", "stop", "strip", "remove_empty", "boost"}


def model_analyzer(spec: object, definitions: Mapping[str, Any]) -> Analyzer:
    """The model of a Text field's `analyzer` option."""
    if spec is None:
        return STANDARD
    if not isinstance(spec, str):
        return OPAQUE
    if spec in BUILT_IN:
        return BUILT_IN[spec]
    try:
        return _model_custom(definitions[spec])
    except KeyError, TypeError, AttributeError:
        return OPAQUE


def _model_custom(definition: Mapping[str, Any]) -> Analyzer:
    filters = definition.get("token_filters", [])
    names = [component["type"] for component in filters]
    forms = [str(part.get("form")).upper() for part in definition.get("char_filters", [])]
    tokenizer = _model_tokenizer(definition["tokenizer"])
    # The engine analyses our tokens again, so only a pipeline that keeps them is modelled.
    repeatable = "stop" not in names or not {"lowercase", "strip"} & {*names[names.index("stop") :]}
    simple = {*names} <= _SIMPLE_FILTERS and forms in ([], ["NFC"], ["NFD"], ["NFKC"], ["NFKD"])
    if not (simple and repeatable):
        return Analyzer("opaque", lowercase="lowercase" in names)
    stop_words = frozenset(
        word
        for component in filters
        if component["type"] == "stop"
        for word in (ENGLISH_STOP_WORDS if component.get("words") is None else component["words"])
    )
    form = cast(NormalForm, forms[0]) if forms else None
    return Analyzer(tokenizer, "lowercase" in names, stop_words, form, "strip" in names)


def _model_tokenizer(component: Mapping[str, Any]) -> Tokenizer:
    match component["type"]:
        case "whitespace":
            return "whitespace"
        case "whole":
            return "whole"
        case "regex" if component.get("pattern", r"\w+") == r"\w+" and not component.get("gaps"):
            return "words"
    return "opaque"
