"""Sharing a long file's queries among processes, a few batches at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_BATCH = 500


def in_processes(
    work: Callable[[str], _Result],
    items: Iterator[_Item],
    text_of: Callable[[_Item], str],
    jobs: int,
) -> Iterator[tuple[_Item, _Result]]:
    """Each item with the result of `work` on its text, in order."""
    pending: deque[tuple[list[_Item], Future[list[_Result]]]] = deque()
    # A fork would be quicker to start, but is not safe once gRPC has fetched the schema.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        while (batch := list(islice(items, _BATCH))) or pending:
            if batch:
                pending.append((batch, pool.submit(_each, work, list(map(text_of, batch)))))
            if not batch or len(pending) > 2 * jobs:
                done, results = pending.popleft()
                yield from zip(done, results.result(), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _each(work: Callable[[str], _Result], texts: list[str]) -> list[_Result]:
    return list(map(work, texts))


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
