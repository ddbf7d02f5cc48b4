"""Word forms, by Snowball's stemmers."""

import threading
from collections.abc import Collection, Iterable
from functools import cache
from unicodedata import category

LANGUAGES = frozenset(
    """ar ca da de el en eo es et eu fi fr ga hi hu hy id it lt ne nl no pt ro ru sr sv ta tr
    yi""".split()  # noqa: SIM905
)
_MOST_REMEMBERED = 200_000


class Stems(dict[str, str]):
    """Each token's stem, worked out when it is first looked up. Safe to share between threads."""

    def __init__(self, language: str) -> None:
        from Stemmer import Stemmer

        self._stem = Stemmer(language, 0).stemWord
        self._turn = threading.Lock()
        self._is_english = language == "en"

    def forms_among(self, tokens: Iterable[str], stems: Collection[str]) -> dict[str, str]:
        """The tokens that have one of the stems, each with its own."""
        if self._is_english:
            # Its stems keep any first letter but these two, which spares most tokens the look-up.
            initials = {"'", "Y", *(stem[:1] for stem in stems)}
            tokens = [token for token in tokens if token[:1] in initials]
        return {token: stem for token in tokens if (stem := self[token]) in stems}

    def __missing__(self, token: str) -> str:
        with self._turn:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            stem: str = self._stem(token) or token
            self[token] = stem
        return stem


def has_forms(token: str) -> bool:
    """Codes, numbers, symbols and single characters are only ever themselves."""
    return len(token) > 1 and (token.isalpha() if token.isascii() else category(token[0])[0] == "L")


@cache
def stems_of(language: str) -> Stems:
    return Stems(language)
