"""Calling the `laurus` wheel: its errors, and closing an engine that other threads are using."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from laurus_dsl.errors import EngineError, LaurusError

#: A `laurus.Index`. The wheel has no type hints.
type Engine = Any


def is_failure(error: BaseException) -> bool:
    """Whether the engine or the disk raised `error`. A Rust panic is not even an `Exception`."""
    if isinstance(error, LaurusError):
        return False
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def reason(error: BaseException) -> str:
    return " ".join(str(error).split()).removeprefix("Error: ").rstrip(".")


@contextmanager
def failing_as(message: str, kind: type[LaurusError] = EngineError) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not is_failure(error):
            raise
        raise kind(f"{message}: {reason(error)}.") from error


def abandon(engine: Engine) -> None:
    """Never close `engine`, not even at exit: closing would save its half-done write."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))


def close_later(engine: Engine) -> None:
    """Freeing a large engine is slow, and a program that is about to end need not wait for it."""
    closer = threading.Timer(0.5, close_when_idle, [engine])
    closer.daemon = True
    try:
        closer.start()
    except PythonFinalizationError:
        abandon(engine)


def close_when_idle(engine: Engine) -> None:
    """The wheel refuses to close under a running call."""
    while True:
        try:
            engine.close()
            return
        except RuntimeError as error:
            if "borrowed" not in str(error):
                raise
            time.sleep(0.001)
