"""Writing any text into a query so that it stays text."""

import re

_PLAIN = re.compile(r"(?!(?:and|or|not)\Z)\w[\w.@/'+-]*", re.IGNORECASE)


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def literal(text: str) -> str:
    """`text` as a value in a query: bare where that is safe, and otherwise in quotes."""
    return text if _PLAIN.fullmatch(text) else quote(text)
