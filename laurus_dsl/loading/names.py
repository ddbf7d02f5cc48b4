"""From column names as people write them to field names that a query can address."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import listed, suggestion
from laurus_dsl.errors import UsageError

ID_NAMES = ("_id", "id")
LATITUDES = frozenset({"lat", "latitude"})
LONGITUDES = frozenset({"lon", "lng", "long", "longitude"})


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """What stays of a name without its letter case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name


def matching(name: str, choices: Collection[str]) -> str | None:
    """`name` if it is a choice, or else the only choice that it spells another way."""
    wanted = folded(name)
    found = [choice for choice in choices if folded(choice) == wanted]
    return name if name in found else found[0] if len(found) == 1 else None


def named_column(name: str, columns: Collection[str], option: str) -> str:
    found = matching(name, columns)
    if found is None:
        hint = suggestion(name, columns, f"It has {listed(columns)}.")
        raise UsageError(f"{option}: the file has no column {quoted(name)}. {hint}")
    return found


def field_name(column: str) -> str:
    """`Prix (été)` becomes `Prix_ete`. Other scripts become code points, the same in any file."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", column))
    plain = unicodedata.normalize("NFC", plain)
    spelled = re.sub(r"[^\W\x00-\x7f]", lambda letter: f"u{ord(letter[0]):04x}", plain)
    name = re.sub(r"[^A-Za-z0-9_.]+", "_", spelled).lstrip("_.")
    if name != column:
        name = name.rstrip("_.")
    return name if name[:1].isalpha() else f"field_{name}".rstrip("_")


def words(name: str) -> list[str]:
    """`postalCode` and `Postal code` are both `postal`, `code`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
