"""The only door to the engines. Each is imported when it is first asked for."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from laurus_dsl.errors import UsageError

if TYPE_CHECKING:
    from laurus_dsl.credentials import Credentials
    from laurus_dsl.execute.engine import Engine
    from laurus_dsl.plan.steps import Dialect
    from laurus_dsl.semantics.mistakes.rule import TargetRules


@cache
def default_dialect() -> Dialect:
    """What a query is compiled for when there is no index."""
    from laurus_dsl.engines.laurus.dialect import LaurusDialect

    return LaurusDialect()


def open_directory(path: Path, patience: float) -> Engine:
    from laurus_dsl.engines.laurus.directory.backend import DirectoryBackend
    from laurus_dsl.engines.laurus.engine import LaurusEngine

    return LaurusEngine(DirectoryBackend(path, patience))


def takes_credentials(target: str) -> bool:
    return target.lstrip().lower().startswith(("opensearch+", "opensearch://"))


def open_endpoint(endpoint: str, timeout: float, credentials: Credentials) -> Engine:
    if takes_credentials(endpoint):
        from importlib.util import find_spec

        if not find_spec("urllib3"):
            raise UsageError(
                "A cluster needs the `opensearch` extra. "
                'In a clone of laurus-dsl, run: pip install ".[opensearch]"'
            )
        from laurus_dsl.engines.opensearch.engine import OpenSearchEngine

        return OpenSearchEngine(endpoint, timeout, credentials)
    from laurus_dsl.engines.laurus.engine import LaurusEngine
    from laurus_dsl.engines.laurus.server.backend import ServerBackend

    return LaurusEngine(ServerBackend(endpoint, timeout))


def raw_target() -> TargetRules:
    """The linter's rules for queries that go to the engine without being compiled."""
    from laurus_dsl.engines.laurus.raw.rules import TARGET

    return TARGET
