"""The client's model of the engine's analyzers: how text becomes tokens."""

import re
from collections.abc import Callable, Mapping
from copy import replace
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, Literal, cast

from msgspec import Struct, json

from laurus_dsl.schema import universal
from laurus_dsl.schema.stop_words import ENGLISH_STOP_WORDS, JAPANESE_STOP_WORDS

if TYPE_CHECKING:
    from laurus_dsl.schema.pipelines import Pipeline

Tokenizer = Literal["words", "whitespace", "whole", "universal", "opaque"]
NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]

# Splitting ASCII text at spaces takes a quarter of the time of finding its words by a regex.
_WORDS_ONLY = re.sub(rb"\W", b" ", bytes(range(256)))
# Unicode's White_Space: Python's own idea of a space also takes in U+001C to U+001F.
_between_spaces = re.compile(r"[\S\x1c-\x1f]+").findall


@cache
def _unicode_words() -> Callable[[str], list[str]]:
    # Unlike `re`, this agrees with the engine that marks are word characters and ½ is not.
    import regex

    return regex.compile(r"\w+").findall


class Analyzer(Struct, frozen=True):
    """An analyzer made of simple parts. Any other has the tokenizer "opaque", and a `pipeline`."""

    tokenizer: Tokenizer
    lowercase: bool = False
    stop_words: frozenset[str] = frozenset()
    normal_form: NormalForm | None = None
    strip: bool = False
    #: Its definition as JSON, if all its parts are known and it is not a simple one.
    definition: bytes | None = None
    #: The language whose word forms match one another.
    language: str | None = None
    #: Whether the field holds a list, whose items are analysed one by one.
    is_list: bool = False

    @property
    def modelled(self) -> bool:
        """Whether its tokens are known, and stay the same when they are analysed again."""
        return self.tokenizer != "opaque"

    @property
    def pipeline(self) -> Pipeline | None:
        if self.definition is None:
            return None
        from laurus_dsl.schema.pipelines import build_pipeline

        return build_pipeline(self.definition)

    @property
    def has_tokens(self) -> bool:
        """Whether `tokens` is exact, so that a clause can be checked against a stored value."""
        return self.modelled or ((pipeline := self.pipeline) is not None and pipeline.is_exact)

    def fold(self, text: str) -> str:
        """Change characters as the analyzer does, without splitting or dropping anything."""
        text = (
            pipeline.filter_characters(text)
            if (pipeline := self.pipeline)
            else self._normalized(text)
        )
        return text.lower() if self.lowercase else text

    def split(self, text: str) -> list[str]:
        """The folded tokens of `text`, stop words included."""
        if (tokenizer := self.tokenizer) in ("words", "universal") and text.isascii():
            text = text.lower() if self.lowercase else text
            if text.isalnum():
                return [text]
            if tokenizer == "universal" and ("+" in text or "#" in text or "\x1f" in text):
                return universal.ascii_tokens(text)
            return text.encode().translate(_WORDS_ONLY).decode().split()
        if pipeline := self.pipeline:
            return pipeline.tokens(text, keep_stop_words=True)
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
        if self.tokenizer == "opaque" and (pipeline := self.pipeline):
            return pipeline.tokens(text)
        tokens = self.split(text)
        return self.without_stop_words(tokens) if self.stop_words else tokens

    def without_stop_words(self, tokens: list[str]) -> list[str]:
        return list(filterfalse(self.stop_words.__contains__, tokens))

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
_UNIVERSAL = Analyzer("universal", True, definition=json.encode(universal.DEFINITION))
#: Our own analyzers. The first two may end in a language, as in `universal:en`.
OWN = {
    "universal": _UNIVERSAL,
    "list": replace(_UNIVERSAL, is_list=True),
    "keywords": Analyzer("whole", is_list=True),
}
_SIMPLE_FILTERS = {"lowercase", "stop", "strip", "remove_empty", "boost", "flatten_graph"}
_JAPANESE = {
    "char_filters": [
        {"type": "unicode_normalization", "form": "nfkc"},
        {"type": "japanese_iteration_mark"},
    ],
    "tokenizer": {"type": "lindera"},
    "token_filters": [
        {"type": "lowercase"},
        {"type": "stop", "words": sorted(JAPANESE_STOP_WORDS)},
    ],
}


def model_analyzer(spec: object, definitions: Mapping[str, Any]) -> Analyzer:
    """The model of a Text field's `analyzer` option."""
    if spec is None:
        return STANDARD
    if not isinstance(spec, str):
        is_japanese = isinstance(spec, Mapping) and spec.get("language") == "japanese"
        return _model_custom(_JAPANESE) if is_japanese else OPAQUE
    if spec in BUILT_IN:
        return BUILT_IN[spec]
    name, _, language = spec.partition(":")
    if name in OWN and spec not in definitions:
        return replace(OWN[name], language=language or None)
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
    if not (simple and repeatable) or tokenizer == "opaque":
        stems = (part.get("stem_type") != "identity" for part in filters if part["type"] == "stem")
        lowercase = "lowercase" in names or any(stems)
        return Analyzer("opaque", lowercase, definition=json.encode(definition, order="sorted"))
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
