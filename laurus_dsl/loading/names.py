"""From column names as people write them to the names of fields."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from laurus_dsl.diagnostics import quoted
from laurus_dsl.display.problems import listed, suggestion
from laurus_dsl.errors import UsageError
from laurus_dsl.schema.fields import RESERVED_NAMES
from laurus_dsl.schema.names import PLAIN_NAME, plain_name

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


def field_name(column: str, *, is_header: bool, is_classic: bool) -> str:
    """The column's own name. A header of one plain word is capitalised only for looks."""
    name = " ".join(column.split())
    if is_classic or not name or not name.isprintable() or name in (*RESERVED_NAMES, "_exists_"):
        name = plain_name(column)
    return name.lower() if is_header and PLAIN_NAME.fullmatch(name) else name


def words(name: str) -> list[str]:
    """`postalCode` and `Postal code` are both `postal`, `code`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
