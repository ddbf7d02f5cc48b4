"""Sharing a long file's queries among processes, a few batches at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice

_BATCH = 500


def in_processes[Result, Item](
    work: Callable[[str], Result],
    items: Iterator[Item],
    text_of: Callable[[Item], str],
    jobs: int,
) -> Iterator[tuple[Item, Result]]:
    """Each item with the result of `work` on its text, in order."""
    pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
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


def _each[Result](work: Callable[[str], Result], texts: list[str]) -> list[Result]:
    return list(map(work, texts))


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
