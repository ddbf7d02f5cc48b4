"""The index that a client is connected to, and the threads on which its calls run."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from laurus_dsl.credentials import Credentials
from laurus_dsl.deadline import DEFAULT_TIMEOUT, Deadline
from laurus_dsl.embedding import Embedder
from laurus_dsl.errors import LaurusError
from laurus_dsl.index.index import Index
from laurus_dsl.index.opening import connect_server
from laurus_dsl.mcp.tool import ToolError
from laurus_dsl.semantics.synonyms import Synonyms

_MOST_READS_AT_ONCE = 32


class Session:
    """Reads run side by side. Changes run one at a time, in the order in which they came."""

    def __init__(
        self,
        index: Index | None,
        embedders: Mapping[str, Embedder],
        synonyms: Synonyms | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._readers = ThreadPoolExecutor(_MOST_READS_AT_ONCE, "read")
        self._writer = ThreadPoolExecutor(1, "write")
        self._reads: set[Deadline] = set()
        self._index = index
        self._embedders, self._synonyms, self._timeout = embedders, synonyms, timeout
        self._users: Counter[Index] = Counter()
        self._returned = threading.Condition()

    async def read[T](self, work: Callable[[], T]) -> T:
        """Run `work` beside other reads. Cancelling the task stops it."""
        deadline = Deadline()

        def cancellable() -> T:
            with deadline:
                return work()

        self._reads.add(deadline)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._readers, cancellable)
        except asyncio.CancelledError:
            deadline.cancel()
            raise
        finally:
            self._reads.remove(deadline)

    async def change[T](self, work: Callable[[], T]) -> T:
        """Run `work` in its turn. Cancelling withdraws it if it waits, but never halves it."""
        return await asyncio.get_running_loop().run_in_executor(self._writer, work)

    @contextmanager
    def borrow(self) -> Iterator[Index]:
        """The connected index, which `connect` leaves open until it is given back."""
        with self._returned:
            index = self._index
            if index is None:
                raise ToolError("Not connected. Call the connect tool first.")
            self._users[index] += 1
        try:
            yield index
        finally:
            with self._returned:
                self._users[index] -= 1
                self._returned.notify_all()

    def connect(self, endpoint: str) -> str | None:
        """Switch to a server that answers. Returns what went wrong in leaving the old index."""
        # Text that a model has read can make it name any address.
        credentials = Credentials.from_environment().without_login()
        index = connect_server(
            endpoint, embedders=self._embedders, timeout=self._timeout, credentials=credentials
        )
        index.use_synonyms(self._synonyms)
        with self._returned:
            old, self._index = self._index, index
        if old is None:
            return None
        try:
            try:
                if old.uncommitted:
                    old.commit()
            finally:
                with self._returned:
                    self._returned.wait_for(lambda: not self._users[old])
                    self._users.pop(old, None)
                old.close()
        except LaurusError as error:
            return f"The last writes to {old.location} could not be committed: {error}"
        return None

    def close(self) -> None:
        """Finish the changes that have come in, commit them and release the index."""
        self._readers.shutdown(wait=False, cancel_futures=True)
        for deadline in self._reads.copy():
            deadline.cancel()
        self._writer.shutdown()
        if self._index is not None:
            self._index.close()
