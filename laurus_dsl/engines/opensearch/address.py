"""Reading `opensearch+https://host:9200/books?shards=4`."""

import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from msgspec import Struct

from laurus_dsl.diagnostics import quoted
from laurus_dsl.errors import UsageError

_EXAMPLE = "opensearch+http://localhost:9200/books"
_OPTIONS = {"shards": range(1, 1025), "replicas": range(1025)}
# No pattern, list or `_all`: each would reach indexes that were not named.
_is_index_name = re.compile(r'(?![-_+]|\.\.?\Z)[^\s\\/*?"<>|,#:]{1,255}').fullmatch


class Address(Struct, frozen=True):
    is_secure: bool
    host: str
    port: int
    #: Where a proxy serves the cluster, such as `/search`. Usually empty.
    prefix: str
    index: str
    #: `shards` and `replicas`, for an index that is yet to be created.
    options: dict[str, int]

    @property
    def index_path(self) -> str:
        return "/" + quote(self.index, safe="")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        scheme = "https" if self.is_secure else "http"
        return f"opensearch+{scheme}://{host}:{self.port}{self.prefix}/{self.index}"


def read_address(endpoint: str) -> Address:
    """Its errors never repeat `endpoint`, which may hold a password."""
    if "@" in endpoint:
        raise UsageError(
            "An address takes no user name or password. "
            "Set LAURUS_CLUSTER_USER and LAURUS_CLUSTER_PASSWORD."
        )
    malformed = UsageError(f"This is not the address of an index. Write it as {_EXAMPLE}.")
    try:
        url = urlsplit(endpoint.strip())
        host, port = url.hostname or "", url.port
    except ValueError:
        raise malformed from None
    prefix, _, index = url.path.rstrip("/").rpartition("/")
    if not (
        url.scheme in ("opensearch+http", "opensearch+https")
        and re.fullmatch(r"[\w.:-]+", host, re.ASCII)
        and re.fullmatch(r"(/[A-Za-z0-9][\w.~-]*)*", prefix, re.ASCII)
        and index
        and not url.fragment
    ):
        raise malformed
    index = unquote(index)
    if not (_is_index_name(index) and index.isprintable() and index == index.lower()):
        raise UsageError(
            f"{quoted(index)} is not the name of one index or alias. A name is in lower case, "
            "starts with a letter or a digit, and has no spaces, commas or wildcards."
        )
    is_secure = url.scheme.endswith("s")
    port = port or (443 if is_secure else 80)
    return Address(is_secure, host, port, prefix, index, _read_options(url.query))


def _read_options(query: str) -> dict[str, int]:
    options = {}
    for name, text in parse_qsl(query, keep_blank_values=True):
        if (allowed := _OPTIONS.get(name)) is None:
            raise UsageError("An address takes only the options `shards` and `replicas`.")
        if not (re.fullmatch("[0-9]{1,4}", text) and int(text) in allowed):
            raise UsageError(f"`{name}` must be a number from {allowed[0]} to {allowed[-1]:,}.")
        options[name] = int(text)
    return options
