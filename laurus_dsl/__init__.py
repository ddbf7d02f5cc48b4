"""A compiler for the laurus query language, and a client that runs what it compiles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from laurus_dsl.compiler import Compiled as Compiled
    from laurus_dsl.compiler import Compiler as Compiler
    from laurus_dsl.credentials import Credentials as Credentials
    from laurus_dsl.deadline import Deadline as Deadline
    from laurus_dsl.diagnostics import Diagnostic as Diagnostic
    from laurus_dsl.errors import CancelledError as CancelledError
    from laurus_dsl.errors import DocumentError as DocumentError
    from laurus_dsl.errors import EngineError as EngineError
    from laurus_dsl.errors import LaurusError as LaurusError
    from laurus_dsl.errors import NoIndexError as NoIndexError
    from laurus_dsl.errors import QueryError as QueryError
    from laurus_dsl.errors import SchemaError as SchemaError
    from laurus_dsl.errors import TimeLimitError as TimeLimitError
    from laurus_dsl.errors import UnavailableError as UnavailableError
    from laurus_dsl.errors import UsageError as UsageError
    from laurus_dsl.index.index import Index as Index
    from laurus_dsl.index.opening import connect as connect
    from laurus_dsl.index.results import Hit as Hit
    from laurus_dsl.index.results import Results as Results
    from laurus_dsl.index.results import Table as Table
    from laurus_dsl.plan.fusion import RRF as RRF
    from laurus_dsl.plan.fusion import WeightedSum as WeightedSum
    from laurus_dsl.schema.model import Schema as Schema
    from laurus_dsl.semantics.synonyms import Synonyms as Synonyms
    from laurus_dsl.syntax.parser import parse as parse

# Names load on first use, so that each command imports only the stages that it needs.
_NAMES_BY_MODULE = {
    "compiler": "Compiled Compiler",
    "credentials": "Credentials",
    "deadline": "Deadline",
    "diagnostics": "Diagnostic",
    "errors": "DocumentError EngineError LaurusError NoIndexError QueryError SchemaError "
    "CancelledError TimeLimitError UnavailableError UsageError",
    "index.index": "Index",
    "index.opening": "connect",
    "index.results": "Hit Results Table",
    "plan.fusion": "RRF WeightedSum",
    "schema.model": "Schema",
    "semantics.synonyms": "Synonyms",
    "syntax.parser": "parse",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value
