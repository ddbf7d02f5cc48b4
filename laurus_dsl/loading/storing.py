"""Write checked rows to an index, keeping count of what is committed."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from laurus_dsl.display.progress import Progress
from laurus_dsl.errors import LaurusError
from laurus_dsl.loading.batches import BATCH_ROWS
from laurus_dsl.loading.checking import CheckedRows
from laurus_dsl.loading.report import LoadReport
from laurus_dsl.schema.model import Schema

if TYPE_CHECKING:
    from laurus_dsl.index.store import Store

#: After a crash, at most this many documents may or may not have been stored.
COMMIT_EVERY = 50_000
#: A load commits sooner for a client that waits, once it has had the index for this long.
_TURN_SECONDS = 1.0
EMBEDDED_AT_ONCE = 250


def store(
    index: Store, rows: CheckedRows, schema: Schema, report: LoadReport, progress: Progress
) -> None:
    embedding = bool(rows.text_for_vectors)
    sent, turn_ends = 0, time.monotonic() + _TURN_SECONDS
    try:
        with deferred_interrupt() as interrupted:
            for run in rows.runs(EMBEDDED_AT_ONCE if embedding else BATCH_ROWS):
                progress("Embedding" if embedding else "Storing", sent, report.checked)
                if interrupted:
                    break
                sent += len(run.documents)
                index.write_validated(run.documents, schema, add=run.are_chunks)
                is_awaited = time.monotonic() > turn_ends and index.engine.turns.is_awaited()
                if is_awaited or sent - report.stored >= COMMIT_EVERY:
                    index.commit()
                    report.stored, turn_ends = sent, time.monotonic() + _TURN_SECONDS
            progress("Committing", sent, None)
            index.commit()
            report.stored = sent
        if interrupted:
            raise KeyboardInterrupt
    except (LaurusError, KeyboardInterrupt) as error:
        # A failed engine may have lost uncommitted documents, so count only earlier commits.
        report.uncertain = sent - report.stored
        if place := rows.place_of(report.stored):
            file, report.stopped_at = place
            report.unit, report.stopped_in = file.unit, file.source if report.files else None
        index.uncommitted = 0  # Or closing would try to commit, fail too, and hide this report.
        if isinstance(error, KeyboardInterrupt):
            error.add_note(report.outcome())
        else:
            error.args = (f"{error}\n{report.outcome()}",)
        raise


@contextmanager
def deferred_interrupt() -> Iterator[list[int]]:
    """The first Ctrl-C only fills the list, so that the load can stop at a known row."""
    received: list[int] = []
    usual = signal.default_int_handler
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not usual:
        yield received
        return

    def receive(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, receive)
    try:
        yield received
    finally:
        signal.signal(signal.SIGINT, usual)
