"""Connecting to an index, on a server or in a directory."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from laurus_dsl.credentials import Credentials
from laurus_dsl.deadline import DEFAULT_TIMEOUT, require_seconds
from laurus_dsl.embedding import Embedder
from laurus_dsl.engines import open_directory, open_endpoint
from laurus_dsl.errors import UsageError
from laurus_dsl.index.index import Index

_URL = re.compile(r"\s*[A-Za-z][\w+.-]*://")
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\w:.]+\]):\d+")


def connect(
    target: str | os.PathLike[str],
    *,
    embedders: Mapping[str, Embedder] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    credentials: Credentials | None = None,
) -> Index:
    """Connect to a directory, a laurus server or a cluster.

    A server is an `http://` or `https://` URL, or `host:port`. A cluster's index is a URL such as
    `opensearch+https://host:9200/books`, whose `credentials` come from the environment by default.

    `embedders` turn text into vectors on the client, by field. `timeout` is how many seconds a
    search may take. A call waits a third of that for a directory that another process holds.
    """
    if isinstance(target, str) and (
        _URL.match(target) or (_HOST_AND_PORT.fullmatch(target) and not os.path.isdir(target))
    ):
        return connect_server(target, embedders=embedders, timeout=timeout, credentials=credentials)
    return connect_directory(target, embedders=embedders, timeout=timeout)


def connect_server(
    endpoint: str,
    *,
    embedders: Mapping[str, Embedder] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    credentials: Credentials | None = None,
) -> Index:
    """Connect to a `laurus serve` or a cluster. Raises `UnavailableError` unless it answers."""
    require_seconds(timeout)
    engine = open_endpoint(endpoint, timeout, credentials or Credentials.from_environment())
    return Index(engine, embedders, timeout=timeout)


def connect_directory(
    path: str | os.PathLike[str],
    *,
    embedders: Mapping[str, Embedder] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Index:
    """Open the index in a directory. Where there is none, nothing is made until `create_index`."""
    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        raise UsageError("Name an index: a directory, or a URL such as http://localhost:50051.")
    require_seconds(timeout)
    directory = os.path.expanduser(path)
    if os.path.exists(directory) and not os.path.isdir(directory):
        raise UsageError(f"{directory} is a file, and an index is a directory.")
    return Index(open_directory(Path(directory), timeout / 3), embedders, timeout=timeout)
