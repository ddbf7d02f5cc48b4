"""Time limits and cancelling, for whatever runs inside a `with Deadline(...)` block.

    deadline = Deadline()              # no time limit of its own
    with deadline:                     # in the thread that works
        index.search("rust")           # raises CancelledError
    deadline.cancel()                  # from any other thread

Deadlines nest, and all that enclose the work hold. Work calls `check` between its steps, gives
`remaining` to the network, and uses `on_cancel` to break off a call that blocks.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from typing import Self

from laurus_dsl.errors import CancelledError, TimeLimitError, UsageError

DEFAULT_TIMEOUT = 30.0
_ACTIVE: ContextVar[tuple[Deadline, ...]] = ContextVar("deadlines", default=())


class Deadline:
    """Ends `seconds` after it is made, or when it is cancelled. One thread enters it at a time."""

    __slots__ = ("_callbacks", "_enclosing", "_end", "cancellable", "cancelled", "seconds")

    def __init__(self, seconds: float = inf, *, cancellable: bool = True) -> None:
        self.seconds = seconds
        #: Whether calls must be made ready to be broken off, which costs some time.
        self.cancellable = cancellable
        self.cancelled = False
        self._end = time.monotonic() + seconds
        self._callbacks: list[Callable[[], object]] = []

    def __enter__(self) -> Self:
        self._enclosing = _ACTIVE.get()
        _ACTIVE.set((*self._enclosing, self))
        return self

    def __exit__(self, *exception: object) -> None:
        _ACTIVE.set(self._enclosing)

    def over[T](self, items: Iterator[T]) -> Iterator[T]:
        """`items`, each made within this deadline. A generator cannot itself stay in a block."""
        while True:
            with self:
                check()
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item

    def cancel(self) -> None:
        """Stop the work. Any thread may call this, before the block is entered too."""
        self.cancelled = True
        for callback in self._callbacks.copy():
            callback()


def require_seconds(timeout: object) -> None:
    if not (isinstance(timeout, (int, float)) and 0 < timeout <= 1e9):
        raise UsageError("`timeout` must be a number of seconds, more than zero.")


def check() -> None:
    """Raise `CancelledError` or `TimeLimitError` if the work should stop."""
    for deadline in _ACTIVE.get():
        if deadline.cancelled:
            raise CancelledError("The search was cancelled.")
        if time.monotonic() >= deadline._end:
            raise TimeLimitError(
                f"The search was stopped at its time limit of {deadline.seconds:g} seconds. "
                "Narrow the query, or raise `timeout`."
            )


def remaining(default: float = inf) -> float:
    """The seconds until the nearest time limit, or `default` where none is set."""
    end = min((deadline._end for deadline in _ACTIVE.get()), default=inf)
    return default if end == inf else max(end - time.monotonic(), 0.0)


def time_limit(default: float) -> float:
    """The whole length of the time limit that `remaining` counts down."""
    nearest = min(_ACTIVE.get(), key=lambda deadline: deadline._end, default=None)
    return default if nearest is None or nearest.seconds == inf else nearest.seconds


def is_cancellable() -> bool:
    return any(deadline.cancellable for deadline in _ACTIVE.get())


@contextmanager
def on_cancel(callback: Callable[[], object]) -> Iterator[None]:
    """Within the block, cancelling also calls `callback`, in the thread that cancels."""
    active = _ACTIVE.get()
    for deadline in active:
        deadline._callbacks.append(callback)
    try:
        if any(deadline.cancelled for deadline in active):
            callback()
        yield
    finally:
        for deadline in active:
            deadline._callbacks.remove(callback)
