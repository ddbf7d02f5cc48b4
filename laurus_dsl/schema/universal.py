"""One analyzer for any script, with no dictionary and no stop list.

Scripts that put no space between words give one token a character, so that a phrase finds any
substring. `DEFINITION` is stored with each index that uses it, and so can never change.
"""

import re

#: Stands between the items of a list, where an engine holds them as one text.
SEPARATOR = "\x1f"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Letters of their own, which decomposing would turn into others.
_KEPT = {"и\u0306": "й", "і\u0308": "ї", "у\u0306": "ў", "г\u0301": "ѓ", "к\u0301": "ќ"}
_FOLDED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "œ": "oe", "æ": "ae", "þ": "th"}
_SINGLE = {"ß": "ss", "ẞ": "ss", "ı": "i", "ς": "σ", "Σ": "σ"}
# Accents; Hebrew and Arabic vowel points; soft hyphens, joiners and emoji variants.
_MARKS = r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640\u00ad\u200c\u200d\ufe00-\ufe0f]"

DEFINITION = {
    "char_filters": [
        {"type": "mapping", "mapping": {"™": " "}},  # Or it would join its word, as "TM".
        {"type": "unicode_normalization", "form": "nfkd"},
        {
            "type": "mapping",
            "mapping": _SINGLE
            | {
                case(old): new
                for old, new in (_KEPT | _FOLDED).items()
                for case in (str, str.upper)
            },
        },
        {"type": "pattern_replace", "pattern": _MARKS, "replacement": ""},
        {"type": "unicode_normalization", "form": "nfc"},
    ],
    "tokenizer": {
        "type": "regex",
        "pattern": rf"[A-Za-z](?:\+\+|#)|\p{{Regional_Indicator}}{{2}}"
        rf"|[{_UNSPACED}\p{{Extended_Pictographic}}\x1f]|[\w&&[^{_UNSPACED}]]+",
    },
    "token_filters": [{"type": "lowercase"}],
}
#: The same tokens, much sooner, for ASCII text in lower case.
ascii_tokens = re.compile(r"[a-z](?:\+\+|#)|\w+|\x1f").findall
